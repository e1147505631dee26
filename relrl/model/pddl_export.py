"""A deterministic model with action schemas, as classical PDDL."""

from __future__ import annotations

import itertools
import re
from collections.abc import Callable, Iterable, Sequence
from decimal import Decimal

from relrl.errors import InputError
from relrl.model import effects
from relrl.model.atoms import GroundAtom
from relrl.model.declarations import Model, Schema
from relrl.model.expressions import TRUE, Aggregation, Atom, Constant, Operation, Parameter, Value, Variable
from relrl.model.simplification import conjunction, disjunction, negation, simplified
from relrl.model.traversal import Node, descendants

_OPERATORS = {"==": "=", "neg": "-"}


class PddlFiles(str):
    """A domain and a problem in one text. Planners that want two files take `domain` and `problem`."""

    domain: str
    problem: str

    def __new__(cls, domain: str, problem: str) -> PddlFiles:
        text = super().__new__(cls, f"{domain}\n{problem}")
        text.domain, text.problem = domain, problem
        return text

    def __reduce__(self) -> tuple[type, tuple[str, str]]:
        return PddlFiles, (self.domain, self.problem)


def classical_pddl(model: Model, facts: Iterable[tuple[GroundAtom, Value]]) -> PddlFiles:
    """`facts` holds the static values and the state. Rewards are left out: a classical planner seeks the goal."""
    if model.schemas is None:
        raise InputError("only a PPDDL task can be written as PDDL.")
    if any(isinstance(node, effects.OneOf) for x in model.schemas.values() for node in descendants(x.effect)):
        raise InputError("this task has probabilistic effects. Export relrl.determinize(task, 'ao') or 'fsa' instead.")
    if not model.goal:
        raise InputError("this task has no goal for a classical planner to seek.")
    writer = _Writer(model)
    actions = [writer.action(schema) for schema in model.schemas.values()]
    constants = writer.objects_used.copy()
    goal = writer.text(model.goal.expression)
    facts = [*facts, *writer.memberships()]
    declarations = writer.declarations(constants)
    domain = [f"(:requirements {' '.join(sorted(writer.requirements))})", *declarations, *actions]
    problem = [
        f"(:domain {model.domain})",
        _form(":objects", *writer.typed_objects(lambda name: name not in constants)),
        _block(":init", [_fact(atom, value) for atom, value in facts if value is not False], 2),
        f"(:goal {goal})",
    ]
    return PddlFiles(
        _block(f"define (domain {model.domain})", domain, 1) + "\n",
        _block(f"define (problem {model.problem})", problem, 1) + "\n",
    )


class _Writer:
    def __init__(self, model: Model) -> None:
        self._model = model
        self._types: dict[str, set[str]] = {}
        self._tests: dict[str, str] = {}
        """A predicate for each type that a tree of types cannot hold: a union, or one that cuts across another."""
        for name, objects in model.types.items():
            members = set(objects)
            nests = all(members <= x or x <= members or not members & x for x in self._types.values())
            if nests and not name.startswith("("):
                self._types[name] = members
            else:
                self._tests[name] = _fresh("is-" + "-".join(re.findall(r"[\w-]+", name)), model.fluents)
        self._variables: dict[str, str] = {}
        self._by_size = sorted(self._types, key=lambda name: (name == "object", len(self._types[name])))
        self.requirements = {":strips", ":typing"}
        self.objects_used: set[str] = set()

    def declarations(self, constants: set[str]) -> list[str]:
        """The hierarchy is rebuilt from the types' objects: each type lies under the next that holds them all."""
        types = [
            f"{name} - {next(x for x in self._by_size[n + 1 :] if self._types[name] <= self._types[x])}"
            for n, name in enumerate(self._by_size[:-1])
        ]
        signatures: dict[str, list[str]] = {"bool": [], "real": []}
        for fluent in (x for x in self._model.fluents.values() if x.name not in self._model.rules.fluents):
            parameters = [Parameter(f"?x{n}", name) for n, name in enumerate(fluent.types, 1)]
            signatures[fluent.range].append(_form(fluent.name, *self._typed(parameters)))
        signatures["bool"] += [_form(test, "?x") for test in self._tests.values()]
        if signatures["real"]:
            self.requirements.add(":fluents")
        sections = {
            ":types": types[::-1],
            ":constants": self.typed_objects(constants.__contains__),
            ":predicates": signatures["bool"],
            ":functions": signatures["real"],
        }
        return [_block(title, entries, 2) for title, entries in sections.items() if entries]

    def memberships(self) -> list[tuple[GroundAtom, Value]]:
        return [(GroundAtom(test, (x,)), True) for name, test in self._tests.items() for x in self._model.types[name]]

    def _typed(self, parameters: Iterable[Parameter]) -> list[str]:
        return [f"{self._variable(x.name)} - {'object' if x.type in self._tests else x.type}" for x in parameters]

    def _guards(self, parameters: Iterable[Parameter]) -> list[Atom]:
        return [Atom(self._tests[x.type], (Variable(x.name),)) for x in parameters if x.type in self._tests]

    def _variable(self, name: str) -> str:
        """The model marks a shadowing variable with a prime, which PDDL does not allow."""
        if name not in self._variables:
            self._variables[name] = _fresh(name.rstrip("'"), self._variables.values())
        return self._variables[name]

    def typed_objects(self, wanted: Callable[[str], bool]) -> list[str]:
        names = filter(wanted, self._model.types["object"])
        return [f"{name} - {next(x for x in self._by_size if name in self._types[x])}" for name in names]

    def action(self, schema: Schema) -> str:
        guards, precondition = self._guards(schema.parameters), schema.precondition.expression
        parts = [
            f":parameters {_form(*self._typed(schema.parameters))}",
            f":precondition {self.text(simplified(conjunction([*guards, precondition])))}",
            f":effect {_form('and', *self._effects(schema.effect))}",
        ]
        return _block(f":action {schema.name}", parts, 2)

    def _effects(self, effect: effects.Effect, condition: Sequence[Node] = ()) -> list[str]:
        """Classical PDDL lets no `when` hold a `when` or a `forall`, so conditions move inwards."""
        match effect:
            case effects.Together(parts):
                return [text for part in parts for text in self._effects(part, condition)]
            case effects.When(test, body):
                return self._effects(body, [*condition, test])
            case effects.ForEach(parameters, body):
                self.requirements.add(":conditional-effects")
                inner = self._effects(body, [*condition, *self._guards(parameters)])
                return [_form("forall", _form(*self._typed(parameters)), _form("and", *inner))] if inner else []
            case effects.Assign(target, Constant(bool() as truth)):
                text = self.text(target) if truth else _form("not", self.text(target))
            case effects.Assign(target, value) | effects.Increase(target, value):
                verb = "assign" if isinstance(effect, effects.Assign) else "increase"
                text = _form(verb, self.text(target), self.text(value))
            case _:
                return []
        if not condition:
            return [text]
        self.requirements.add(":conditional-effects")
        return [_form("when", _form("and", *map(self.text, condition)), text)]

    def text(self, node: Node) -> str:
        match node:
            case Constant(bool()):
                return self.text(Operation("and" if node == TRUE else "or", ()))
            case Constant(str() as name):
                self.objects_used.add(name)
                return name
            case Constant(number):
                return _number(float(number))
            case Variable(name):
                return self._variable(name)
            case Atom(name, arguments):
                return _form(name, *map(self.text, arguments))
            case Operation("+" | "*", (only,)):
                return self.text(only)
            case Operation("+" | "*" as operator, (first, *rest)) if len(rest) > 1:  # PDDL's take two operands.
                return _form(operator, self.text(first), self.text(Operation(operator, tuple(rest))))
            case Operation("!=", operands):
                return self.text(Operation("not", (Operation("==", operands),)))
            case Operation(operator, operands):
                needs = {"not": ":negative-preconditions", "or": ":disjunctive-preconditions", "==": ":equality"}
                self.requirements.add(needs.get(operator, ":strips"))
                return _form(_OPERATORS.get(operator, operator), *map(self.text, operands))
            case Aggregation(operator, parameters, body):
                self.requirements.add(":quantified-preconditions")
                guards, variables = self._guards(parameters), _form(*self._typed(parameters))
                if operator == "and":
                    return _form("forall", variables, self.text(disjunction([*map(negation, guards), body])))
                return _form("exists", variables, self.text(conjunction([*guards, body])))
        raise InputError(f"PDDL has no form for {type(node).__name__}.")


def _fresh(name: str, taken: Iterable[str]) -> str:
    folded = {other.lower() for other in taken}
    candidates = itertools.chain([name], (f"{name}-{n}" for n in itertools.count(2)))
    return next(candidate for candidate in candidates if candidate.lower() not in folded)


def _number(number: float) -> str:
    return format(Decimal(repr(number)), "f").removesuffix(".0")


def _fact(atom: GroundAtom, value: Value) -> str:
    text = _form(atom.name, *atom.arguments)
    return text if value is True else _form("=", text, _number(float(value)))


def _form(*parts: str) -> str:
    return f"({' '.join(parts)})"


def _block(head: str, lines: Iterable[str], depth: int) -> str:
    return "(" + head + "".join(f"\n{'  ' * depth}{line}" for line in lines) + ")"
