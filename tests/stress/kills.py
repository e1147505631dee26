"""Stops relrl by signals at random moments, and checks what is left and what a second run makes of it.

python -m tests.stress.kills [SCENE ...] [--cases 20] [--first 0]
"""

import argparse
import itertools
import os
import random
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from functools import cache
from pathlib import Path

import psutil

import relrl

SAMPLES = Path(__file__).parents[1] / "agents" / "format-1"
SIGNALS = (signal.SIGKILL, signal.SIGTERM, signal.SIGINT)
STUDY = 'agents = ["ground", "random"]\ntasks = ["ferry.pddl"]\nseeds = 6\nepisodes = 3000\n'
TRAIN = "train ferry.pddl --agent ground --episodes 400000 --test-episodes 0 --save saved.agent"
PATIENCE = 300
"""Seconds, for a machine that is busy and has kernels to compile."""


class Command:
    """`relrl` in a session of its own, by which all that it starts can be found."""

    def __init__(self, words, folder):
        self._errors = tempfile.TemporaryFile("w+")  # noqa: SIM115
        self.process = subprocess.Popen(
            [sys.executable, "-m", "relrl", *words.split()],
            cwd=folder,
            stdout=subprocess.DEVNULL,
            stderr=self._errors,
            start_new_session=True,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )

    def stop(self, draw):
        """A terminal or a scheduler signals the whole group, and `kill` only the parent."""
        number = draw.choice(SIGNALS)
        with suppress(ProcessLookupError):
            (os.killpg if number != signal.SIGKILL and draw.random() < 0.5 else os.kill)(self.process.pid, number)
        status, errors = self.ended()
        assert status in (0, 130, -number) or "KeyboardInterrupt" in errors, errors

    def ended(self):
        """Its status and its standard error, once it and all its workers are gone."""
        try:
            status = self.process.wait(PATIENCE)
            assert wait_until(lambda: not self._members(), 60), f"orphans: {[x.cmdline() for x in self._members()]}"
        finally:
            for member in self._members():
                member.kill()
        assert not list(Path("/dev/shm").glob(f"*[-_]{self.process.pid}[-_]*")), "it left shared memory behind"
        with self._errors as errors:
            errors.seek(0)
            return status, errors.read()

    def succeed(self):
        status, errors = self.ended()
        assert status == 0, errors

    def _members(self):
        members = []
        for process in psutil.process_iter():
            with suppress(OSError, psutil.Error):
                if os.getsid(process.pid) == self.process.pid and process.status() != psutil.STATUS_ZOMBIE:
                    members.append(process)
        return members


def wait_until(condition, seconds=PATIENCE):
    deadline = time.monotonic() + seconds
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.01)
    return condition()


def prepared(folder):
    shutil.copy(SAMPLES / "ferry.pddl", folder)
    Path(folder, "study.toml").write_text(STUDY)
    return Path(folder)


def contents(folder):
    """A kill between the naming of a finished draft and its renaming leaves it there. `saving` looks into those."""
    files = (path for path in folder.rglob("*") if path.is_file() and path.suffix != ".part")
    return {path.relative_to(folder): path.read_bytes() for path in files}


@cache
def unbroken(words):
    """The files that a command leaves if it is not stopped, and the seconds that it takes."""
    with tempfile.TemporaryDirectory() as folder:
        started = time.monotonic()
        Command(words, prepared(folder)).succeed()
        return contents(Path(folder)), time.monotonic() - started


def saving(folder, draw):
    """A process that saves two agents to one file, in turn and without end."""
    agents, path = [relrl.load_agent(SAMPLES / f"{name}.agent") for name in ("policy", "ground")], folder / "saved"
    whole = [agent.save(path) or path.read_bytes() for agent in agents]
    if (child := os.fork()) == 0:
        try:
            for agent in itertools.cycle(agents):
                agent.save(path)
        finally:
            os._exit(0)
    time.sleep(draw.uniform(0.01, 0.1))
    os.kill(child, draw.choice(SIGNALS))
    if not wait_until(lambda: os.waitid(os.P_PID, child, os.WEXITED | os.WNOHANG | os.WNOWAIT), 1):
        os.kill(child, signal.SIGKILL)  # Python drops a KeyboardInterrupt that is raised in a finalizer.
    os.waitpid(child, 0)
    assert path.exists()
    assert all(file.read_bytes() in whole for file in folder.iterdir())


def training(folder, draw):
    """The earlier file survives, or else the new one resumes to the end of an unbroken run."""
    expected, seconds = unbroken(TRAIN)
    shutil.copy(SAMPLES / "rmax.agent", folder / "saved.agent")
    before, command = contents(folder), Command(f"{TRAIN} --overwrite", folder)
    time.sleep(draw.uniform(0, seconds))
    command.stop(draw)
    if contents(folder) != before:
        Command(f"{TRAIN} --resume", folder).succeed()
        assert contents(folder) == expected


def experiment(folder, draw, words="experiment study.toml --jobs 2"):
    """Whatever is there is whole, and a second run adds the rest without touching a finished run."""
    expected, seconds = unbroken(words)
    command, count = Command(words, folder), sum(path.suffix == ".run" for path in expected)
    wanted = draw.choice([0, draw.randint(1, count), draw.randint(1, count), count])
    wait_until(lambda: len(_runs(folder)) >= wanted or command.process.poll() is not None)
    time.sleep(draw.uniform(0, 0.05 if 0 < wanted < count else seconds / 3))
    command.stop(draw)
    assert contents(folder).items() <= expected.items()
    finished = _runs(folder)
    Command(words, folder).succeed()
    assert len(finished) >= wanted
    assert finished.items() <= _runs(folder).items()
    assert contents(folder) == expected


def reproduction(folder, draw):
    experiment(folder, draw, "reproduce first-order --quick --episodes 30 --jobs 2")


def _runs(folder):
    return {path: path.stat().st_mtime_ns for path in folder.rglob("*.run")}


SCENES = {scene.__name__: scene for scene in (saving, training, experiment, reproduction)}


def play(scene, seed):
    with tempfile.TemporaryDirectory() as folder:
        SCENES[scene](Path(folder) if scene == "saving" else prepared(folder), random.Random(seed))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenes", nargs="*", default=list(SCENES), help=", ".join(SCENES))
    parser.add_argument("--cases", type=int, default=20, help="how many for each scene")
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    options = parser.parse_args()
    for scene, seed in itertools.product(options.scenes, range(options.first, options.first + options.cases)):
        print(scene, seed, flush=True)
        play(scene, seed)


if __name__ == "__main__":
    main()
