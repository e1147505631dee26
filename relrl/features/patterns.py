"""The base features of each action: Algorithm 1 of Ng and Petrick (2021)."""

from __future__ import annotations

import itertools
import math
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

from relrl import limits
from relrl.features.thresholds import Thresholds
from relrl.model.atoms import GroundAtom
from relrl.model.declarations import Fluent, Kind, Model
from relrl.model.expressions import Parameter
from relrl.reasoning.relations import feature_fluents, free_types, relation_types
from relrl.simulation.derivation import Derivation

_MOST_LIFTINGS = 64


class Pattern(NamedTuple):
    """A fluent's relation, over action parameters (`?from`), free variables (`!location`) and objects.

    With `valued`, the last argument is the object that the fluent holds. A numeric fluent must reach `threshold`.
    """

    fluent: str
    arguments: tuple[str, ...]
    valued: bool = False
    threshold: float | None = None

    @property
    def is_bound(self) -> bool:
        return any(argument.startswith("?") for argument in self.arguments)

    @property
    def is_free(self) -> bool:
        return any(argument.startswith("!") for argument in self.arguments)

    @property
    def stage(self) -> int:
        """0 if only the action decides it, 1 if the substitution does too, and 2 if the action does not."""
        return int(self.is_free) if self.is_bound else 2

    def text(self, holds: bool) -> str:
        if self == NEVER:
            return "false" if holds else "true"
        if self.valued:
            return f"{GroundAtom(self.fluent, self.arguments[:-1])} {'=' if holds else '≠'} {self.arguments[-1]}"
        atom = GroundAtom(self.fluent, self.arguments)
        if self.threshold is not None:
            return f"{atom} {'≥' if holds else '<'} {self.threshold:.12g}"
        return str(atom) if holds else f"¬{atom}"


NEVER = Pattern("", ())
"""Its negation is the one feature of an action that has no other, whose value would otherwise stay 0."""


class Template(NamedTuple):
    """The patterns of an action schema. Pattern n gives literal 2n, and its negation literal 2n + 1.

    They come in the order of their stages, which end at the `splits`.
    """

    parameters: tuple[Parameter, ...]
    patterns: tuple[Pattern, ...]

    @property
    def splits(self) -> tuple[int, int, int]:
        bound = [pattern for pattern in self.patterns if pattern.is_bound]
        return sum(not pattern.is_free for pattern in bound), len(bound), len(self.patterns)


def action_parameters(model: Model, action: Fluent) -> tuple[Parameter, ...]:
    """An action fluent's parameters are named after their types. One that holds an object takes it as a last one."""
    if model.schemas is not None:
        return model.schemas[action.name].parameters
    types = [*action.types, *([action.range] if takes_object(model, action) else [])]
    numbers = [str(types[: n + 1].count(name)) if types.count(name) > 1 else "" for n, name in enumerate(types)]
    return tuple(Parameter(f"?{name}{number}", name) for name, number in zip(types, numbers, strict=True))


def takes_object(model: Model, action: Fluent) -> bool:
    return action.holds_objects and action.range not in model.enums


def ground_template(derivation: Derivation, cuts: Thresholds) -> Template:
    """Every state fluent, and each derived one that depends on them. Static ones would be the same in all states."""
    model, found = derivation.model, list[Pattern]()
    changing = (name for name in derivation.cases if name not in model.rules.static)
    derived = [GroundAtom(name, objects) for name in changing for objects in derivation.cases[name]]
    for atom in [*derivation.layout.state.atoms, *derived]:
        fluent = model.fluents[atom.name]
        values = [(value,) for value in model.types[fluent.range]] if fluent.holds_objects else [()]
        found += _patterns(fluent, [atom.arguments + value for value in values], cuts)
    return Template((), tuple(found) or (NEVER,))


def lifted_template(
    model: Model,
    parameters: Sequence[Parameter],
    free_variables: bool,
    cuts: Thresholds,
    concepts: Collection[str] = (),
) -> Template:
    """What lifting every ground atom by every ground action gives, written down directly.

    The fluents that are `concepts` are many, so they take a free variable only for a type that no action takes.
    """
    free = free_types(model, [parameter.type for parameter in parameters]) if free_variables else []
    taken = {x.type for schema in (model.schemas or {}).values() for x in schema.parameters}
    taken.update(name for action in model.fluents_of(Kind.ACTION) for name in action.types)

    def terms(wanted: str, is_concept: bool) -> list[str]:
        fitting = [x.name for x in parameters if _overlap(model, x.type, wanted)]
        is_spared = is_concept and any(_overlap(model, name, wanted) for name in taken)
        return fitting + [f"!{wanted}"] * (wanted in free and not is_spared)

    found: list[Pattern] = []
    for fluent in feature_fluents(model):
        choices = [terms(name, fluent.name in concepts) for name in relation_types(fluent)]
        if fluent.range in model.enums:
            choices[-1] += model.types[fluent.range]
        limits.PATTERNS.check(math.prod(map(len, choices)), f"Lifting '{fluent.name}'", fluent.position)
        found += _patterns(fluent, _liftings(choices, [parameter.name for parameter in parameters]), cuts)
    found.sort(key=lambda pattern: pattern.stage)
    return Template(tuple(parameters), tuple(found or [NEVER]))


def _overlap(model: Model, one: str, other: str) -> bool:
    """By the declarations, since another instance may have objects of a type that has none in this one."""
    return one == other or any({one, other} <= above for above in model.supertypes.values())


def _liftings(choices: Sequence[Sequence[str]], parameters: Sequence[str]) -> list[tuple[str, ...]]:
    """All, or for a wide fluent those that repeat no variable; if still too many, with the parameters in order too."""
    liftings = list(itertools.product(*choices))
    if len(liftings) > _MOST_LIFTINGS:
        liftings = [terms for terms in liftings if len(set(terms)) == len(terms)]
    if len(liftings) > _MOST_LIFTINGS:
        liftings = [x for x in liftings if [t for t in x if t in parameters] == [t for t in parameters if t in x]]
    return liftings


def _patterns(fluent: Fluent, argument_lists: Iterable[tuple[str, ...]], cuts: Thresholds) -> Iterator[Pattern]:
    for arguments in argument_lists:
        yield from (Pattern(fluent.name, arguments, fluent.holds_objects, cut) for cut in cuts.get(fluent.name, [None]))
