"""The errors that a program can meet as it runs, by number."""

from __future__ import annotations

from typing import NamedTuple

from relrl import limits
from relrl.errors import Error, InputError, Position, PreconditionError
from relrl.grounding import instructions


class Fault(NamedTuple):
    """`problem` may hold `{}` for the value at fault."""

    place: str
    problem: str
    position: Position | None = None
    kind: type[Error] = InputError


_GENERAL = {
    instructions.BAD_REWARD: Fault("the reward", "the value is not a number"),
    instructions.ENDLESS_OUTCOMES: Fault(
        "this step", "a draw has infinitely many outcomes, so successors can be sampled but not listed"
    ),
    instructions.NO_LEGAL_SAMPLE: Fault(
        "this state", "random sampling found no action that meets the preconditions", None, PreconditionError
    ),
    instructions.ILLEGAL_ACTION: Fault("this state", "the action is not applicable", None, PreconditionError),
}


class Faults:
    def __init__(self) -> None:
        self._numbers = {fault: number for number, fault in _GENERAL.items()}

    def number(self, fault: Fault) -> int:
        return self._numbers.setdefault(fault, instructions.FIRST_TASK_FAULT + len(self._numbers))

    def error(self, number: int, culprit: float) -> Error:
        if number == instructions.TOO_MANY_OUTCOMES:
            return limits.OUTCOMES.error("The list of successors")
        fault = next(fault for fault, known in self._numbers.items() if known == number)
        return fault.kind(f"in {fault.place}: {fault.problem.replace('{}', f'{culprit:g}')}.", fault.position)
