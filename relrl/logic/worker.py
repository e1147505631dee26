"""Runs clingo in a reusable child process, under limits: clingo itself cannot be stopped while it grounds."""

from __future__ import annotations

import atexit
import json
import os
import signal
import subprocess
import sys
import threading
import time

from relrl import limits
from relrl.errors import InputError
from relrl.logic.solver import Reply, Request, solve

_WATCH_INTERVAL = 0.02
_lock = threading.Lock()
_children: dict[int, subprocess.Popen[str]] = {}
"""By the process that started each, since a fork must not talk to its parent's child."""


def solve_within_limits(request: Request, subject: str) -> Reply:
    caps = {limit.name: limit for limit in (limits.ASP_SECONDS, limits.ASP_MEGABYTES)}
    line = json.dumps([request, *(limit.value for limit in caps.values())])
    with _lock:
        child = _child()
        assert child.stdin
        assert child.stdout
        reply = None
        try:
            print(line, file=child.stdin, flush=True)
            reply = json.loads(child.stdout.readline() or "null")
        finally:
            if not isinstance(reply, list):
                _stop()
    if reply is None:
        raise InputError(f"{subject} made clingo crash. Terms that nest very deeply can do that.")
    if isinstance(reply, str):
        raise caps[reply].error(subject)
    return Reply(*reply)


def _child() -> subprocess.Popen[str]:
    child = _children.get(os.getpid())
    if child is None or child.poll() is not None:
        child = _children[os.getpid()] = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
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


def _serve() -> None:
    import psutil

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    process, parent = psutil.Process(), os.getppid()

    def watch(done: threading.Event, deadline: float, megabytes: int) -> None:
        while not done.wait(_WATCH_INTERVAL):
            late = time.process_time() > deadline
            if late or process.memory_info().rss > megabytes * 1e6 or os.getppid() != parent:
                try:
                    print(json.dumps((limits.ASP_SECONDS if late else limits.ASP_MEGABYTES).name), flush=True)
                finally:
                    os._exit(1)

    for line in sys.stdin:
        request, seconds, megabytes = json.loads(line)
        done = threading.Event()
        watchdog = threading.Thread(target=watch, args=(done, time.process_time() + seconds, megabytes), daemon=True)
        watchdog.start()
        reply = solve(Request(*request))
        done.set()
        watchdog.join()
        print(json.dumps(reply), flush=True)


if __name__ == "__main__":
    _serve()
