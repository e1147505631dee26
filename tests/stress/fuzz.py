"""Feeds relrl damaged input. Anything but a right result or a clear `relrl.Error` is a fault.

NUMBA_BOUNDSCHECK=1 python -m tests.stress.fuzz [TARGET ...] [--cases 2000] [--first 0]
"""

import argparse
import json
import os
import random
import signal
import sys
import tempfile
import traceback
import warnings
from collections import Counter
from contextlib import chdir
from functools import cache, partial

import relrl
from tests.inputs import COURIER
from tests.reasoning.test_rules import YARD
from tests.stress.caps import capped
from tests.stress.targets import TARGETS
from tests.stress.targets.parts import SAMPLES
from tests.stress.targets.programs import RULES
from tests.stress.targets.saved_agents import use_agent

CASE_SECONDS, BATCH = 10, 100
LIMITS = {"ASP_SECONDS": 1, "GROUND_SIZE": 500_000, "OUTCOMES": 20_000, "EPISODES": 10_000, "RUNS": 20}
"""Lower than the defaults, so that a refusal comes well within a case's time."""


def outcomes(target, seeds):
    """By seed: `done`, `refused`, or else the story of a fault."""
    _load_kernels(target)
    found = {}
    for start in range(0, len(seeds), BATCH):
        found |= _in_child(target, seeds[start : start + BATCH])
    return found


def _in_child(target, seeds):
    """A batch that dies is halved, until the case to blame is alone."""
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        verdict = capped(partial(_batch, target, seeds), seconds=2 * CASE_SECONDS + len(seeds))
    if verdict.kind == "done":
        return dict(zip(seeds, json.loads(verdict.text), strict=True))
    if len(seeds) == 1:
        return {seeds[0]: verdict.text}
    return _in_child(target, seeds[: len(seeds) // 2]) | _in_child(target, seeds[len(seeds) // 2 :])


def _batch(target, seeds):
    def overdue(*_):
        raise AssertionError(f"it takes more than {CASE_SECONDS} s")

    os.environ.update({f"RELRL_MAX_{name}": str(value) for name, value in LIMITS.items()})
    warnings.simplefilter("ignore")
    signal.signal(signal.SIGPROF, overdue)
    return json.dumps([_case(target, seed) for seed in seeds])


def _case(target, seed):
    signal.setitimer(signal.ITIMER_PROF, CASE_SECONDS)
    try:
        TARGETS[target](random.Random(seed))[1]()
    except relrl.Error as error:
        is_placed = error.position is None or 1 <= error.column <= len(error.position.source_line) + 1
        return "refused" if str(error) and is_placed else f"an unclear error: {error!r}"
    except Exception:
        return traceback.format_exc(-6)
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
    return "done"


@cache
def _load_kernels(target):
    """Before the fork, so that no case pays for compiling."""
    relrl.check(task := relrl.loads(COURIER))
    relrl.evaluate("random", task, 1)
    if target in ("repeated_queries", "rules", "contexts"):
        relrl.check(task := relrl.loads(YARD, rules=RULES[0]))
        for agent in (relrl.FirstOrderAgent(), relrl.MixedAgent()):
            relrl.train(agent, task, 2)
    names = {"studies": ["rmax", "ground"], "agent_bytes": ["ground"], "agent_contents": ["*"]}.get(target, [])
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        for sample in (path for name in names for path in SAMPLES.glob(f"{name}.agent")):
            use_agent(relrl.load_agent(sample))


def faults(found):
    return {seed: story for seed, story in found.items() if story not in ("done", "refused")}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("targets", nargs="*", default=list(TARGETS), help=", ".join(TARGETS))
    parser.add_argument("--cases", type=int, default=2_000, help="how many for each target")
    parser.add_argument("--first", type=int, default=0, help="the first seed. A single case also shows its input.")
    options, is_faulty = parser.parse_args(), False
    for target in options.targets:
        if options.cases == 1:
            print(TARGETS[target](random.Random(options.first))[0].encode(errors="replace").decode())
        found = outcomes(target, range(options.first, options.first + options.cases))
        for seed, story in faults(found).items():
            print(f"--- {target} --first {seed} --cases 1\n{story.encode(errors='replace').decode()[-2_000:]}")
        counts = Counter(story if story in ("done", "refused") else "faults" for story in found.values())
        print(f"{target}: {counts['done']} done, {counts['refused']} refused, {counts['faults']} faults", flush=True)
        is_faulty |= counts["faults"] > 0
    sys.exit(is_faulty)


if __name__ == "__main__":
    main()
