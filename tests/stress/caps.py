"""Runs a job in a forked child, so that a crash, a hang or runaway memory is a verdict and not the end of the run."""

import json
import os
import resource
import signal
import sys
import traceback
from dataclasses import dataclass

import relrl


@dataclass(frozen=True)
class Verdict:
    kind: str
    """`done`, `refused` with a `relrl.Error`, or `fault`."""
    text: str
    seconds: float
    megabytes: int

    def __str__(self):
        return f"{self.kind:7} {self.seconds:5.1f} s {self.megabytes:5} MB  {self.text}"


def capped(job, seconds=30, megabytes=2048):
    """The verdict on `job()`. The seconds are CPU time, and a job that only waits gets ten times as many."""
    reading, writing = os.pipe()
    sys.stdout.flush()
    if (child := os.fork()) == 0:
        try:
            _limit(seconds, megabytes)
            with os.fdopen(writing, "w") as pipe:
                json.dump(_attempt(job), pipe)
        finally:
            os._exit(0)
    os.close(writing)
    with os.fdopen(reading) as pipe:
        report = pipe.readline()
    _, status, usage = os.wait4(child, 0)
    peak = usage.ru_maxrss // 1024
    if os.WIFSIGNALED(status):
        kind, text = "fault", signal.strsignal(os.WTERMSIG(status))
    elif peak > megabytes:
        kind, text = "fault", f"over {megabytes} MB"
    else:
        kind, text = json.loads(report)
    return Verdict(kind, text, usage.ru_utime + usage.ru_stime, peak)


def _limit(seconds, megabytes):
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    resource.setrlimit(resource.RLIMIT_CPU, (seconds, seconds + 1))
    # This counts pages that are reserved and never touched, so it is only a backstop for the check of the peak.
    resource.setrlimit(resource.RLIMIT_DATA, (3 * megabytes << 20, resource.RLIM_INFINITY))
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    signal.alarm(10 * seconds)


def _attempt(job):
    try:
        return "done", str(job() or "")
    except relrl.Error as error:
        return "refused", error.message
    except BaseException:
        return "fault", traceback.format_exc()
