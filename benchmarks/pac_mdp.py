"""The model-based agents: speed beside msdm, regret on the maze, and samples on IPPC domains. Prints Markdown.

    python benchmarks/pac_mdp.py speed | maze | ippc FOLDER [--only TEXT]

`speed` needs msdm, but not its torch or cvxpy. FOLDER holds `ippc2006` and `ippc2008`, with a folder for
each PPDDL domain.
"""

import argparse
import contextlib
import itertools
import math
import statistics
import sys
import time
from importlib.util import find_spec, module_from_spec
from pathlib import Path

import numpy as np

import relrl

WALL = ["wall"]
FIRST_STEPS = 10_000
# In each domain, the last problem before the first that `solve` refuses, or cannot finish in a minute.
PROBLEMS = [
    "ippc2006/blocksworld/p05",
    "ippc2006/drive/p15",
    "ippc2006/elevators/p15",
    "ippc2006/pitchcatch/p08",  # As well, since no agent learns p10 in the time allowed.
    "ippc2006/pitchcatch/p10",
    "ippc2006/schedule/p04",
    "ippc2006/tireworld/p07",
    "ippc2008/ex-blocksworld/p02",
    "ippc2008/search-and-rescue/p04",
    "ippc2008/triangle-tireworld/p04",
    "ippc2008/zenotravel/p02",
]
# Each with its number of runs, and the CPU seconds after which a run gives up.
LEARNERS = {
    "Rmax": (lambda: relrl.RmaxAgent(None), 1, 8),
    "Rmax-AO": (relrl.RmaxAgent, 3, 12),
    "Lifted": (relrl.LiftedRmaxAgent, 3, 12),
}


def timed(function, *arguments, **keywords):
    started = time.process_time()
    return function(*arguments, **keywords), time.process_time() - started


def row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def header(*titles):
    print()
    row(*titles)
    print("|---" + "|--:" * (len(titles) - 1) + "|")


def msdm_rmax_step(task, **settings):
    """CPU seconds a step of msdm's Rmax on a maze, as a table, with m = 5. It needs a discount. Set-up is not timed."""
    # Run as a package, msdm.algorithms would import torch for other algorithms.
    sys.modules.setdefault("msdm.algorithms", module_from_spec(find_spec("msdm.algorithms")))
    from msdm.algorithms.rmax import RMAX, EpisodeRewardEventListener
    from msdm.core.distributions import DictDistribution
    from msdm.core.mdp import QuickTabularMDP

    states, moves = [task.initial_state], {}
    numbers = {task.initial_state: 0}
    for state in states:
        for action in task.applicable(state):
            chances = moves[numbers[state], action.arguments[1]] = {}
            for probability, _, later in task.successors(state, action):
                if numbers.setdefault(later, len(states)) == len(states):
                    states.append(later)
                chances[numbers[later]] = probability
    (goal,) = (numbers[state] for state in states if task.is_goal(state))
    mdp = QuickTabularMDP(
        next_state_dist=lambda state, action: DictDistribution(moves.get((state, action), {state: 1})),
        reward=lambda state, action, later: -1.0,
        actions=("north", "east", "south", "west"),
        initial_state=0,
        is_absorbing=lambda state: state == goal,
        discount_rate=0.99,
    )
    clock = []

    class Stopwatch(EpisodeRewardEventListener):
        def end_of_timestep(self, _):
            clock.append(time.process_time())
            if len(clock) > FIRST_STEPS:
                raise StopIteration

    with contextlib.suppress(StopIteration):
        RMAX(10**6, 0.0, 5, seed=0, event_listener_class=Stopwatch, **settings).train_on(mdp)
    return (clock[-1] - clock[0]) / FIRST_STEPS


def rmax_step(task, model="ao", seed=0):
    """CPU seconds a step of our Rmax, over about as many first steps, with the walls hidden and the first plan."""
    agent, episodes = relrl.RmaxAgent(model, hidden=WALL), FIRST_STEPS // task.episode_length()
    result, seconds = timed(relrl.train, agent, task, episodes, seed=seed)
    return seconds / result.steps.sum()


def speed(_):
    task = relrl.load("maze-25")
    peer, loose = msdm_rmax_step(task), msdm_rmax_step(task, bellman_convergence_diff=0.01)
    print(f"msdm takes {peer * 1e6:,.0f} µs a step, or {loose * 1e6:,.0f} with its tolerance loosened to ours, 0.01.")
    header("Agent", f"µs a step, first {FIRST_STEPS:,}", "Ratio", "Ratio, loosened", "1,000 episodes, s")
    for name, model in [("Rmax", None), ("Rmax-AO", "ao")]:
        steps, runs = [], []
        for seed in range(6):
            steps.append(rmax_step(task, model, seed=seed))
            runs.append(timed(relrl.train, relrl.RmaxAgent(model, hidden=WALL), task, 1_000, seed=seed)[1])
        step, run = statistics.median(steps[1:]), statistics.median(runs[1:])
        row(name, f"{step * 1e6:.2f}", f"{peer / step:,.0f}", f"{loose / step:,.0f}", f"{run:.2f}")
    large, loading = timed(relrl.loads, "".join(relrl.bundled.maze(size=100)))
    _, grounding = timed((agent := relrl.RmaxAgent(hidden=WALL)).vmax, large)
    result, seconds = timed(relrl.train, agent, large, 1_000, horizon=100_000)
    print(f"\n100 × 100: {loading:.1f} s to load, {grounding:.1f} s to ground the knowledge, {seconds:.1f} s to learn.")
    print(f"The last 100 of 1,000 average {result.returns[-100:].mean():.1f}, of {relrl.solve(large).value:.1f}.")


def maze(_):
    task = relrl.load("maze-25")
    optimum = relrl.solve(task).value
    agents = {
        "Rmax": lambda hidden: relrl.RmaxAgent(None, hidden=hidden),
        "Rmax-AO": lambda hidden: relrl.RmaxAgent("ao", hidden=hidden),
        "Rmax-FSA": lambda hidden: relrl.RmaxAgent("fsa", hidden=hidden),
        "Interval (0, 0.8)": lambda hidden: relrl.RmaxAgent(hidden=hidden, bounds=(0, 0.8)),
        "Lifted": relrl.LiftedRmaxAgent,
    }
    header("Agent", "Regret, walls hidden", "Last 100", "Regret, walls known", "Last 100")
    for name, agent in agents.items():
        cells = []
        for hidden in (WALL, []):
            returns = np.array([relrl.train(agent(hidden), task, 1_000, seed=seed).returns for seed in range(10)])
            regrets, last = (optimum - returns).sum(axis=1), returns[:, -100:].mean()
            cells += [f"{regrets.mean():,.0f} ± {regrets.std(ddof=1) / 10**0.5:,.0f}", f"{last:.2f}"]
        row(name, *cells)
    runs = [relrl.train(relrl.RmaxAgent(hidden=WALL), task, 1_000, seed=seed, horizon=10**6) for seed in range(200)]
    stuck, longest = sum(run.truncated for run in runs), max(run.steps.max() for run in runs)
    print(f"\n200 runs with a horizon of a million: {stuck} episodes cut off, and the longest took {longest:,} steps.")


def competition_task(folder, name):
    (path,) = folder.glob(f"{name}*")
    holds_domain = "(:action" in path.read_text(encoding="latin-1")
    return relrl.load(path) if holds_domain else relrl.load(path.with_name("domain.pddl"), path)


def is_good(agent, task, wanted):
    """Short evaluations weed out the policies that are three standard errors short."""
    for episodes in (10, 100, 2_000):
        rate = relrl.evaluate(agent, task, episodes, seed=episodes).goal_rate
        if rate < wanted - 3 * math.sqrt(wanted * (1 - wanted) / episodes):
            return False
    return rate >= wanted


def steps_to_learn(agent, task, wanted, seed, seconds):
    """The steps taken, and whether they sufficed. The policy is tested whenever they have grown by half."""
    steps = tested = episodes = 0
    seeds, deadline = itertools.count(seed * 1_000), time.process_time() + seconds
    with contextlib.suppress(relrl.LimitError):
        while time.process_time() < deadline:
            count = 1 + episodes // 8
            steps += int(relrl.train(agent, task, count, seed=next(seeds)).steps.sum())
            episodes += count
            if steps >= 1.5 * tested:
                tested = steps
                if is_good(agent, task, wanted):
                    return steps, True
    return tested, False


def ippc(options):
    header("Problem", "States", "Goal probability", *LEARNERS, "Rmax-AO / lifted")
    ratios = []
    for name in (name for name in PROBLEMS if options.only in name):
        task = competition_task(options.folder, name)
        best = relrl.solve(task, "goal")
        medians = [
            statistics.median_low(steps_to_learn(agent(), task, 0.95 * best.value, n, seconds) for n in range(runs))
            for agent, runs, seconds in LEARNERS.values()
        ]
        (ground, _), (lifted, settled) = medians[1:]
        ratios += [ground / lifted] if settled else []
        cells = (f"{'' if sufficed else '> '}{steps:,}" for steps, sufficed in medians)
        row(name, f"{best.states:,}", f"{best.value:.2f}", *cells, f"{ratios[-1]:,.1f}" if settled else "")
    row("Geometric mean", *[""] * 5, f"**{statistics.geometric_mean(ratios):,.1f}**" if ratios else "")
    small, large = (competition_task(options.folder, f"ippc2008/triangle-tireworld/{x}") for x in ("p01", "p04"))
    relrl.train(agent := relrl.LiftedRmaxAgent(), small, 50)
    print(f"\nAfter 50 episodes of triangle-tireworld p01, on p04: {relrl.evaluate(agent, large, 1_000)}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["speed", "maze", "ippc"])
    parser.add_argument("folder", type=Path, nargs="?", default=Path())
    parser.add_argument("--only", default="", help="a part of the names of the IPPC problems to run")
    options = parser.parse_args()
    {"speed": speed, "maze": maze, "ippc": ippc}[options.part](options)


if __name__ == "__main__":
    main()
