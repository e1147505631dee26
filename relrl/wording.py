"""Counts and lists, as messages put them."""

from collections.abc import Sequence

_MOST_LISTED = 20


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def listing(words: Sequence[str], conjunction: str = "and") -> str:
    """The words as 'a, b and c'. A very long list is cut short."""
    if len(words) > _MOST_LISTED:
        words = [*words[: _MOST_LISTED - 1], f"{len(words) - _MOST_LISTED + 1:,} more"]
    return f"{', '.join(words[:-1])} {conjunction} {words[-1]}" if len(words) > 1 else "".join(words)
