"""The dynamics of a task whose actions bring their own preconditions and effects."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from itertools import filterfalse

from relrl.grounding.bindings import plain_arguments
from relrl.grounding.instantiation import Instantiator
from relrl.grounding.options import Option
from relrl.grounding.terms import Term, Terms, is_change
from relrl.model.atoms import Action, GroundAtom
from relrl.model.declarations import Formula, Schema
from relrl.model.expressions import Atom, Expression, Operation
from relrl.model.simplification import operands_of


def schema_options(instantiator: Instantiator, reachable: Mapping[str, Sequence[tuple[str, ...]]]) -> list[Option]:
    options = []
    for name, schema in (instantiator.model.schemas or {}).items():
        precondition, effect = instantiator.maker(schema.precondition.expression), instantiator.maker(schema.effect)
        variables = [parameter.name for parameter in schema.parameters]
        for objects in instantiator.budget.paced(instantiator.layout.in_order(reachable[name]), name, schema.position):
            atom, binding = GroundAtom(name, objects), dict(zip(variables, objects, strict=True))
            condition = instantiator.within("the precondition of ", atom, schema.position, precondition, binding)
            if condition is not instantiator.terms.false:
                statement = instantiator.within("the effect of ", atom, schema.position, effect, binding)
                options.append(Option(Action(((atom, True),)), condition, _shareable(instantiator.terms, statement)))
    return options


def _shareable(terms: Terms, statement: Term) -> list[Term]:
    """A statement in parts that other actions may have too."""
    parts = statement.args if statement.op == "do" else (statement,)
    return [terms.do(filter(is_change, parts)), *filterfalse(is_change, parts)]


def schema_conditions(instantiator: Instantiator, schema: Schema, atom: GroundAtom) -> Iterator[tuple[Term, Formula]]:
    """Each conjunct of a ground action's precondition, with the text that an error should quote."""
    binding = {parameter.name: name for parameter, name in zip(schema.parameters, atom.arguments, strict=True)}
    whole = schema.precondition
    for part in operands_of(whole.expression, "and"):
        text = f"{literal}, in {whole.text}" if (literal := _literal_text(part, binding)) else whole.text
        yield instantiator.maker(part)(binding), Formula(part, text, whole.position)


def _literal_text(part: Expression, binding: Mapping[str, str]) -> str:
    match part:
        case Atom(name) if (names := plain_arguments(part)) is not None:
            return str(GroundAtom(name, tuple(binding.get(x, x) for x in names)))
        case Operation("not", (Atom() as atom,)):
            return f"not {_literal_text(atom, binding)}"
    return ""
