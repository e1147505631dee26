"""What an agent knows of a task: its structure, but neither its probabilities nor its hidden predicates.

A knowledge model is a model like any other. Its choice points spread evenly over the branches that clingo keeps, and
under AO each hidden atom is a coin, tossed at most once a step. So choices stay factored, and the simulator's exact
successors are the outcomes that the agent thinks possible.
"""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import Any

from relrl.errors import InputError, suggestion
from relrl.logic.outcomes import ChoicePoint, kept_branches
from relrl.logic.reachability import Reachable, reachable
from relrl.model.declarations import Cpf, Formula, Kind, Model
from relrl.model.effects import OneOf
from relrl.model.expressions import (
    Aggregation,
    Atom,
    Conditional,
    Constant,
    Draw,
    Expression,
    Operation,
    Parameter,
    Pick,
    apply,
)
from relrl.model.simplification import conjunction
from relrl.model.traversal import Node, children, descendants, map_children
from relrl.simulation.task import Task

METHODS = ("ao", "fsa")
COIN = Draw("Bernoulli", (Constant(0.5),))
_DEEPEST_DRAWS = 6


def knowledge_model(model: Model, method: str, hidden: Iterable[str] = ()) -> Model:
    if method not in METHODS:
        raise InputError(f"unknown determinization {method!r}. Choose 'ao' or 'fsa'.")
    check_nested_draws(model)
    names = hidden_predicates(model, hidden)
    model = either_way(model, names) if method == "ao" else _as_false(model, names)
    kept = branches_kept(model, method)

    def blur(node: Any) -> Any:
        inner = map_children(node, blur)
        return blurred(inner, kept[node], method) if is_choice(node) else inner

    return map_dynamics(model, blur)


def check_nested_draws(model: Model) -> None:
    """The knowledge repeats a draw's parameters, so it grows exponentially with the draws within them."""

    def depth(node: Node) -> int:
        return isinstance(node, Draw | Pick) + max(map(depth, children(node)), default=0)

    if max(map(depth, _dynamics(model)), default=0) > _DEEPEST_DRAWS:
        raise InputError(
            f"the task cannot be determinized: its draws nest more than {_DEEPEST_DRAWS} deep. "
            "Give the inner ones intermediate fluents of their own."
        )


def branches_kept(model: Model, method: str) -> dict[Node, list[int]]:
    choices = list(dict.fromkeys(node for root in _dynamics(model) for node in descendants(root) if is_choice(node)))
    return dict(zip(choices, kept_branches([ChoicePoint(probabilities(x)) for x in choices], method), strict=True))


def knowledge_reach(task: Task, derived: Model, hidden: Collection[str]) -> Reachable:
    """What a model derived from the task's can reach, from any state that the true task might be in.

    All such models, and the true one, can be ground with the same atoms, and so share their states.
    """
    start = reachable(knowledge_model(task.model, "ao", hidden)) if hidden else task.ground.reach
    return reachable(derived, start.atoms)


def hidden_predicates(model: Model, hidden: Iterable[str]) -> list[str]:
    """The declared names of the hidden predicates, checked."""
    known = [fluent.name for fluent in model.fluents_of(Kind.STATIC) if fluent.range == "bool"]
    fold: Callable[[str], str] = str.lower if model.ignores_case else str
    declared, names = {fold(name): name for name in known}, []
    given = hidden if isinstance(hidden, Iterable) and not isinstance(hidden, str) else [hidden] * (hidden is not None)
    for name in map(str, given):
        if fold(name) not in declared:
            hint = suggestion(name, known) or f" This task's are: {', '.join(known) or 'none'}."
            raise InputError(f"cannot hide '{name}': only a static boolean predicate can be hidden.{hint}")
        names.append(declared[fold(name)])
    return names


def is_choice(node: Node) -> bool:
    return isinstance(node, OneOf | Draw | Pick)


def probabilities(choice: Node) -> Sequence[float | None]:
    """By branch, with None where the file gives no plain number. A Bernoulli's first branch is true."""
    match choice:
        case OneOf():
            return choice.probabilities
        case Pick(_, weights):
            return [float(x.value) if isinstance(x, Constant) else None for x in weights]
        case Draw("Bernoulli", (chance,)):
            return (float(chance.value), 1 - float(chance.value)) if isinstance(chance, Constant) else (None, None)
        case Draw("Binomial"):
            return None, None
    name = choice.distribution if isinstance(choice, Draw) else choice
    raise InputError(
        f"the task cannot be determinized: it draws from {name}, which has endless outcomes. "
        "Only Bernoulli, Binomial and Discrete have branches. An agent with model=None needs none."
    )


def map_dynamics(model: Model, rewrite: Callable[[Any], Any]) -> Model:
    """The model with its transitions and reward rewritten. Observations are no part of them."""
    cpfs = {
        name: cpf
        if model.fluents[name].kind is Kind.OBSERVATION
        else dataclasses.replace(cpf, expression=rewrite(cpf.expression))
        for name, cpf in model.cpfs.items()
    }
    reward = model.reward and dataclasses.replace(model.reward, expression=rewrite(model.reward.expression))
    schemas = model.schemas and {n: dataclasses.replace(x, effect=rewrite(x.effect)) for n, x in model.schemas.items()}
    return dataclasses.replace(model, cpfs=cpfs, reward=reward, schemas=schemas)


def _dynamics(model: Model) -> list[Node]:
    roots: list[Node] = []
    map_dynamics(model, roots.append)
    return roots


def blurred(choice: OneOf | Draw | Pick, kept: Sequence[int], method: str) -> Node:
    """The choice without its probabilities: an even one among the kept branches that the state allows."""
    match choice:
        case OneOf():
            effects = tuple(choice.effects[branch] for branch in kept)
            return OneOf((1 / len(kept),) * len(kept), effects) if len(kept) > 1 else effects[0]
        case Pick():
            return _blurred_pick([choice.objects[n] for n in kept], [choice.weights[n] for n in kept], method)
        case Draw("Binomial", (trials, chance)) if method == "fsa":
            return apply("min", trials, apply("floor", apply("*", apply("+", trials, 1), chance)))
        case Draw("Binomial", (trials, chance)):
            return successes(trials, chance, Draw("Binomial", (trials, Constant(0.5))))
    (chance,) = choice.arguments
    if isinstance(chance, Constant):
        return COIN if len(kept) > 1 else Constant(kept[0] == 0)
    return apply(">=", chance, 0.5) if method == "fsa" else success(chance, COIN)


def _blurred_pick(objects: Sequence[str], weights: Sequence[Expression], method: str) -> Expression:
    if method == "ao" and len(objects) > 1:
        return Pick(tuple(objects), tuple(apply(">", weight, 0) for weight in weights), normalised=False)
    result: Expression = Constant(objects[-1])
    for n in reversed(range(len(objects) - 1)):
        likeliest = conjunction(apply(">=", weights[n], later) for later in weights[n + 1 :])
        result = Conditional(likeliest, Constant(objects[n]), result)
    return result


def success(chance: Expression, if_open: Expression) -> Expression:
    """A Bernoulli's value, given what it is where the chance leaves it open."""
    return Conditional(_is_open(chance), if_open, apply(">=", chance, 1))


def successes(trials: Expression, chance: Expression, if_open: Expression) -> Expression:
    """The same for a Binomial."""
    return Conditional(_is_open(chance), if_open, apply("*", trials, apply(">=", chance, 1)))


def _is_open(chance: Expression) -> Expression:
    return apply("and", apply(">", chance, 0), apply("<", chance, 1))


def most_trials(model: Model, trials: Expression) -> int | None:
    """A bound on a Binomial's trials, if they are a number or a non-fluent."""
    if isinstance(trials, Constant):
        return int(trials.value)
    if isinstance(trials, Atom) and (fluent := model.fluents[trials.fluent]).kind is Kind.STATIC:
        return max(map(int, model.given_values(fluent)))
    return None


def _without_facts(model: Model, hidden: Collection[str], **changes: Any) -> Model:
    fluents = {name: dataclasses.replace(x, **changes) if name in hidden else x for name, x in model.fluents.items()}
    facts = {name: values for name, values in model.facts.items() if name not in hidden}
    unknown = dependents(model, hidden)
    invariants = tuple(x for x in model.invariants if not mentions(x.expression, unknown))
    return dataclasses.replace(model, fluents=fluents, facts=facts, invariants=invariants)


def _as_false(model: Model, hidden: Collection[str]) -> Model:
    return _without_facts(model, hidden, default=False)


def either_way(model: Model, hidden: Collection[str]) -> Model:
    """Hidden atoms become coins, and a condition that hangs on one holds wherever it might."""
    unknown = dependents(model, hidden)

    def hopeful(formula: Formula) -> Formula:
        return dataclasses.replace(formula, expression=_at_best(formula.expression, True, unknown))

    coins = {
        name: Cpf(name, tuple(Parameter(f"?x{n}", x) for n, x in enumerate(model.fluents[name].types)), COIN)
        for name in hidden
    }
    return dataclasses.replace(
        # Reachability does not list the atoms of a fluent that is true by default.
        _without_facts(model, hidden, kind=Kind.INTERMEDIATE, default=True),
        cpfs={**coins, **model.cpfs},
        schemas=model.schemas
        and {n: dataclasses.replace(x, precondition=hopeful(x.precondition)) for n, x in model.schemas.items()},
        preconditions=tuple(map(hopeful, model.preconditions)),
        terminations=tuple(map(hopeful, model.terminations)),
        goal=model.goal and hopeful(model.goal),
    )


def dependents(model: Model, fluents: Collection[str]) -> set[str]:
    """These fluents, and the intermediate ones that read them."""
    found = set(fluents)
    for name, cpf in model.cpfs.items():
        if model.fluents[name].kind is Kind.INTERMEDIATE and mentions(cpf.expression, found):
            found.add(name)
    return found


def mentions(node: Node, fluents: Collection[str]) -> bool:
    return any(isinstance(part, Atom) and part.fluent in fluents for part in descendants(node))


def _at_best(condition: Expression, wanted: bool, unknown: Collection[str]) -> Expression:
    if not mentions(condition, unknown):
        return condition
    match condition:
        case Operation("and" | "or" | "not" as operator) | Aggregation("and" | "or" as operator):
            return map_children(condition, lambda part: _at_best(part, wanted != (operator == "not"), unknown))
    return Constant(wanted)
