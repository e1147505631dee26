import os
import shutil
import subprocess
import sys
from pathlib import Path

import relrl


def test_a_warm_start_does_not_prepare_the_compiler():
    code = "import sys, relrl; relrl.Env('recon-3').reset(); print('numba.np.linalg' in sys.modules)"
    runs = [subprocess.run([sys.executable, "-c", code], capture_output=True, text=True) for _ in range(2)]
    assert (runs[1].stdout, runs[1].stderr) == ("False\n", "")


def test_editing_a_callee_in_another_file_is_never_answered_from_the_cache(tmp_path):
    package = shutil.copytree(
        Path(relrl.__file__).parent, tmp_path / "relrl", ignore=shutil.ignore_patterns("__pycache__")
    )
    source = "from relrl.simulation.jit import entry, kernel\n{}\n\n@{}\ndef {}():\n    return {}\n"
    imports = "from relrl import arguments, callee"
    (package / "caller.py").write_text(source.format(imports, "entry", "outer", "callee.inner()"))

    def run(answer):
        (package / "callee.py").write_text(source.format("", "kernel", "inner", answer))
        command = [sys.executable, "-B", "-c", "from relrl.caller import outer; print(outer())"]
        done = subprocess.run(
            command, cwd=tmp_path, env={**os.environ, "PYTHONPATH": "."}, capture_output=True, text=True
        )
        return done.stdout, "compiling" in done.stderr

    assert [run(1), run(1), run(2)] == [("1\n", True), ("1\n", False), ("2\n", True)]
