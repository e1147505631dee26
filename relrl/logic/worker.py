"""Runs clingo in a reusable child process, under limits: clingo itself cannot be stopped while it grounds."""

from __future__ import annotations

import atexit
import json
import os
import subprocess
import sys
import threading
from contextlib import suppress

from relrl import limits
from relrl.errors import InputError
from relrl.logic import solver
from relrl.logic.solver import Reply, Request

_CAPS = {solver.OUT_OF_TIME: limits.ASP_SECONDS, solver.OUT_OF_MEMORY: limits.ASP_MEGABYTES}
_lock = threading.Lock()
_children: dict[int, subprocess.Popen[str]] = {}
"""By the process that started each, since a fork must not talk to its parent's child."""


def solve_within_limits(request: Request, subject: str) -> Reply:
    question, answer = json.dumps([request, *(limit.value for limit in _CAPS.values())]), ""
    with _lock:
        child = _child()
        assert child.stdin
        assert child.stdout
        try:
            with suppress(BrokenPipeError):
                print(question, file=child.stdin, flush=True)
                answer = child.stdout.readline()
        finally:
            if not answer.endswith("\n"):
                _stop()
    if answer.endswith("\n"):
        return Reply(*json.loads(answer))
    if child.returncode in _CAPS:
        raise _CAPS[child.returncode].error(subject)
    raise InputError(f"{subject} made clingo crash. Terms that nest very deeply can do that.")


def _child() -> subprocess.Popen[str]:
    child = _children.get(os.getpid())
    if child is None or child.poll() is not None:
        child = _children[os.getpid()] = subprocess.Popen(
            [sys.executable, "-P", solver.__file__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            text=True,
            env={**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)},
        )
    return child


@atexit.register
def _stop() -> None:
    if child := _children.pop(os.getpid(), None):
        child.kill()
        child.communicate()
