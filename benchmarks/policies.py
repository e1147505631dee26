"""Trains PolicyAgent on small competition instances, and plays it frozen on the large ones, beside PROST's returns.

    python benchmarks/policies.py RESULTS.jsonl [--seeds 5] [--seconds 60] [--domains NAME ...] [--ppddl FOLDER]

Each run is a line of RESULTS.jsonl, and those that it already holds are not repeated. FOLDER holds the 2008 domains.
"""

import argparse
import itertools
import json
import math
import time
from pathlib import Path

import numpy as np
from peers import competition_files

import relrl

PROST = [json.loads(line) for line in Path(__file__).with_name("prost.jsonl").read_text().splitlines()]
RIVALLED = list(dict.fromkeys(row["domain"] for row in PROST))
OTHERS = ["IPPC2011/Elevators", "IPPC2011/SkillTeaching", "IPPC2011/Traffic", "IPPC2014/Tamarisk"]


def instance(domain, number, ppddl):
    if domain in RIVALLED + OTHERS:
        return relrl.load(*competition_files(f"{domain}/MDP", number))
    problems = sorted((ppddl / domain).glob("p*.pddl"))
    return relrl.load(problems[number - 1], domain_from=[*(ppddl / domain).glob("domain.pddl")] or [problems[0]])


def run(domain, seed, seconds, ppddl):
    is_rddl, agent = domain in RIVALLED + OTHERS, relrl.PolicyAgent()
    small = [instance(domain, number, ppddl) for number in range(1, 5 if is_rddl else 4)]
    wall, cpu = time.perf_counter(), time.process_time()
    relrl.train(agent, small, seconds=seconds, seed=seed)
    row = {"domain": domain, "seed": seed, "wall": time.perf_counter() - wall, "cpu": time.process_time() - cpu}
    for number in range(5, 11) if is_rddl else (3, 5, 10):
        task = instance(domain, number, ppddl)
        relrl.evaluate(agent, task, 1, horizon=1)
        started = time.process_time()
        result = relrl.evaluate(agent, task, 300 if is_rddl else 100, seed=1000 + seed)
        microseconds = 1e6 * (time.process_time() - started) / result.steps.sum()
        # A first step always offers a choice, so it shows what a decision costs where later steps are forced.
        started = time.process_time()
        relrl.evaluate(agent, task, 1000 if is_rddl else 20, horizon=1)
        first = 1e6 * (time.process_time() - started) / (1000 if is_rddl else 20)
        random = relrl.evaluate("random", task, 300 if is_rddl else 100)
        row[str(number)] = {
            **{"mean": result.mean, "sem": result.sem, "goal_rate": result.goal_rate},
            **{"us": max(microseconds, first), "random": random.mean, "random_goal_rate": random.goal_rate},
        }
    return row


def spread(values):
    return f"{np.mean(values):,.1f} ({min(values):,.1f} to {max(values):,.1f})"


def verdict(runs, rival):
    """The mean over seeds against PROST's, with two standard errors of their difference to spare."""
    means = [x["mean"] for x in runs]
    sem = np.std(means, ddof=1) / math.sqrt(len(means)) if len(means) > 1 else runs[0]["sem"]
    lead, margin = np.mean(means) - rival["mean"], 2 * math.hypot(sem, rival["sem"])
    return "better" if lead > margin else "worse" if lead < -margin else "level"


def report(rows):
    by_domain = {name: [x for x in rows if x["domain"] == name] for name in dict.fromkeys(x["domain"] for x in rows)}
    print("| Domain | Instance | PolicyAgent (worst to best seed) | PROST | | Random | µs |\n" + "|---" * 7 + "|")
    for domain, number in itertools.product((x for x in RIVALLED + OTHERS if x in by_domain), (5, 10)):
        runs = [row[str(number)] for row in by_domain[domain]]
        rivals = [row for row in PROST if (row["domain"], row["instance"]) == (domain, number)]
        rival = max(rivals, key=lambda row: row["mean"], default=None)
        against = f"{rival['mean']:,.1f} ± {rival['sem']:,.1f} | {verdict(runs, rival)}" if rival else " | "
        ours, cost = spread([x["mean"] for x in runs]), max(x["us"] for x in runs)
        print(f"| {domain[9:]} | {number} | {ours} | {against} | {runs[0]['random']:,.1f} | {cost:.0f} |")
    for domain, runs in by_domain.items():
        if domain in RIVALLED + OTHERS:
            figures = "instances 5 to 10: " + spread([np.mean([x[str(n)]["mean"] for n in range(5, 11)]) for x in runs])
        else:
            rates = {n: [100 * x[str(n)]["goal_rate"] for x in runs] for n in (3, 5, 10)}
            figures = ", ".join(
                f"p{n:02} goals {spread(x)}% (random {runs[0][str(n)]['random_goal_rate']:.0%}), "
                f"return {runs[0][str(n)]['mean']:.1f} (random {runs[0][str(n)]['random']:.1f})"
                for n, x in rates.items()
            )
        times = f"{spread([x['wall'] for x in runs])} s, CPU {spread([x['cpu'] for x in runs])} s"
        print(f"{domain}, {len(runs)} seeds: {figures}; training took {times}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--seconds", type=float, default=60)
    parser.add_argument("--domains", nargs="*", default=RIVALLED + OTHERS)
    parser.add_argument("--ppddl", type=Path)
    options = parser.parse_args()
    options.results.touch()
    rows = [json.loads(line) for line in options.results.read_text().splitlines()]
    for seed, domain in itertools.product(range(options.seeds), options.domains):
        if not any((row["domain"], row["seed"]) == (domain, seed) for row in rows):
            rows.append(run(domain, seed, options.seconds, options.ppddl))
            with options.results.open("a") as file:
                print(json.dumps(rows[-1]), file=file)
    report(rows)


if __name__ == "__main__":
    main()
