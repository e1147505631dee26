"""Explicit MDPs written as PPDDL, and slow, obvious ways to find their values.

An MDP maps (state, action) to a reward and the probability of each successor. It starts in `s0` and ends in `goal`.
"""

import collections
import itertools
import random

import numpy as np

import relrl

QUARTERS = [(4,), (3, 1), (2, 1, 1), (2, 2)]
COIN = {("s0", "toss"): (-1, {"goal": 0.5, "s0": 0.5})}
FSA_TRAP = {
    ("s0", "a"): (-1, {"sb": 0.6, "goal": 0.4}),
    ("s0", "b"): (-1, {"goal": 0.6, "sc": 0.4}),
    ("s0", "c"): (-1, {"sc": 1}),
    ("s0", "d"): (-1, {"sd": 1}),
    ("sb", "a"): (-10, {"goal": 1}),
    ("sc", "a"): (-100, {"goal": 1}),
    ("sd", "a"): (-8, {"goal": 1}),
}


def states_of(mdp):
    return sorted({"goal", *(state for state, _ in mdp), *(x for _, row in mdp.values() for x in row)})


def as_task(mdp, goal_reward=0):
    def schema(state, action, reward, row):
        branches = " ".join(f"{p} (and (not (at {state})) (at {target}))" for target, p in row.items())
        pay = f"({'increase' if reward > 0 else 'decrease'} (reward) {abs(reward)})"
        return f"(:action {state}-{action} :precondition (at {state}) :effect (and {pay} (probabilistic {branches})))"

    return relrl.loads(f"""(define (domain explicit) (:requirements :probabilistic-effects :rewards)
        (:constants {" ".join(states_of(mdp))}) (:predicates (at ?s))
        {" ".join(schema(*key, *value) for key, value in mdp.items())})
      (define (problem one) (:domain explicit) (:init (at s0)) (:goal (at goal)) (:goal-reward {goal_reward})
        (:metric maximize (reward)))""")


def at(task, name):
    return task.initial_state.replace({"at(s0)": False}).replace({f"at({name})": True})


def random_mdp(seed, rewards=(-3, -2, -1), size=4, dead_end=False):
    """Probabilities are quarters, so that four observations can match them exactly. Every state is reachable."""
    generator, names = random.Random(seed), [*(f"s{n}" for n in range(size)), "goal"]
    mdp = {}
    for place, action in itertools.product(range(size), "ab"):
        shares = generator.choice(QUARTERS)
        targets = generator.sample(names + ["dead"] * dead_end, len(shares))
        if action == "a" and names[place + 1] not in targets:
            targets[-1] = names[place + 1]
        mdp[names[place], action] = generator.choice(rewards), {x: n / 4 for x, n in zip(targets, shares, strict=True)}
    return mdp


def expected(row, values):
    return sum(p * values[target] for target, p in row.items())


def best_outcome(row, values):
    return max(values[target] for target in row)


def likeliest_outcome(row, values):
    return values[max(row, key=row.get)]


def within(low, high):
    def rate(row, values):
        spare, total = 1 - low * len(row), 0
        for value in sorted((values[target] for target in row), reverse=True):
            share = min(high - low, spare)
            total, spare = total + (low + share) * value, spare - share
        return total

    return rate


def iterate(mdp, gamma=1, rate=expected, known=(), sweeps=20_000, goal_reward=0):
    """Value iteration from 0. A pair that is not `known` has its successors rated by `rate`."""
    values = {**dict.fromkeys(states_of(mdp), 0.0), "goal": goal_reward / gamma}
    for _ in range(sweeps):
        options = collections.defaultdict(list)
        for pair, (reward, row) in mdp.items():
            options[pair[0]].append(reward + gamma * (expected if pair in known else rate)(row, values))
        before, values = values, {**values, **{state: max(found) for state, found in options.items()}}
        if np.allclose(list(before.values()), list(values.values()), rtol=0, atol=1e-12):
            break
    return values


def teach(agent, task, mdp, pair, times=4, goal_reward=0):
    """Shows the agent each of the pair's outcomes in its exact share."""
    reward, row = mdp[pair]
    for target, p in row.items():
        paid = reward + goal_reward * (target == "goal")
        for _ in range(round(p * times)):
            agent.observe(task, at(task, pair[0]), "-".join(pair), paid, at(task, target))


def q_values(policy, task, state="s0"):
    return {str(action).split("-")[1]: value for action, value in policy.q_values(task, at(task, state)).items()}
