"""Times one feature through Python, in a process of its own, and then its peer. `everything.py` runs it.

python benchmarks/calls.py FEATURE DOMAIN PROBLEM
"""

import json
import resource
import statistics
import sys
import tempfile
import time
from functools import cached_property, partial
from pathlib import Path

import inputs
import peers
import simulation
from peers import once
from workloads import AGENTS, EPISODES, KEPT_AGENTS, QUERIES, SECONDS

import relrl
from relrl.agents.catalogue import built_in

COPIES = 256


class Case:
    def __init__(self, files):
        self.files, self.is_rddl = files, files[0].endswith(".rddl")

    @cached_property
    def task(self):
        return relrl.load(*self.files)

    @cached_property
    def trace(self):
        return relrl.simulate(self.task, horizon=20).steps

    def trained(self, name):
        agent = built_in(name)()
        history = relrl.train(agent, self.task, EPISODES, seconds=SECONDS)
        return agent, history if len(history.steps) else relrl.train(agent, self.task, 1, resume=True)


def in_each_state(case, function):
    """The mean time of a call, over the states of some random play."""
    return peers.seconds_per_step(lambda: len([function(step.state) for step in case.trace]))


def query(case):
    return in_each_state(case, partial(relrl.query, case.task, QUERIES[Path(case.files[0]).name]))


def substitutions(case):
    action = case.task.applicable(case.task.initial_state)[-1]
    return in_each_state(case, partial(relrl.substitutions, case.task, action))


def vector_step(case):
    """With the choice of a legal action for each copy left out."""
    envs, spent, steps = relrl.VectorEnv(case.task, COPIES), 0.0, 50
    _, info = envs.reset(seed=0)
    for _ in range(steps):
        actions = info["action_mask"].argmax(axis=1)
        started = time.process_time()
        info = envs.step(actions)[-1]
        spent += time.process_time() - started
    return spent / steps / COPIES


def train(name, case):
    case.task.applicable(case.task.initial_state)
    started = time.process_time()
    steps = case.trained(name)[1].steps.sum()
    return (time.process_time() - started) / steps


def act(name, case):
    return in_each_state(case, partial(case.trained(name)[0].act, case.task))


def evaluate(name, case):
    agent = case.trained(name)[0]
    return peers.seconds_per_step(lambda: relrl.evaluate(agent, case.task, 50, horizon=40).steps.sum())


def save_and_load(name, case):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "saved.agent")
        return once(case.trained(name)[0].save, path) + once(relrl.load_agent, path)


def experiment(case):
    """By the wall clock, since the work is in other processes."""
    run = partial(relrl.experiment, ["first-order", "ground"], {"task": case.files}, 4, episodes=100, horizon=40)
    return once(run, clock=time.perf_counter)


def peer_load(case):
    return peers.pyrddlgym_load(case.files) if case.is_rddl else peers.plado_load(case.files)


def peer_query(case):
    facts, program = case.task.to_facts(case.task.initial_state), QUERIES[Path(case.files[0]).name]
    return peers.clingo_query(facts, program)


def peer_step(case):
    if case.is_rddl:
        return peers.pyrddlgym_step(case.files, [step.action for step in case.trace])
    return peers.plado_step("".join(Path(file).read_text() for file in case.files), simulation.PPDDL_HORIZON)


def peer_rollouts(case):
    return peers.jax_rollouts(case.files) if case.is_rddl else peer_step(case)


def horizon(case):
    return case.task.horizon or simulation.PPDDL_HORIZON


FEATURES = {
    "load": (lambda case: once(relrl.load, *case.files), peer_load),
    "check": (lambda case: once(relrl.check, case.task), None),
    "query": (query, peer_query),
    "substitutions": (substitutions, None),
    "determinize": (lambda case: once(relrl.determinize, case.task), None),
    "rollouts": (lambda case: simulation.rollouts(case.task, horizon(case)), peer_rollouts),
    "Env.step": (lambda case: simulation.env_step(case.task, horizon(case)), peer_step),
    "VectorEnv.step": (vector_step, peer_step),
    "solve": (lambda case: once(relrl.solve, case.task), None),
    **{f"train {name}": (partial(train, name), peer_step if name != "policy" else None) for name in AGENTS},
    **{f"act {name}": (partial(act, name), None) for name in KEPT_AGENTS},
    **{f"evaluate {name}": (partial(evaluate, name), None) for name in KEPT_AGENTS},
    **{f"save and load {name}": (partial(save_and_load, name), None) for name in KEPT_AGENTS},
    "experiment": (experiment, None),
}


def megabytes():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def beside_msdm(seed):
    """msdm needs the same actions in every state, as a maze has."""
    import pac_mdp  # It loads numba, which would count towards every other feature's memory.

    task = relrl.loads(*relrl.bundled.maze(seed=int(seed)))
    seconds = statistics.median(pac_mdp.rmax_step(task, seed=run) for run in range(7))
    return {"seconds": seconds, "megabytes": megabytes(), "peer": pac_mdp.msdm_rmax_step(task)}


def measured(feature, *files):
    ours, peer = FEATURES[feature]
    with tempfile.TemporaryDirectory() as folder:  # Importing, and loading the kernels, is the commands' cost to show.
        ours(tiny := Case(inputs.written(Path(files[0]).name, 2, folder)))
        if peer is peer_load:
            peer(tiny)
    case, started = Case(files), time.process_time()
    try:
        figures = {"seconds": ours(case)}
    except relrl.LimitError:
        figures, peer = {"seconds": time.process_time() - started, "refused": True}, None
    return figures | {"megabytes": megabytes(), "peer": peer and peer(case)}


if __name__ == "__main__":
    print(json.dumps(beside_msdm(sys.argv[2]) if sys.argv[1] == "msdm" else measured(*sys.argv[1:])))
