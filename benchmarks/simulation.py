"""relrl's simulator beside its peers, in time per step on one thread. Prints Markdown tables.

    python benchmarks/simulation.py [--instance N] [--ppddl FOLDER]

FOLDER holds the IPPC 2008 PPDDL domains, a folder each.
"""

import argparse
import os
import re
import statistics
import subprocess
import sys
import time
from pathlib import Path

import peers

import relrl

EARLY = [
    *(f"IPPC2011/{x}/MDP" for x in ("CooperativeRecon", "GameOfLife", "Navigation", "SysAdmin")),
    *(f"IPPC2014/{x}/MDP" for x in ("AcademicAdvising", "CrossingTraffic", "Elevators", "SkillTeaching")),
    *(f"IPPC2014/{x}/MDP" for x in ("Tamarisk", "Traffic", "TriangleTireworld", "Wildfire")),
]
LATE = [
    *(f"IPPC2018/{x}" for x in ("AcademicAdvising", "CooperativeRecon", "EarthObservation", "PushYourLuck")),
    "IPPC2018/RedFinnedBlueEye",
    *(f"IPPC2023/{x}" for x in ("HVAC", "MarsRover", "Reservoir")),
]
PPDDL_HORIZON = 100
LONG_RUN = 100_000_000


def rollouts(task, horizon=None):
    """In a run that is long enough to be compiled to machine code."""
    task.engine(for_sampling=True).expect(LONG_RUN)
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


def start_up(*programs):
    """CPU seconds for a new process to get through each program, with bytecode and all other caches warm."""
    environment = {**os.environ, "PYTHONDONTWRITEBYTECODE": ""}

    def seconds(program):
        command = [sys.executable, "-c", f"{program}; import time; print(time.process_time())"]
        return float(subprocess.run(command, check=True, capture_output=True, env=environment).stdout.split()[-1])

    return map(min, zip(*(list(map(seconds, programs)) for _ in range(10)), strict=True))


def print_header(*peer_names):
    print(f"\n| Task | Rollouts, ns | {peer_names[0]}, ns | Ratio | `Env.step`, µs | {peer_names[1]}, µs | Ratio |")
    print("|---" + "|--:" * 6 + "|")


def print_rows(rows):
    """Each row is a name, and then our time and the peer's for rollouts and for `Env.step`. Gives their ratios."""
    ratios = []
    for name, fast, fast_peer, step, step_peer in rows:
        ratios.append((fast_peer / fast, step_peer / step))
        cells = f"{fast * 1e9:,.0f} | {fast_peer * 1e9:,.0f} | {ratios[-1][0]:,.1f}"
        print(f"| {name} | {cells} | {step * 1e6:.1f} | {step_peer * 1e6:,.0f} | {ratios[-1][1]:,.0f} |", flush=True)
    return ratios


def print_mean(subject, ratios):
    means = [statistics.geometric_mean(column) for column in zip(*ratios, strict=True)]
    print(f"| **Geometric mean, {subject}** | | | **{means[0]:,.1f}** | | | **{means[1]:,.0f}** |")


def rddl_rows(domains, instance):
    for domain in domains:
        files = peers.competition_files(domain, instance)
        task = relrl.load(*files)
        env = relrl.Env(task)
        actions = [env.decode(action) for action in random_episode(env, 0)]
        name = domain.removesuffix("/MDP").removeprefix("IPPC").replace("/", " ")
        yield name, rollouts(task), peers.jax_rollouts(files), env_step(task), peers.pyrddlgym_step(files, actions)


def ppddl_rows(folder, instance):
    for problem in sorted(folder.glob(f"*/p{instance:02}*.pddl")):
        domain, text = problem.parent.name, problem.read_text()
        if not re.search(r"\(define\s*\(domain", text):
            text = problem.with_name("domain.pddl").read_text() + text
        task = relrl.loads(text)
        try:
            peer = peers.plado_step(text, PPDDL_HORIZON)
        except (Exception, SystemExit) as error:
            print(f"plado cannot run {domain}: {error!r:.100}", file=sys.stderr)
            continue
        yield domain, rollouts(task, PPDDL_HORIZON), peer, env_step(task, PPDDL_HORIZON), peer


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--instance", type=int, default=5)
    parser.add_argument("--ppddl", type=Path)
    options = parser.parse_args()
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, [max(os.sched_getaffinity(0))])
    print_header("pyRDDLGym-jax", "pyRDDLGym")
    print_mean("2011 and 2014", early := print_rows(rddl_rows(EARLY, options.instance)))
    print_mean("all", early + print_rows(rddl_rows(LATE, options.instance)))
    if options.ppddl:
        print_header("plado", "plado")
        print_mean("all", print_rows(ppddl_rows(options.ppddl, options.instance)))
    files = peers.competition_files("IPPC2014/Wildfire/MDP", options.instance)
    ours, theirs = start_up(
        f"import relrl; e = relrl.Env(relrl.load(*{files})); e.reset(); e.step(0)",
        f"import pyRDDLGym; e = pyRDDLGym.make(*{files}); e.reset(); e.step({{}})",
    )
    print(f"\nFrom a new process to the first step: {ours:.2f} s, and {theirs:.2f} s for pyRDDLGym.")


if __name__ == "__main__":
    main()
