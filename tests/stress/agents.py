"""Runs agents briefly on every domain of both corpora. Each must learn, or refuse with a `relrl.Error`.

NUMBA_BOUNDSCHECK=1 python -m tests.stress.agents [--agents NAME ...] [--match PATTERN] [--place 0.5]
"""

import argparse
import json
import math
import re
import sys
import tempfile
from collections import Counter, defaultdict
from functools import partial
from pathlib import Path

import numpy as np

import relrl
from relrl.agents.catalogue import AGENTS, built_in
from tests.inputs import ARCHIVE, SHARED
from tests.stress.caps import capped

EPISODES, HORIZON = 20, 40


def problems_by_domain():
    """The files of each domain's problems, from the smallest."""
    problems = defaultdict(list)
    for path in ARCHIVE.rglob("instance*.rddl"):
        problems[str(path.parent.relative_to(ARCHIVE))].append([path.with_name("domain.rddl"), path])
    if (index := SHARED / "corpus/ppddl/index.jsonl").is_file():
        for row in map(json.loads, index.read_text().splitlines()):
            problems[str(Path(row["name"]).parent)].append([index.parent / name for name in row["files"]])
    return {name: sorted(each, key=lambda files: files[-1].stat().st_size) for name, each in sorted(problems.items())}


def exercise(name, task):
    """All that a user does with an agent: train, evaluate, rate actions, save, load and resume."""
    agent = built_in(name)()
    horizon, state = min(task.horizon or HORIZON, HORIZON), task.initial_state
    history = relrl.train(agent, task, EPISODES, horizon=horizon)
    result = relrl.evaluate(agent, task, 2, horizon=horizon)
    assert np.isfinite(history.returns).all()
    assert np.isfinite(result.returns).all()
    with tempfile.TemporaryDirectory() as folder:
        agent.save(path := Path(folder, "saved.agent"))
        loaded = relrl.load_agent(path)
    if not task.is_terminal(state):
        assert task.is_applicable(state, agent.act(task, state))
        assert loaded.act(task, state) == agent.act(task, state)
        if len(task.applicable(state)[:1001]) <= 1000:
            assert not any(map(math.isnan, agent.q_values(task, state).values()))
    assert np.isfinite(relrl.train(loaded, task, EPISODES + 1, resume=True).returns).all()
    return f"returns {result.mean:.1f}"


def _load_and_exercise(name, files):
    return exercise(name, relrl.load(*files))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--agents", nargs="+", default=list(AGENTS), choices=AGENTS)
    parser.add_argument("--match", default="", help="only the domains whose names match")
    parser.add_argument("--place", type=float, default=0, help="0 is a domain's smallest problem and 1 its largest")
    parser.add_argument("--seconds", type=int, default=180, help="the cap on each run's CPU time")
    options = parser.parse_args()
    for name in options.agents:  # Forked children inherit the kernels.
        exercise(name, relrl.load("tireworld-3"))
    tally = Counter()
    for domain, problems in problems_by_domain().items():
        if re.search(options.match, domain):
            files = problems[round(options.place * (len(problems) - 1))]
            for name in options.agents:
                verdict = capped(partial(_load_and_exercise, name, files), options.seconds)
                tally[verdict.kind] += 1
                print(f"{domain}/{files[-1].name} {name}: {verdict}", flush=True)
    print(dict(tally))
    sys.exit(tally["fault"] > 0)


if __name__ == "__main__":
    main()
