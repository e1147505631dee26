import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import relrl

KERNEL = "from relrl.simulation.jit import entry, kernel\n{}\n\n@{}\ndef {}(x):\n    return {}\n"


class Installation:
    """The modules that kernels need, with a kernel `outer` that calls one in another file."""

    def __init__(self, folder):
        self.folder, self.package = folder, folder / "relrl"
        (self.package / "simulation").mkdir(parents=True)
        for name in ("__init__.py", "jit.py", "kernel_cache.py"):
            shutil.copy(Path(relrl.__file__).with_name("simulation") / name, self.package / "simulation")
        (self.package / "__init__.py").touch()
        caller = KERNEL.format("from relrl import callee", "entry", "outer", "callee.inner(x)")
        (self.package / "caller.py").write_text(caller)
        self.define("x + x")

    def define(self, expression):
        (self.package / "callee.py").write_text(KERNEL.format("", "kernel", "inner", expression))

    def start(self, argument, prelude=""):
        code = f"{prelude}\nfrom relrl.caller import outer\nprint(outer({argument}))"
        environment = {**os.environ, "PYTHONPATH": ".", "NUMBA_CACHE_DIR": ""}
        command, pipes = (
            [sys.executable, "-B", "-c", code],
            dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE),
        )
        return subprocess.Popen(command, cwd=self.folder, env=environment, text=True, **pipes)

    def run(self, argument, prelude=""):
        """What it prints, and whether it compiled."""
        printed, notices = self.start(argument, prelude).communicate(timeout=100)
        return printed.strip(), "compiling" in notices

    @property
    def files(self):
        return sorted((self.package / "__pycache__").glob("*.nb*"))


@pytest.fixture
def installation(tmp_path):
    return Installation(tmp_path)


def before_writing_data(statement):
    return f"""
import os, sys
from numba.core.caching import IndexDataCacheFile as File
write = File._save_data
def interrupted(*arguments):
    {statement}
    write(*arguments)
File._save_data = interrupted"""


def test_a_warm_start_does_not_prepare_the_compiler():
    code = "import sys, relrl; relrl.Env('recon-3').reset(); print('numba.np.linalg' in sys.modules)"
    runs = [subprocess.run([sys.executable, "-c", code], capture_output=True, text=True) for _ in range(2)]
    assert (runs[1].stdout, runs[1].stderr) == ("False\n", "")


def test_an_edit_to_a_callee_in_another_file_is_noticed_and_leaves_no_old_files(installation):
    assert [installation.run(3), installation.run(3)] == [("6", True), ("6", False)]
    old = installation.files
    installation.define("x * x")
    assert installation.run(3) == ("9", True)
    assert len(installation.files) == len(old)
    assert not set(installation.files) & set(old)


def test_a_process_that_is_overtaken_while_it_writes_leaves_right_code(installation):
    slow = installation.start(3, before_writing_data("print(flush=True); sys.stdin.read()"))
    slow.stdout.readline()
    for index in installation.files:  # As if the other process had looked just before this one wrote.
        index.unlink()
    assert installation.run(0.25) == ("0.5", True)
    assert slow.communicate(timeout=100)[0].strip() == "6"
    assert installation.run(0.25) == ("0.5", False)


def test_a_killed_process_and_damaged_files_cost_only_a_compile(installation):
    assert installation.run(3, before_writing_data("os._exit(9)")) == ("", True)
    assert installation.run(3) == ("6", True)
    for file in installation.files:
        file.write_bytes(file.read_bytes()[:50])
    assert [installation.run(3), installation.run(3)] == [("6", True), ("6", False)]
