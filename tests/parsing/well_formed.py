"""A slow, independent check of what later stages assume about a model."""

from relrl.model.declarations import Kind
from relrl.model.distributions import DISTRIBUTIONS
from relrl.model.effects import OneOf
from relrl.model.expressions import Atom, Constant, Draw, Operation, Variable
from relrl.model.operators import OPERATORS
from relrl.model.traversal import bound_by, children

PYTHON_TYPES = {"bool": bool, "int": int, "real": float}


def assert_well_formed(model):
    for name, values in model.facts.items():
        fluent = model.fluents[name]
        for arguments, value in values.items():
            assert type(value) is PYTHON_TYPES.get(fluent.range, str)
            assert all(x in model.types[of] for x, of in zip(arguments, fluent.types, strict=True))
    computed = set()
    for name, cpf in model.cpfs.items():
        _check(cpf.expression, _names(cpf.parameters), model, computed)
        computed.add(name)
    for schema in (model.schemas or {}).values():
        for part in (schema.precondition.expression, schema.effect):
            _check(part, _names(schema.parameters), model, computed)
    for formula in (model.reward, model.goal, *model.preconditions, *model.invariants, *model.terminations):
        if formula:
            _check(formula.expression, set(), model, computed)
    _check(model.initial_effect, set(), model, computed)


def _names(parameters):
    return {parameter.name for parameter in parameters}


def _check(node, scope, model, computed):
    match node:
        case Variable(name):
            assert name in scope
        case Atom(name, arguments, primed):
            fluent = model.fluents[name]
            assert name in computed or not (primed or fluent.kind is Kind.INTERMEDIATE)
            for argument, of in zip(arguments, fluent.types, strict=True):
                assert not isinstance(argument, Constant) or argument.value in model.types[of]
        case Operation(operator, operands):
            assert OPERATORS[operator].arity in (None, len(operands))
        case Draw(distribution, arguments):
            assert len(DISTRIBUTIONS[distribution].parameters) == len(arguments)
        case OneOf(probabilities):
            assert abs(sum(probabilities) - 1) < 1e-12
    bound = _names(bound_by(node))
    assert not bound & scope
    for child in children(node):
        _check(child, scope | bound, model, computed)
