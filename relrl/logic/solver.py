"""Runs clingo: in this process for programs of a modest size, and as a script for `worker.py`.

It imports nothing of relrl's, so that the script starts quickly.
"""

from __future__ import annotations

import json
import math
import os
import signal
import sys
import threading
import time
from collections.abc import Sequence
from typing import NamedTuple

import clingo

OUT_OF_TIME, OUT_OF_MEMORY = 3, 4
"""The script's exit statuses."""
_WATCH_INTERVAL = 0.02


class Request(NamedTuple):
    """`program` is the part that messages point into. With `show`, only that predicate's atoms come back.

    A run may `stop_after` "parsing", or after "grounding" with the rules and the atoms of the `listed` predicates.
    """

    program: str
    facts: str = ""
    options: Sequence[str] = ()
    max_answers: int = 1
    max_atoms: int = 1 << 62
    show: str = ""
    stop_after: str = "solving"
    listed: Sequence[tuple[str, int]] = ()
    seconds: float = math.inf
    """The script gives up after this long, if its own limit does not come first."""


class Reply(NamedTuple):
    """Each answer is the text of its atoms, each followed by a comma. `overflow` means that there was more."""

    answers: list[str]
    messages: list[str]
    failed: bool = False
    overflow: bool = False
    rules: Sequence[tuple[int, int, Sequence[int], Sequence[int]]] = ()
    """Head, bound, literals and weights, which are left out if all are 1. A rule that is not definite has head 0."""
    atoms: Sequence[tuple[str, Sequence[str], int]] = ()
    """Name, arguments and number."""


class _Observer(clingo.Observer):
    def __init__(self) -> None:
        self.rules: list[tuple[int, int, Sequence[int], Sequence[int]]] = []

    def rule(self, choice: bool, head: Sequence[int], body: Sequence[int]) -> None:
        self._add(choice, head, len(body), body, ())

    def weight_rule(self, choice: bool, head: Sequence[int], lower_bound: int, body: Sequence[tuple[int, int]]) -> None:
        self._add(choice, head, lower_bound, [literal for literal, _ in body], [weight for _, weight in body])

    def _add(self, choice: bool, head: Sequence[int], bound: int, body: Sequence[int], weights: Sequence[int]) -> None:
        self.rules.append((0 if choice or len(head) != 1 else head[0], bound, body, weights))


def encoding(name: str) -> str:
    """The text of a program in `asp/`."""
    from importlib import resources

    return resources.files("relrl.asp").joinpath(f"{name}.lp").read_text(encoding="utf-8")


def solve(request: Request) -> Reply:
    messages: list[str] = []
    control = clingo.Control(["0", *request.options], lambda _, message: messages.append(message), message_limit=50)
    observer = _Observer()
    if request.stop_after == "grounding":
        control.register_observer(observer, replace=True)
    try:
        control.add(request.facts)
        control.add(request.program)
        if request.stop_after != "parsing":
            control.ground()
    except RuntimeError as error:
        return Reply([], messages or [str(error)], failed=True)
    if request.stop_after != "solving":
        found = ((name, x) for name, arity in request.listed for x in control.symbolic_atoms.by_signature(name, arity))
        atoms = [(name, list(map(str, x.symbol.arguments)), x.literal) for name, x in found]
        return Reply([], messages, rules=observer.rules, atoms=atoms)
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


class _Watchdog(threading.Thread):
    """Ends the process if it passes its allowance, or if its parent is gone."""

    def __init__(self) -> None:
        super().__init__(daemon=True)
        self.busy, self.deadline, self.megabytes, self._parent = threading.Event(), math.inf, math.inf, os.getppid()

    def run(self) -> None:
        import psutil

        while self.busy.wait():
            if time.process_time() > self.deadline or os.getppid() != self._parent:
                os._exit(OUT_OF_TIME)
            if psutil.Process().memory_info().rss > self.megabytes * 1e6:
                os._exit(OUT_OF_MEMORY)
            time.sleep(_WATCH_INTERVAL)


def _serve() -> None:
    """Each line of JSON holds a request and its allowance, and gets a line in reply."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    (watchdog := _Watchdog()).start()
    for line in sys.stdin:
        fields, seconds, watchdog.megabytes = json.loads(line)
        request = Request(*fields)
        watchdog.deadline = time.process_time() + min(seconds, request.seconds)
        watchdog.busy.set()
        reply = solve(request)
        watchdog.busy.clear()
        print(json.dumps(reply), flush=True)


if __name__ == "__main__":
    _serve()
