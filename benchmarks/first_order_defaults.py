"""The measurements behind `FirstOrderAgent`'s defaults. Prints a Markdown table.

    python benchmarks/first_order_defaults.py

Each agent trains on a domain's small task, and then plays it and the large one greedily. A score is the mean over the
eight tasks of the return, scaled so that random play has 0 and the best row 100, ± its standard error over the seeds.
"""

import itertools

import numpy as np

import relrl
from relrl.experiments.first_order import DOMAINS

SEEDS = range(20)
GRID = itertools.product(("specific", "optimistic", "any"), (0.1, 0.3))
SETTINGS = [{"substitution": substitution, "alpha": alpha} for substitution, alpha in GRID]
SETTINGS += [{"lam": 0}, {"lam": 0.95}, {"xi": 3}, {"gamma": 0.95}, {"baseline": False}]


def returns_of(problems, policy_for):
    """`problems` has a pair of tasks for each domain and seed. The result has a row for each seed."""
    returns = np.zeros((len(SEEDS), len(DOMAINS), 2))
    for (domain, seed), pair in problems.items():
        policy = policy_for(pair[0], seed)
        returns[seed, domain] = [relrl.evaluate(policy, task, 100, seed=seed).mean for task in pair]
    return returns.reshape(len(SEEDS), -1)


def trained(settings):
    def policy_for(task, seed):
        relrl.train(agent := relrl.FirstOrderAgent(**settings), task, seed=seed)
        return agent

    return policy_for


def main():
    problems = {
        (number, seed): [relrl.load(name, seed=seed) for name in (domain.small, domain.large)]
        for number, domain in enumerate(DOMAINS)
        for seed in SEEDS
    }
    chance = returns_of(problems, lambda *_: "random")
    table = np.array([chance, *(returns_of(problems, trained(settings)) for settings in SETTINGS)])
    gains = table - chance
    scores = 100 * (gains / gains.mean(axis=1).max(axis=0)).mean(axis=2)
    labels = ["Random play", *(", ".join(f"`{name}={value!r}`" for name, value in x.items()) for x in SETTINGS)]
    names = [name for domain in DOMAINS for name in (domain.small, domain.large)]
    print(f"| Settings | {' | '.join(names)} | Score |\n|---" + "|--:" * (len(names) + 1) + "|")
    for label, returns, score in zip(labels, table.mean(axis=1), scores, strict=True):
        error = score.std(ddof=1) / np.sqrt(len(score))
        print(f"| {label} | {' | '.join(f'{x:.0f}' for x in returns)} | {score.mean():.0f} ± {error:.0f} |")


if __name__ == "__main__":
    main()
