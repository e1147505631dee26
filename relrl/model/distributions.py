"""The distributions that a `Draw` may name, each as a formula over a few primitive samplers."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from relrl.model.expressions import Conditional, Constant, Draw, Expression, apply

ROUNDING = 1e-9
"""How far a probability may lie outside 0 and 1, which sums of decimals miss by a rounding error."""
SUM_TOLERANCE = 1e-4
"""How far from 1 the probabilities of a `Pick` may sum."""


@dataclass(frozen=True)
class Distribution:
    """`valid` and `formula` take one expression per parameter. `needs` says in words what `valid` tests."""

    parameters: tuple[str, ...]
    gives: Literal["bool", "int", "real"]
    needs: str
    valid: Callable[..., Expression]
    formula: Callable[..., Expression]


# The simulator itself samples "flip", "unit" (U(0, 1) without its ends), "gauss", "gamma" (of scale 1), "poisson" and
# "binomial".
_UNIT = Draw("unit", ())
_GAUSS = Draw("gauss", ())
_WAIT = apply("neg", apply("ln", _UNIT))


def _gamma(shape: Expression) -> Expression:
    return Draw("gamma", (shape,))


def _scaled(location: Expression, scale: Expression, standard: Expression) -> Expression:
    return apply("+", location, apply("*", scale, standard))


def _root(x: Expression, degree: Expression) -> Expression:
    return apply("pow", x, apply("/", 1, degree))


def _complement(x: Expression) -> Expression:
    return apply("+", 1, apply("neg", x))


def _chi_square(freedom: Expression) -> Expression:
    return apply("*", 2, _gamma(apply("*", 0.5, freedom)))


def _probability(p: Expression) -> Expression:
    return apply("and", apply(">=", p, -ROUNDING), apply("<=", p, 1 + ROUNDING))


def _success_chance(p: Expression) -> Expression:
    return apply("and", apply(">", p, 0), apply("<=", p, 1))


def _positive(gives: Literal["int", "real"], names: str, formula: Callable[..., Expression]) -> Distribution:
    """A distribution whose parameters, but for a location, must be positive."""
    parameters = tuple(names.split())
    first = int(parameters[0] == "location")
    return Distribution(
        parameters,
        gives,
        "a positive " + " and ".join(parameters[first:]),
        lambda *arguments: apply("and", *(apply(">", x, 0) for x in arguments[first:])),
        formula,
    )


DISTRIBUTIONS: dict[str, Distribution] = {
    "Bernoulli": Distribution(
        ("probability",), "bool", "a probability between 0 and 1", _probability, lambda p: Draw("flip", (p,))
    ),
    "Binomial": Distribution(
        ("trials", "probability"),
        "int",
        "0 or more trials and a probability between 0 and 1",
        lambda trials, p: apply("and", apply(">=", trials, 0), _probability(p)),
        lambda trials, p: Draw("binomial", (trials, p)),
    ),
    "NegativeBinomial": Distribution(
        ("successes", "probability"),
        "int",
        "positive successes and a probability above 0 and at most 1",
        lambda successes, p: apply("and", apply(">", successes, 0), _success_chance(p)),
        lambda successes, p: Draw("poisson", (apply("*", _gamma(successes), apply("/", _complement(p), p)),)),
    ),
    "Geometric": Distribution(
        ("probability",),
        "int",
        "a probability above 0 and at most 1",
        _success_chance,
        lambda p: Conditional(
            apply("==", p, 1), Constant(1), apply("ceil", apply("/", apply("ln", _UNIT), apply("ln", _complement(p))))
        ),
    ),
    "Poisson": Distribution(
        ("rate",), "int", "a rate of 0 or more", lambda rate: apply(">=", rate, 0), lambda x: Draw("poisson", (x,))
    ),
    "Uniform": Distribution(
        ("low", "high"),
        "real",
        "a lower bound that is not above the upper one",
        lambda low, high: apply("<=", low, high),
        lambda low, high: _scaled(low, apply("+", high, apply("neg", low)), _UNIT),
    ),
    "Normal": Distribution(
        ("mean", "variance"),
        "real",
        "a variance of 0 or more",
        lambda _, variance: apply(">=", variance, 0),
        lambda mean, variance: _scaled(mean, apply("sqrt", variance), _GAUSS),
    ),
    "Exponential": _positive("real", "mean", lambda mean: apply("*", mean, _WAIT)),
    "Weibull": _positive("real", "shape scale", lambda shape, scale: apply("*", scale, _root(_WAIT, shape))),
    "Gamma": _positive("real", "shape scale", lambda shape, scale: apply("*", scale, _gamma(shape))),
    "Beta": _positive(
        "real", "alpha beta", lambda a, b: apply("/", 1, apply("+", 1, apply("/", _gamma(b), _gamma(a))))
    ),
    "Pareto": _positive(
        "real",
        "shape scale",
        lambda shape, scale: apply("*", scale, apply("+", apply("/", 1, _root(_UNIT, shape)), -1)),
    ),
    "Student": _positive("real", "freedom", lambda n: apply("/", _GAUSS, apply("sqrt", apply("/", _chi_square(n), n)))),
    "ChiSquare": _positive("real", "freedom", _chi_square),
    "Gumbel": _positive(
        "real", "location scale", lambda at, scale: _scaled(at, apply("neg", scale), apply("ln", _WAIT))
    ),
    "Laplace": _positive(
        "real", "location scale", lambda at, scale: _scaled(at, scale, apply("+", _WAIT, apply("neg", _WAIT)))
    ),
    "Cauchy": _positive(
        "real", "location scale", lambda at, scale: _scaled(at, scale, apply("tan", apply("*", math.pi, _UNIT)))
    ),
    "Gompertz": _positive(
        "real",
        "shape scale",
        lambda shape, scale: apply("/", apply("ln", apply("+", 1, apply("/", _WAIT, shape))), scale),
    ),
    "Kumaraswamy": _positive("real", "a b", lambda a, b: _root(_complement(_root(_UNIT, b)), a)),
}
