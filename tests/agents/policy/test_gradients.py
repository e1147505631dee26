"""The policy's derivatives against differences, and its softmax against a list of all joint actions."""

import numpy as np
import pytest
from scipy.special import logsumexp

import relrl
from relrl.agents.policy import loop, scores, softmax
from relrl.agents.policy.learner import orthogonalised
from relrl.agents.policy.network import Network
from relrl.agents.policy.weights import stacked, transposed
from relrl.concepts.derivatives import Tape
from relrl.concepts.selection import lexicon_of
from relrl.simulation.jit import entry
from relrl.simulation.lanes import LANES, new_table
from tests.inputs import COURIER, archived, buttons, flags, rddl

STEPS = (2e-3, 1e-3, 5e-4, 2e-4, 1e-4, 5e-5)


def in_sight(task, steps=3):
    """A network with random weights, which has just looked at a state some steps into random play."""
    network, random, state = Network(task, lexicon_of([task])), np.random.default_rng(1), task.initial_state
    for _ in range(steps):
        following = task.sample(state, task.random_action(state, random), random)[0]
        state = state if task.is_terminal(following) else following
    weights, actor, engine = network.directory.fresh(random), network.new_actor(), network.repertoire.engine
    weights += random.normal(0, 0.05, weights.shape)
    engine.visit(task.words(state))
    loop.decide(engine.world, actor, stacked([weights]), 9)
    return network, actor, weights, state


@pytest.mark.parametrize(
    "make",
    [
        lambda: relrl.load("tireworld-3"),
        lambda: relrl.loads(COURIER),
        lambda: archived("competitions/IPPC2011/CooperativeRecon/MDP/instance3"),
        lambda: archived("competitions/IPPC2014/Wildfire/MDP/instance1"),
    ],
)
def test_the_gradient_agrees_with_central_differences(make):
    network, actor, weights, _ = in_sight(make())
    random, choice, verdict = np.random.default_rng(2), actor.choice, network.verdicts[0]
    offered = choice.offered[1 : 1 + choice.offered[0]]
    choice.usage[offered] = random.normal(size=len(offered))

    def objective(table):
        scores.score(actor, table, True)
        critic = actor.circuit.rows[actor.places.critic_row] @ table[verdict]
        return choice.usage[offered] @ choice.menu.values[offered] + 3 * critic

    objective(weights)
    tape = Tape(new_table(len(actor.circuit.rows)), transposed(weights), 0 * weights, actor.places.first_row)
    scores.add_gradient(actor, weights, tape, verdict, 3.0)
    measured, claimed = [], []
    for rows in network.directory.entries.values():
        direction = np.zeros_like(weights)
        direction[rows] = random.normal(size=direction[rows].shape)
        # The network has kinks, and a step that crosses one is off, so the best of several sizes counts.
        slopes = [(objective(weights + x * direction) - objective(weights - x * direction)) / (2 * x) for x in STEPS]
        claimed.append((tape.gradient * direction).sum())
        measured.append(min(slopes, key=lambda slope: abs(slope - claimed[-1])))
    assert sum(abs(x) > 0.05 for x in claimed) > 10
    assert claimed == pytest.approx(measured, rel=0.02, abs=5e-3)


@entry
def draw_many(world, choice, counts):
    total = softmax.weigh(world, choice)
    for _ in range(20_000):
        action = softmax.draw_action(world, choice)
        for slot in range(choice.menu.parts.shape[1]):
            counts[choice.menu.parts[action, slot]] += 1 / 20_000
    return total


@pytest.mark.parametrize(("things", "is_diagram"), [(4, False), (14, True)])
def test_the_softmax_over_joint_actions_is_that_of_their_list(things, is_diagram):
    task = rddl(
        flags("on(thing)") + buttons("flip(thing)"),
        "on'(?x) = flip(?x) ~= on(?x);",
        extra="action-preconditions { ~(flip(t0) ^ flip(t1)); flip(t2) => on(t2); };",
        objects=", ".join(f"t{n}" for n in range(things)),
        most=5,
    )
    network, actor, _, state = in_sight(task, steps=0)
    choice, world = actor.choice, network.repertoire.engine.world
    assert bool(world.diagram.nodes) == is_diagram
    rows = network.repertoire.on_offer(task, state)[1]
    choice.menu.values[:], choice.usage[:] = np.random.default_rng(0).normal(size=len(choice.usage)), 0
    sums, usage, drawn = (
        choice.menu.values[rows].sum(axis=1),
        np.zeros_like(choice.usage),
        np.zeros_like(choice.usage),
    )
    np.add.at(usage, rows, np.exp(sums - logsumexp(sums))[:, None])
    assert draw_many(world, choice, drawn) == pytest.approx(logsumexp(sums))
    assert choice.usage == pytest.approx(usage)
    assert drawn == pytest.approx(usage, abs=0.03)


def test_an_update_keeps_its_directions_and_evens_out_their_sizes():
    left, _, right = np.linalg.svd(np.random.default_rng(0).normal(size=(LANES, LANES)))
    evened = left.T @ orthogonalised(left @ np.diag(np.linspace(1, 20, LANES)) @ right) @ right.T
    assert evened == pytest.approx(np.eye(LANES), abs=0.35)
