"""relrl's simulator beside its peers, in time per step on one thread. Prints Markdown tables.

    python benchmarks/simulation.py [--instance N] [--ppddl FOLDER]

FOLDER holds the IPPC 2008 PPDDL domains, a folder each.
"""

import argparse
import os
import resource
import statistics
import subprocess
import sys
import time
from pathlib import Path

import peers

import relrl

RDDL = [
    *(f"IPPC2011/{x}/MDP" for x in ("CooperativeRecon", "GameOfLife", "Navigation", "SysAdmin")),
    *(f"IPPC2014/{x}/MDP" for x in ("AcademicAdvising", "CrossingTraffic", "Elevators", "SkillTeaching")),
    *(f"IPPC2014/{x}/MDP" for x in ("Tamarisk", "Traffic", "TriangleTireworld", "Wildfire")),
    *(f"IPPC2018/{x}" for x in ("AcademicAdvising", "CooperativeRecon", "EarthObservation", "PushYourLuck")),
    "IPPC2018/RedFinnedBlueEye",
    *(f"IPPC2023/{x}" for x in ("HVAC", "MarsRover", "Reservoir")),
]
PPDDL = [
    "blocksworld",
    "ex-blocksworld",
    "rectangle-tireworld",
    "search-and-rescue",
    "triangle-tireworld",
    "zenotravel",
]
PPDDL_HORIZON = 100


def rollouts(task, horizon=None):
    episodes = max(1, 100_000 * 20 // int(relrl.evaluate("random", task, 20, horizon=horizon).steps.sum()))
    return peers.seconds_per_step(lambda: relrl.evaluate("random", task, episodes, horizon=horizon).steps.sum())


def random_episode(env, seed):
    """The actions of one episode of random play, which replaying from the same seed keeps legal."""
    env.reset(seed=seed)
    env.action_space.seed(seed)
    actions = [env.action_space.sample()]
    while not any(env.step(actions[-1])[2:4]):
        actions.append(env.action_space.sample())
    return actions


def env_step(task, horizon=None):
    env = relrl.Env(task, horizon)
    episodes, rates = [random_episode(env, seed) for seed in range(10)], []
    for _ in range(10):
        spent = 0.0
        for seed, actions in enumerate(episodes):
            env.reset(seed=seed)
            started = time.process_time()
            for action in actions:
                env.step(action)
            spent += time.process_time() - started
        rates.append(spent / sum(map(len, episodes)))
    return min(rates)


def start_up(code):
    """CPU seconds for a new process, with warm caches."""
    seconds = []
    for _ in range(3):
        started = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        subprocess.run([sys.executable, "-c", code], check=True, capture_output=True)
        seconds.append(sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - started)
    return min(seconds)


def print_table(peer_names, rows):
    """Each row is a name, and then our time and the peer's for rollouts and for `Env.step`."""
    print(f"\n| Task | Rollouts, ns | {peer_names[0]}, ns | Ratio | `Env.step`, µs | {peer_names[1]}, µs | Ratio |")
    print("|---" + "|--:" * 6 + "|")
    ratios = []
    for name, fast, fast_peer, step, step_peer in rows:
        ratios.append((fast_peer / fast, step_peer / step))
        cells = f"{fast * 1e9:,.0f} | {fast_peer * 1e9:,.0f} | {ratios[-1][0]:,.1f}"
        print(f"| {name} | {cells} | {step * 1e6:.1f} | {step_peer * 1e6:,.0f} | {ratios[-1][1]:,.0f} |", flush=True)
    means = [statistics.geometric_mean(column) for column in zip(*ratios, strict=True)]
    print(f"| Geometric mean | | | **{means[0]:,.1f}** | | | **{means[1]:,.0f}** |")


def rddl_rows(instance):
    for domain in RDDL:
        files = peers.competition_files(domain, instance)
        task = relrl.load(*files)
        env = relrl.Env(task)
        actions = [env.decode(action) for action in random_episode(env, 0)]
        name = domain.removesuffix("/MDP").removeprefix("IPPC").replace("/", " ")
        yield name, rollouts(task), peers.jax_rollouts(files), env_step(task), peers.pyrddlgym_step(files, actions)


def ppddl_rows(folder, instance):
    for domain in PPDDL:
        files = [str(folder / domain / "domain.pddl"), str(next((folder / domain).glob(f"p{instance:02}*")))]
        task = relrl.load(*files)
        try:
            peer = peers.plado_step(files, PPDDL_HORIZON)
        except Exception as error:
            print(f"plado cannot run {domain}: {type(error).__name__}", file=sys.stderr)
            continue
        yield domain, rollouts(task, PPDDL_HORIZON), peer, env_step(task, PPDDL_HORIZON), peer


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--instance", type=int, default=5)
    parser.add_argument("--ppddl", type=Path)
    options = parser.parse_args()
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, [max(os.sched_getaffinity(0))])
    print_table(("pyRDDLGym-jax", "pyRDDLGym"), rddl_rows(options.instance))
    if options.ppddl:
        print_table(("plado", "plado"), ppddl_rows(options.ppddl, options.instance))
    files = peers.competition_files("IPPC2014/Wildfire/MDP", options.instance)
    ours = start_up(f"import relrl; e = relrl.Env(relrl.load(*{files})); e.reset(); e.step(0)")
    theirs = start_up(f"import pyRDDLGym; e = pyRDDLGym.make(*{files}); e.reset(); e.step({{}})")
    print(f"\nFrom a new process to the first step: {ours:.2f} s, and {theirs:.2f} s for pyRDDLGym.")


if __name__ == "__main__":
    main()
