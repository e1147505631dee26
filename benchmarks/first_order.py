"""The CPU time of one whole learning step, beside that of pyRDDLGym's bare `step`. Prints Markdown tables.

python benchmarks/first_order.py
"""

import tempfile
import time
from pathlib import Path

import numpy as np
import peers
from simulation import random_episode

import relrl
from relrl.experiments.first_order import DOMAINS, PAPER
from relrl.simulation.episodes import BUDGET, EPISODE, new_log

OFFICIAL = {"IPPC 2014 Tireworld 3": "TriangleTireworld", "IPPC 2014 Advising 3": "AcademicAdvising"}
SIZES, SYSADMIN_XI = (5_700, 20_000, 100_000), 20
RLPY_MICROSECONDS = 6_600
"""RLPy's iFDD+ at 5,657 features on its own 20-machine SysAdmin. It is a stated figure, and is not run here."""


def tasks(folder):
    for name in (name for domain in DOMAINS for name in (domain.small, domain.large)):
        files = [folder / f"{name}-{part}.rddl" for part in ("domain", "problem")]
        for path, text in zip(files, relrl.bundled.TASKS[name](0), strict=True):
            path.write_text(text, encoding="utf-8")
        yield name, list(map(str, files))
    for name, domain in OFFICIAL.items():
        yield name, peers.competition_files(f"IPPC2014/{domain}/MDP", 3)


def learning_step(task, **settings):
    """Whole runs of new agents, with the inference of contexts and the building of tables."""
    return peers.seconds_per_step(lambda: relrl.train(relrl.FirstOrderAgent(**settings), task).steps.sum(), 0)


def compare_with_pyrddlgym():
    print("| Task | pyRDDLGym, µs | Defaults, µs | Ratio | The paper's settings, µs | Ratio |\n|---" + "|--:" * 5 + "|")
    with tempfile.TemporaryDirectory() as folder:
        for name, files in tasks(Path(folder)):
            env = relrl.Env(task := relrl.load(*files))
            peer = peers.pyrddlgym_step(files, [env.decode(action) for action in random_episode(env, 0)])
            ours = learning_step(task), learning_step(task, **PAPER)
            cells = " | ".join(f"{step * 1e6:.1f} | {peer / step:.0f}" for step in ours)
            print(f"| {name} | {peer * 1e6:.0f} | {cells} |", flush=True)


def growth(task, seed):
    """For each size, the seconds and the steps in which a ground agent grows from a tenth under it to a tenth over."""
    agent = relrl.GroundAgent(xi=SYSADMIN_XI)
    player = agent.learning_player(task, 0.1)
    world, log = player.engine.new_world(seed), new_log(player.engine.program, 10_000, task.horizon)

    def grow_to(count):
        started, steps = time.process_time(), log.steps.sum()
        while agent.feature_count < count and log.cursor[EPISODE] < len(log.steps):
            log.cursor[BUDGET] = task.horizon
            player.play(world, log)
        return time.process_time() - started, log.steps.sum() - steps

    for size in SIZES:
        grow_to(0.9 * size)
        yield grow_to(1.1 * size)


def time_ground_features():
    task = relrl.load(*peers.competition_files("IPPC2011/SysAdmin/MDP", 3))
    relrl.train(relrl.GroundAgent(xi=0), task, 5)
    totals = np.sum([list(growth(task, seed)) for seed in range(3)], axis=0)
    print("\n| Ground features on a 20-machine SysAdmin | Steps timed | µs a step |\n|--:|--:|--:|")
    for size, (seconds, steps) in zip(SIZES, totals, strict=True):
        print(f"| {size:,} | {steps:,.0f} | {seconds / steps * 1e6:.1f} |")
    print(f"\nRLPy takes {RLPY_MICROSECONDS:,} µs at the first size.")


if __name__ == "__main__":
    compare_with_pyrddlgym()
    time_ground_features()
