"""RDDL's random draws of one number or object. Constant parameters are checked at once."""

from collections.abc import Sequence

from relrl.model.distributions import DISTRIBUTIONS, SUM_TOLERANCE
from relrl.model.expressions import Constant, Draw, Expression, Pick, apply
from relrl.model.traversal import free_variables, substitute
from relrl.parsing import sorts
from relrl.parsing.checker import Checker, check_arity
from relrl.parsing.constants import constant_value
from relrl.parsing.rddl_values import case_labels
from relrl.parsing.sorts import Typed
from relrl.parsing.tree import Node
from relrl.wording import listing


def draw(checker: Checker, name: Node, *arguments: Node) -> Typed:
    distribution = DISTRIBUTIONS[name.text]
    check_arity(name, len(distribution.parameters), arguments)
    values = [checker.number(argument) for argument in arguments]
    if constant_value(distribution.valid(*values)) == 0:
        given = listing([argument.quoted for argument in arguments])
        raise name.error(f"{name.text} needs {distribution.needs}, but is given {given}.")
    return Typed(Draw(name.text, tuple(values)), sorts.PRIMITIVE[distribution.gives])


def discrete(checker: Checker, name: Node, of: Node, *outcomes: Node) -> Typed:
    """`Discrete(type, object : weight, ...)`."""
    type_name = checker.vocabulary.types.resolve(of)
    objects = tuple(label for label in case_labels(type_name, outcomes, checker.vocabulary) if label)
    rest = [outcome for outcome in outcomes if outcome.kind == "leftover"]
    if rest and (len(rest) > 1 or name.text != "Discrete"):
        raise rest[-1].error("'otherwise' is what the others leave of 1, so it suits one outcome of a Discrete only.")
    weights = []
    for outcome in outcomes:
        if outcome.kind == "outcome":
            with checker.repeated(outcome, 1 + len(rest)):
                weights.append(checker.number(outcome.children[1]))
    if rest:
        leftover = apply("+", 1, *(apply("neg", weight) for weight in weights))
        weights.insert(outcomes.index(rest[0]), apply("max", 0, leftover))
    return Typed(_pick(name, objects, weights), checker.vocabulary.supertypes[type_name])


def compact_discrete(checker: Checker, name: Node, parameter: Node, body: Node) -> Typed:
    """`Discrete_{?x : type} weight`."""
    variable, of = parameter.children
    type_name = checker.vocabulary.types.resolve(of)
    objects = checker.vocabulary.inhabitants(type_name, name)
    with checker.repeated(body, len(objects)), checker.binding([(variable, type_name)]) as (bound,):
        weight = checker.number(body)
    weights = [substitute(weight, {bound.name: Constant(member)}) for member in objects]
    if bound.name in free_variables(weights[0]):
        raise variable.error(f"{variable.quoted} cannot index a matrix here. Put the matrix in an interm-fluent.")
    return Typed(_pick(name, objects, weights), checker.vocabulary.supertypes[type_name])


def _pick(name: Node, objects: tuple[str, ...], weights: Sequence[Expression]) -> Pick:
    normalised = name.text == "Discrete"
    known = [value for value in map(constant_value, weights) if value is not None]
    complete, total = len(known) == len(weights), sum(known)
    if min(known, default=0) < -SUM_TOLERANCE:
        raise name.error(f"{name.text} is given the negative weight {min(known):g}.")
    if normalised and (total > 1 + SUM_TOLERANCE or (complete and total < 1 - SUM_TOLERANCE)):
        raise name.error(f"the probabilities of this Discrete sum to {total:g}, not 1.")
    if complete and total == 0:
        raise name.error(f"the weights of this {name.text} are all 0.")
    return Pick(objects, tuple(weights), normalised)
