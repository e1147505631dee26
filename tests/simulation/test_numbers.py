"""Distributions against scipy, and functions against hand-worked values."""

import math

import numpy as np
import pytest
from scipy import stats

import relrl
from tests.inputs import declare, flags, rddl


def draws(reward, count=20_000, cpfs="", pvariables="", facts=""):
    return relrl.evaluate(
        "noop", rddl(flags("lit") + pvariables, "lit' = lit;" + cpfs, reward, facts=facts, horizon=1), count
    ).returns


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Uniform(-1, 3)", stats.uniform(-1, 4)),
        ("Normal(2, 9)", stats.norm(2, 3)),
        ("Exponential(4)", stats.expon(scale=4)),
        ("Weibull(1.5, 2)", stats.weibull_min(1.5, scale=2)),
        ("Gamma(0.4, 2)", stats.gamma(0.4, scale=2)),
        ("Gamma(7, 0.5)", stats.gamma(7, scale=0.5)),
        ("Beta(2, 5)", stats.beta(2, 5)),
        ("Pareto(3, 2)", stats.lomax(3, scale=2)),
        ("Student(4)", stats.t(4)),
        ("ChiSquare(3)", stats.chi2(3)),
        ("Gumbel(1, 2)", stats.gumbel_r(1, 2)),
        ("Laplace(1, 2)", stats.laplace(1, 2)),
        ("Cauchy(1, 2)", stats.cauchy(1, 2)),
        ("Gompertz(2, 4)", stats.gompertz(2, scale=1 / 4)),
        ("pow[Kumaraswamy(2, 3), 2]", stats.beta(1, 3)),
        ("Bernoulli(0.3)", stats.bernoulli(0.3)),
        ("Poisson(2.5)", stats.poisson(2.5)),
        ("Poisson(300)", stats.poisson(300)),
        ("Binomial(6, 0.3)", stats.binom(6, 0.3)),
        ("Binomial(1000, 0.8)", stats.binom(1000, 0.8)),
        ("Geometric(0.2)", stats.geom(0.2)),
        ("NegativeBinomial(3, 0.4)", stats.nbinom(3, 0.4)),
    ],
)
def test_a_distribution_has_scipys_cdf(text, expected):
    sample, points = draws(text), expected.ppf([0.01, *np.linspace(0.05, 0.95, 19), 0.99])
    assert (sample[:, None] <= points).mean(axis=0) == pytest.approx(expected.cdf(points), abs=0.014)


def test_the_normal_has_its_tails():
    sample = abs(draws("Normal(0, 1)", 2_000_000))
    for bound in (2.5, 3.5, 4.0):
        expected = 2 * stats.norm.sf(bound) * len(sample)
        assert (sample > bound).sum() == pytest.approx(expected, abs=4 * math.sqrt(expected))


def test_a_multivariate_normal_has_its_covariance():
    pvariables = (
        declare("non-fluent", "real", "1", "MEAN(thing)", "COVARIANCE(thing, thing)")
        + "x(thing) : { interm-fluent, real };"
    )
    facts = "COVARIANCE(a, a) = 2; COVARIANCE(b, b) = 3; COVARIANCE(c, c) = 4; MEAN(b) = 5;"
    sample = draws(
        "x($a) + x($b)", 20_000, "x(?t) = MultivariateNormal[?t](MEAN(_), COVARIANCE(_, _));", pvariables, facts
    )
    assert (sample.mean(), sample.var()) == pytest.approx((6, 2 + 3 + 2), rel=0.04)


def test_a_multinomial_shares_out_its_trials():
    pvariables = declare("non-fluent", "real", "0.25", "P(thing)") + "x(thing) : { interm-fluent, int };"
    sample = draws(
        "100 * (sum_{?t : thing} [x(?t)]) + x($b)",
        20_000,
        "x(?t) = Multinomial[?t](8, P(_));",
        pvariables,
        "P(b) = 0.5;",
    )
    assert set(sample // 100) == {8}
    assert ((sample % 100).mean(), (sample % 100).var()) == pytest.approx((4, 2), rel=0.04)


def test_a_small_binomial_has_exact_successors():
    task = rddl(declare("state-fluent", "int", "0", "n"), "n' = Binomial(2, 0.25);")
    found = {x.state["n"]: x.probability for x in task.successors(task.initial_state, "noop")}
    assert found == {0: 9 / 16, 1: 6 / 16, 2: 1 / 16}


def test_an_intermediate_draw_is_drawn_once():
    assert set(draws("x - x + 7 * (x < x + 1)", 200, "x = Normal(0, 1);", "x : { interm-fluent, real };")) == {7}


@pytest.mark.parametrize("kind", ["non-fluent", "state-fluent"])
@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("div[-7 * one, 2]", -4),
        ("mod[-7 * one, 2]", 1),
        ("round[2.5 * one] + 10 * round[3.5 * one]", 42),
        ("7 * one / 2", 3.5),
        ("floor[-0.5 * one] + 10 * ceil[0.2 * one] + 100 * sgn[-3 * one]", -91),
        ("pow[-2 * one, 3] + pow[9 * one, 0.5] + abs[-one]", -4),
        ("ln[exp[2 * one]] + log[8 * one, 2]", 5),
        ("hypot[3 * one, 4] + gamma[5 * one] + exp[lngamma[4 * one]]", 35),
        ("sin[asin[one / 2]] + cos[acos[one / 4]] + tan[atan[one]]", 1.75),
        ("cosh[one] - sinh[one] + tanh[one]", 1 / math.e + (math.e**2 - 1) / (math.e**2 + 1)),
        ("(argmax_{?t : thing} [one * (?t ~= $a)]) == $b", 1),
    ],
)
def test_a_function_has_one_value_whether_it_is_folded_or_run(text, expected, kind):
    cpfs = "one' = one;" * (kind == "state-fluent")
    assert draws(text, 1, cpfs, declare(kind, "int", "1", "one")) == pytest.approx([expected])
