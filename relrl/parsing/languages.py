"""Telling RDDL from PPDDL by content, and handing the sources to the right front end."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property

from relrl import limits
from relrl.errors import InputError, LimitError, suggestion
from relrl.model.declarations import Model
from relrl.parsing import ppddl, rddl
from relrl.parsing.selection import name_of
from relrl.parsing.sources import Source
from relrl.parsing.syntax import parse_blocks
from relrl.parsing.tree import Node

_RDDL_BLOCKS = ("domain", "non-fluents", "instance")


@dataclass(frozen=True)
class _Language:
    name: str
    openings: tuple[str, ...]
    ignores_case: bool
    translate: Callable[[Sequence[Node], str | None], Model]


_LANGUAGES = (
    _Language("RDDL", ("//", *_RDDL_BLOCKS), False, rddl.translate),
    _Language("PPDDL", (";", "("), True, ppddl.translate),
)


class Document:
    """A source in one of the languages. It is parsed once, however many tasks it serves."""

    def __init__(self, source: Source) -> None:
        self.source, self.language = source, _language(source)

    @cached_property
    def blocks(self) -> list[Node]:
        grammar = f"{self.language.name.lower()}.lark"
        with _bounded_recursion():
            blocks = parse_blocks(self.source, grammar, ignore_case=self.language.ignores_case)
        if not blocks:
            raise _empty(self.source)
        return blocks

    @property
    def problem_names(self) -> list[str]:
        return [name_of(block) for block in self.blocks if block.kind in ("instance", "problem")]


def translate(documents: Sequence[Document], problem: str | None, domain_from: Sequence[Document] = ()) -> Model:
    """The checked model of a domain and one problem. `problem` names it, where the documents hold several.

    If they lack the domain, or a non-fluents block that they name, it is taken from `domain_from`.
    """
    if not documents:
        raise InputError("No files were given. A task needs a domain and a problem.")
    first = documents[0]
    for other in (other for other in (*documents, *domain_from) if other.language is not first.language):
        raise InputError(
            f"'{first.source.path}' is {first.language.name}, but '{other.source.path}' is {other.language.name}. "
            "The files of a task must be in one language."
        )
    blocks = [block for document in documents for block in document.blocks]
    with _bounded_recursion():
        return first.language.translate([*blocks, *_borrowed(blocks, domain_from)], problem)


def _borrowed(own: Sequence[Node], lenders: Sequence[Document]) -> list[Node]:
    lacks_domain = not any(block.kind == "domain" for block in own)
    named = {name.text for block in own for name in block.entries("non_fluents_name")}
    missing = named - {name_of(block) for block in own if block.kind == "non_fluents"}
    spare = [block for document in lenders for block in document.blocks] if lacks_domain or missing else []
    domains = [block for block in spare if block.kind == "domain"] if lacks_domain else []
    return domains + [block for block in spare if block.kind == "non_fluents" and name_of(block) in missing]


@contextmanager
def _bounded_recursion() -> Iterator[None]:
    try:
        yield
    except RecursionError:
        raise LimitError(
            "The files are nested too deeply for Python's recursion limit. Raise it with sys.setrecursionlimit."
        ) from None


def _language(source: Source) -> _Language:
    limits.FILE_SIZE.check(len(source.text.encode(errors="replace")), f"The size of '{source.path}'")
    word = re.search(r"\S{1,40}", source.text)
    if word is None:
        raise _empty(source)
    for language in _LANGUAGES:
        if word[0].startswith(language.openings):
            return language
    if "\0" in source.text:
        hint = " It holds zero bytes: if it is UTF-16 text, save it as UTF-8."
    else:
        hint = suggestion(word[0], _RDDL_BLOCKS)
    raise InputError(
        "this is neither RDDL, which starts with 'domain', 'non-fluents' or 'instance', "
        f"nor PPDDL, which starts with '(define'.{hint}",
        source.position(*word.span()),
    )


def _empty(source: Source) -> InputError:
    return InputError("the file is empty: it holds no domain and no problem.", source.position(0, 0))
