"""A context as it is asked for, and as one task grants it."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

from relrl.logic.rule_program import Program
from relrl.logic.substitutions import Anchor
from relrl.model.atoms import GroundAtom
from relrl.parsing import Source
from relrl.reasoning.relations import holds
from relrl.simulation.derivation import Evaluator
from relrl.simulation.state import State
from relrl.simulation.task import Task


@dataclass(frozen=True)
class Wish:
    """A context as the user asked for it, in terms that suit every instance of the domain."""

    kind: str
    fluent: str | None = None
    rules: Source | None = None

    def __str__(self) -> str:
        return self.rules.text if self.rules else "=".join(filter(None, (self.kind, self.fluent)))


@dataclass(frozen=True)
class Context:
    """A context binds some free variables to the objects of one of its anchors that counts in the state."""

    wish: Wish
    anchors: tuple[Anchor, ...]
    program: Program | None = None
    """Where the anchors' atoms are derived, they are its outputs."""

    @property
    def kind(self) -> str:
        return self.wish.kind

    @property
    def fluents(self) -> list[str]:
        return list(dict.fromkeys(anchor.atom.name for anchor in self.anchors))

    @cached_property
    def variables(self) -> list[str]:
        return sorted({f"!{name}" for anchor in self.anchors for name, _ in anchor.mentions})

    def true_atoms(self, task: Task, state: State) -> set[GroundAtom]:
        """The anchors' atoms that hold in a state."""
        if self.program:
            true = Evaluator(task.ground.layout, self.program).true_atoms(task.words(state))
            return {atom for atom, number in self.program.outputs.items() if number in true}
        return {anchor.atom for anchor in self.anchors if holds(task.model, state, anchor.atom)}

    def __str__(self) -> str:
        return f"{self.kind} ({', '.join(self.variables if self.kind == 'rules' else self.fluents)})"

    def __repr__(self) -> str:
        return f"<Context {self}>"
