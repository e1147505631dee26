"""Literals, gathered so that one instruction tests or counts all those in a word."""

from collections.abc import Collection, Iterable, Sequence

from relrl.grounding.layout import signed
from relrl.grounding.terms import Term

WordTest = tuple[int, int, int]
"""The address of a word, a mask, and the bits that are wanted under it."""


def split_literals(
    args: Sequence[Term], weights: Iterable[float]
) -> tuple[dict[float, list[Term]], list[tuple[float, Term]]]:
    """The literals by weight, and the other operands with theirs."""
    literals: dict[float, list[Term]] = {}
    others = []
    for weight, arg in zip(weights, args, strict=False):
        if arg.is_literal:
            literals.setdefault(weight, []).append(arg)
        else:
            others.append((weight, arg))
    return literals, others


def word_tests(literals: Iterable[tuple[int, bool]]) -> list[WordTest]:
    """A conjunction of literals as a test of each word that it touches."""
    tests: dict[int, tuple[int, int]] = {}
    for address, sign in literals:
        mask, want = tests.get(address >> 6, (0, 0))
        tests[address >> 6] = mask | 1 << (address & 63), want | sign << (address & 63)
    return [(word, signed(mask), signed(want)) for word, (mask, want) in sorted(tests.items())]


def tallies(literals: Collection[tuple[int, bool]]) -> list[WordTest]:
    """Word tests that count the true literals. An atom that occurs with both signs needs two."""
    first = set(dict(sorted(literals)).items())
    return word_tests(first) + word_tests(set(literals) - first)
