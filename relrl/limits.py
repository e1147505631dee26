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
GROUND_ATOMS = Limit("ground_atoms", 1_000_000, "ground fluents")
GROUND_ACTIONS = Limit("ground_actions", 300_000, "ground actions")
GROUND_SIZE = Limit("ground_size", 16_000_000, "steps of grounding")
LOOP_ROUNDS = Limit("loop_rounds", 1_000_000_000, "bindings of quantified variables")
OUTCOMES = Limit("outcomes", 1_100_000, "outcomes of one step")
SPLIT_OUTCOMES = Limit("split_outcomes", 5_000, "deterministic actions for one action schema")
LISTED_ACTIONS = Limit("listed_actions", 70_000, "joint actions")
SUBSTITUTIONS = Limit("substitutions", 200_000, "substitutions")
STATES = Limit("states", 4_000_000, "states")
TRANSITIONS = Limit("transitions", 40_000_000, "transitions")
LISTED_OUTCOMES = Limit("listed_outcomes", 150_000_000, "outcomes of all steps")
ASP_SECONDS = Limit("asp_seconds", 10, "seconds in clingo")
ASP_MEGABYTES = Limit("asp_megabytes", 1_000, "megabytes in clingo")
ASP_ANSWERS = Limit("asp_answers", 1_000_000, "atoms in clingo's answers")
VECTOR_MEGABYTES = Limit("vector_megabytes", 1_000, "megabytes of copies")
EPISODES = Limit("episodes", 50_000_000, "episodes")
RUNS = Limit("runs", 100_000, "runs")
CONCEPT_NODES = Limit("concept_nodes", 50_000, "nodes")
CONCEPT_EDGES = Limit("concept_edges", 1_000_000, "edges")
PATTERNS = Limit("patterns", 500_000, "base features of one fluent and action")
FEATURE_TABLE = Limit("feature_table", 40_000_000, "entries in a task's feature tables")
FEATURE_MEGABYTES = Limit("feature_megabytes", 600, "megabytes of features")
SAVED_MEGABYTES = Limit("saved_megabytes", 1_500, "megabytes in a saved file")
TRACE_STEPS = Limit("trace_steps", 100_000, "steps in a trace")
