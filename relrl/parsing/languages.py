"""Telling RDDL from PPDDL by content, and handing the sources to the right front end."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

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


def parse(sources: Sequence[Source], problem: str | None = None, domain_from: Sequence[Source] = ()) -> Model:
    """The checked model of a domain and one problem. `problem` names it, where the sources hold several.

    If the sources hold no domain, it is taken from `domain_from`.
    """
    if not sources:
        raise InputError("No files were given. A task needs a domain and a problem.")
    language = _language(sources[0])
    for source in [*sources[1:], *domain_from]:
        other = _language(source)
        if other is not language:
            raise InputError(
                f"'{sources[0].path}' is {language.name}, but '{source.path}' is {other.name}. "
                "The files of a task must be in one language."
            )
    try:
        blocks = [block for source in sources for block in _blocks(source, language)]
        if not any(block.kind == "domain" for block in blocks):
            blocks += [block for source in domain_from for block in _blocks(source, language) if block.kind == "domain"]
        return language.translate(blocks, problem)
    except RecursionError:
        raise LimitError(
            "The files are nested too deeply for Python's recursion limit. Raise it with sys.setrecursionlimit."
        ) from None


def problem_names(source: Source) -> list[str]:
    return [name_of(block) for block in _blocks(source, _language(source)) if block.kind in ("instance", "problem")]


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


def _blocks(source: Source, language: _Language) -> list[Node]:
    blocks = parse_blocks(source, f"{language.name.lower()}.lark", ignore_case=language.ignores_case)
    if not blocks:
        raise _empty(source)
    return blocks


def _empty(source: Source) -> InputError:
    return InputError("the file is empty: it holds no domain and no problem.", source.position(0, 0))
