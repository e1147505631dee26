"""Times every feature, through Python and the command line, on small to very large inputs. Prints one Markdown table.

    python benchmarks/everything.py [--only PATTERN] [--sizes 8 50 500] [--seed 0]

Each figure comes from a new process. This one stays small, because a child's peak memory starts from its parent's.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import inputs
from workloads import AGENTS, KEPT_AGENTS, QUERIES

CALLS = [
    *("load", "check", "query", "substitutions", "determinize", "rollouts", "Env.step", "VectorEnv.step", "solve"),
    *(f"train {name}" for name in AGENTS),
    *(f"{verb} {name}" for verb in ("act", "evaluate", "save and load") for name in KEPT_AGENTS),
    "experiment",
]
_UNITS = {"s": 1, "ms": 1e-3, "µs": 1e-6, "ns": 1e-9}
_BRIEFLY = ["--episodes", "100", "--horizon", "40"]
_STUDY = 'tasks = [{}]\nagents = ["first-order", "ground"]\nseeds = 4\nepisodes = 100\nhorizon = 40\n'


def time_call(feature, files):
    script = Path(__file__).with_name("calls.py")
    return json.loads(_finished([sys.executable, script, feature, *files])[0])


def time_command(arguments, files):
    """CPU time and peak memory from start to exit, the children that it waits for included."""
    _, errors, usage = _finished([sys.executable, "-m", "relrl", *arguments(files)])
    figures = {"seconds": usage.ru_utime + usage.ru_stime, "megabytes": usage.ru_maxrss / 1024}
    return figures | {"refused": "RELRL_MAX_" in errors}


def _finished(command):
    """Its output, its errors and what it used. If it had to compile a kernel, it is run once more."""
    for _ in range(2):
        with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
            _, status, usage = os.wait4(subprocess.Popen(command, stdout=output, stderr=errors).pid, 0)
            output.seek(0), errors.seek(0)
            printed, complaints = output.read(), errors.read()
        if status and "RELRL_MAX_" not in complaints:
            raise RuntimeError(f"{command} failed:\n{complaints}")
        if "compiling kernels" not in complaints:
            break
    return printed, complaints, usage


def _train(name, files):
    saving = ["--test-episodes", "0", "--save", f"{files[1]}.{name}", "--overwrite"]
    return ["train", *files, "--agent", name, *_BRIEFLY, "--seconds", "5", *saving]


def _experiment(files):
    (study := Path(f"{files[1]}-study.toml")).write_text(_STUDY.format(json.dumps(files)), encoding="utf-8")
    return ["experiment", study, "--overwrite"]


COMMANDS = {
    "check": lambda files: ["check", *files],
    "query": lambda files: ["query", *files, "--program", QUERIES[Path(files[0]).name]],
    "determinize": lambda files: ["determinize", *files],
    "simulate": lambda files: ["simulate", *files, "--horizon", "40"],
    "solve": lambda files: ["solve", *files],
    **{f"train {name}": partial(_train, name) for name in AGENTS},
    "evaluate first-order": lambda files: ["evaluate", *files, f"{files[1]}.first-order", *_BRIEFLY],
    "evaluate policy": lambda files: ["evaluate", *files, f"{files[1]}.policy", *_BRIEFLY],
    "experiment": _experiment,
}
ROWS = {
    **{feature: partial(time_call, feature) for feature in CALLS},
    **{f"relrl {name}": partial(time_command, arguments) for name, arguments in COMMANDS.items()},
}


def rounded(number):
    return f"{float(f'{number:.2g}'):,g}"


def cell(seconds, megabytes, peer=None, refused=False):
    name, unit = next((name, unit) for name, unit in _UNITS.items() if seconds >= 0.995 * unit or name == "ns")
    time = f"{'refused, ' * refused}{rounded(seconds / unit)} {name}"
    return f"{time}, {megabytes:.0f} MB" + (f", **{rounded(peer / seconds)}×**" if peer else "")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", help="only the rows whose names match")
    parser.add_argument("--sizes", type=int, nargs="+", default=[8, 50, 500], help="numbers of trees or towns")
    parser.add_argument("--seed", type=int, default=0, help="draws the problems")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        cases = {
            f"{Path(domain).stem} {size}": inputs.written(domain, size, folder, options.seed)
            for domain in inputs.PROBLEMS
            for size in options.sizes
        }
        print(f"| | {' | '.join(cases)} |\n|---{'|--:' * len(cases)}|")
        for name, measure in ROWS.items():
            if re.search(options.only, name):
                print(f"| {name} | {' | '.join(cell(**measure(files)) for files in cases.values())} |", flush=True)
    if re.search(options.only, "msdm"):
        figures = time_call("msdm", [str(options.seed)])
        print(f"\nRmax's first steps in a new 25 × 25 maze, beside msdm's: {cell(**figures)}")


if __name__ == "__main__":
    main()
