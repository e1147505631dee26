"""Runs clingo in this process. For programs whose size is known to be modest."""

from __future__ import annotations

from collections.abc import Sequence
from importlib import resources
from typing import NamedTuple

import clingo


class Request(NamedTuple):
    """`program` is the part that messages point into. With `show`, only that predicate's atoms come back."""

    program: str
    facts: str = ""
    options: Sequence[str] = ()
    max_answers: int = 1
    max_atoms: int = 1 << 62
    show: str = ""


class Reply(NamedTuple):
    """Each answer is the text of its atoms, each followed by a comma. `overflow` means that there was more."""

    answers: list[str]
    messages: list[str]
    failed: bool = False
    overflow: bool = False


def encoding(name: str) -> str:
    """The text of a program in `asp/`."""
    return resources.files("relrl.asp").joinpath(f"{name}.lp").read_text(encoding="utf-8")


def solve(request: Request) -> Reply:
    messages: list[str] = []
    control = clingo.Control(["0", *request.options], lambda _, message: messages.append(message), message_limit=50)
    try:
        control.add(request.facts)
        control.add(request.program)
        control.ground()
    except RuntimeError as error:
        return Reply([], messages or [str(error)], failed=True)
    if request.show:
        arities = [arity for name, arity, _ in control.symbolic_atoms.signatures if name == request.show]
        control.add("shown", [], "#show." + "".join(f"#show {request.show}/{arity}." for arity in arities))
        control.ground([("shown", [])])
    answers: list[str] = []
    with control.solve(yield_=True) as models:
        for model in models:
            if model.cost and not model.optimality_proven:
                continue
            if model.type != clingo.ModelType.StableModel:
                answers.clear()  # Each estimate of the consequences supersedes the last.
            symbols = model.symbols(shown=True)
            if len(answers) == request.max_answers or len(symbols) > request.max_atoms:
                return Reply([], messages, overflow=True)
            # One call prints them all, which is many times faster than reading each symbol.
            answers.append(str(clingo.Tuple_(symbols))[1:-1].removesuffix(",") + "," * bool(symbols))
    return Reply(answers, messages)
