"""Small tasks with holes to fill, and a compact way to write down what they parse to."""

from pathlib import Path

import pytest

from relrl.errors import InputError
from relrl.model import expressions as e
from relrl.parsing import Document, Source, translate

CASES = Path(__file__).parents[1] / "cases"
NURSERY = Path(__file__).parent / "samples" / "nursery.rddl"
FERRY = Path(__file__).parent / "samples" / "ferry.pddl"


def parse(sources, problem=None):
    return translate(list(map(Document, sources)), problem)


def rddl(reward="0", *, types="", fluents="", cpfs="", sections="", instance=""):
    return f"""domain d {{
    types {{ box : object; gear : {{@low, @mid, @top}}; {types} }};
    pvariables {{
        p : {{ non-fluent, bool, default = true }};
        q : {{ non-fluent, bool, default = true }};
        r : {{ non-fluent, bool, default = true }};
        x : {{ non-fluent, real, default = 1 }};
        y : {{ non-fluent, real, default = 1 }};
        n : {{ non-fluent, int, default = 1 }};
        g : {{ non-fluent, gear, default = @low }};
        W(box) : {{ non-fluent, real, default = 1 }};
        on : {{ state-fluent, bool, default = false }};
        push : {{ action-fluent, bool, default = false }};
        {fluents}
    }};
    cpfs {{ on' = push; {cpfs} }};
    reward = {reward};
    {sections}
}}
instance i {{ domain = d; objects {{ box : {{a, b}}; }}; {instance} }}
"""


def ppddl(effect="(p)", *, precondition="(and)", sections="", problem=""):
    return f"""(define (domain d)
  (:types box lid)
  (:predicates (p) (q) (open ?b - box))
  (:functions (f))
  {sections}
  (:action act :parameters (?b - box) :precondition {precondition} :effect {effect}))
(define (problem i) (:domain d) (:objects a b - box l - lid) {problem})
"""


def model(text, problem=None):
    return parse([Source("task", text)], problem)


def fault(text):
    with pytest.raises(InputError) as caught:
        model(text)
    return caught.value


def marked(error):
    """The text under an error's carets."""
    position = error.position
    return position.source_line[position.column - 1 :][: position.length]


def prefix(node):
    """An expression in prefix notation."""
    match node:
        case e.Constant(value) | e.Variable(value):
            return str(value)
        case e.Atom(fluent, arguments, primed):
            name = fluent + "'" * primed
            return _list(name, arguments) if arguments else name
        case e.Operation(head, parts) | e.Draw(head, parts):
            return _list(head, parts)
        case e.Conditional(condition, then, otherwise):
            return _list("if", [condition, then, otherwise])
        case e.Switch(subject, _, branches):
            return _list("switch", [subject, *branches])
        case e.Aggregation(operator, parameters, body):
            return _list(f"{operator}[{' '.join(parameter.name for parameter in parameters)}]", [body])
        case e.Matrix(operator, row, column, body):
            return _list(f"{operator}[{row.name} {column.name}]", [body])
        case e.Pick(objects, weights):
            return _list(f"pick[{' '.join(objects)}]", weights)


def _list(head, parts):
    return f"({' '.join([head, *map(prefix, parts)])})"
