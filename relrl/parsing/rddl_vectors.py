"""RDDL's multivariate distributions, built from single draws that generated intermediate fluents hold."""

from relrl.model.declarations import Cpf, Fluent, Kind
from relrl.model.expressions import (
    Aggregation,
    Atom,
    Conditional,
    Constant,
    Draw,
    Expression,
    Matrix,
    Parameter,
    Switch,
    Variable,
    apply,
)
from relrl.model.traversal import free_variables, is_random, substitute
from relrl.parsing import sorts
from relrl.parsing.checker import check_arity
from relrl.parsing.rddl_expressions import RddlChecker, Use
from relrl.parsing.sorts import Typed
from relrl.parsing.tree import Node

_SLOTS_PER_ARGUMENT = {
    "Dirichlet": (1,),
    "Multinomial": (0, 1),
    "MultivariateNormal": (1, 2),
    "MultivariateStudent": (1, 2, 0),
}
# No file can spell these, so they shadow nothing.
_ROW, _COLUMN = "?-row", "?-column"


class VectorDraw:
    """The right-hand side of a cpf like `x(?i) = Dirichlet[?i](alpha(_))`."""

    def __init__(self, checker: RddlChecker, fluent: str, parameters: tuple[Parameter, ...], node: Node) -> None:
        self.generated: list[tuple[Fluent, Cpf]] = []
        """What must be computed before the cpf itself, in order."""
        self._checker = checker
        self._fluent = fluent
        self._parameters = parameters
        self._name, index, *self._arguments = node.children
        self._index = checker.parameter(index)
        self._column = Parameter(_COLUMN, self._index.type)
        self._batch = tuple(parameter for parameter in parameters if parameter != self._index)

    def entry(self) -> Typed:
        """The drawn vector's entry at the index."""
        slots = _SLOTS_PER_ARGUMENT[self._name.text]
        check_arity(self._name, len(slots), self._arguments)
        arguments = [self._argument(node, count) for node, count in zip(self._arguments, slots, strict=True)]
        self._checker.uses.append(Use(self._name))
        if self._name.text == "Multinomial":
            return Typed(self._multinomial(*arguments), sorts.INT)
        build = self._dirichlet if self._name.text == "Dirichlet" else self._elliptical
        return Typed(build(*(substitute(x, {_ROW: Variable(self._index.name)}) for x in arguments)), sorts.REAL)

    def _argument(self, node: Node, slots: int) -> Expression:
        written = sum(part.kind == "slot" for part in node.descendants())
        if written != slots:
            raise node.error(f"this argument of {self._name.text} needs {slots} '_', but has {written}.")
        sort = self._checker.vocabulary.supertypes[self._index.type]
        self._checker.slots = [Typed(Variable(name), sort) for name in (_ROW, _COLUMN)[:slots]]
        expression = self._checker.number(node)
        self._checker.slots = []
        if self._index.name in free_variables(expression):
            raise node.error(f"all entries share one draw, so write '_' in place of '{self._index.name}'.")
        if is_random(expression):
            raise node.error(f"an argument of {self._name.text} cannot be random. Put the draw in an interm-fluent.")
        return expression

    def _dirichlet(self, alpha: Expression) -> Expression:
        weight = self._generate(self._parameters, "real", Draw("Gamma", (alpha, Constant(1))))
        return apply("/", weight, Aggregation("+", (self._column,), self._at_column(weight)))

    def _elliptical(self, mean: Expression, covariance: Expression, freedom: Expression | None = None) -> Expression:
        """A normal vector or, with degrees of freedom, a Student one."""
        noise = self._generate(self._parameters, "real", Draw("Normal", (Constant(0), Constant(1))))
        factor = Matrix("cholesky", self._index, self._column, covariance)
        offset: Expression = Aggregation("+", (self._column,), apply("*", factor, self._at_column(noise)))
        if freedom is not None:
            spread = self._generate(self._batch, "real", Draw("ChiSquare", (freedom,)))
            offset = apply("*", offset, apply("sqrt", apply("/", freedom, spread)))
        return apply("+", mean, offset)

    def _multinomial(self, trials: Expression, weight: Expression) -> Expression:
        """Each object takes a binomial share of the trials that those before it left."""
        objects = self._checker.vocabulary.inhabitants(self._index.type, self._name)
        counts: list[Expression] = []
        with self._checker.repeated(self._arguments[1], len(objects) ** 2):
            weights = [substitute(weight, {_ROW: Constant(name)}) for name in objects]
        for place, own in enumerate(weights):
            left = apply("+", trials, *(apply("neg", count) for count in counts))
            share = Conditional(apply("==", own, 0), Constant(0.0), apply("/", own, apply("+", *weights[place:])))
            counts.append(self._generate(self._batch, "int", Draw("Binomial", (left, share))))
        return Switch(Variable(self._index.name), objects, tuple(counts))

    def _at_column(self, atom: Atom) -> Expression:
        return substitute(atom, {self._index.name: Variable(_COLUMN)})

    def _generate(self, parameters: tuple[Parameter, ...], range_name: str, expression: Expression) -> Atom:
        name, position = f"{self._fluent}-draw{len(self.generated) + 1}", self._name.position
        while self._checker.vocabulary.fluents.spelling(name):
            name += "_"
        fluent = Fluent(name, Kind.INTERMEDIATE, tuple(p.type for p in parameters), range_name, None, position)
        self.generated.append((fluent, Cpf(name, parameters, expression, position)))
        return Atom(name, tuple(Variable(parameter.name) for parameter in parameters))
