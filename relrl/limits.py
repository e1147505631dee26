"""The sizes past which relrl refuses a job, so that it neither hangs nor exhausts memory."""

import os
from dataclasses import dataclass

from relrl.errors import InputError, LimitError, Position


@dataclass(frozen=True)
class Limit:
    """One limit. The environment variable `RELRL_MAX_<NAME>` overrides it, for worker processes too."""

    name: str
    default: int
    unit: str

    @property
    def variable(self) -> str:
        return f"RELRL_MAX_{self.name.upper()}"

    @property
    def value(self) -> int:
        text = os.environ.get(self.variable, str(self.default))
        if not text.isdecimal():
            raise InputError(f"{self.variable} must be a whole number, not '{text}'.")
        return int(text)

    def error(self, subject: str, position: Position | None = None) -> LimitError:
        return LimitError(
            f"{subject} exceeds the limit of {self.value:,} {self.unit}. "
            f"Set the environment variable {self.variable} to raise it.",
            position,
        )

    def check(self, amount: float, subject: str, position: Position | None = None) -> None:
        if amount > self.value:
            raise self.error(subject, position)


FILE_SIZE = Limit("file_size", 8_000_000, "bytes")
NESTING = Limit("nesting", 200, "levels of nesting")
