"""The first seeds of `python -m tests.stress.kills`, and other mishaps of a running job."""

import os
import resource
import shutil
import signal

import pytest

import relrl
from relrl.cli import training
from relrl.experiments.repeats import repeat
from relrl.experiments.runner import Runner
from tests.stress import kills
from tests.stress.caps import capped

FERRY = kills.SAMPLES / "ferry.pddl"


@pytest.mark.parametrize(("scene", "seed"), [*(("saving", seed) for seed in range(10)), ("experiment", 1)])
def test_a_kill_corrupts_nothing_and_loses_no_finished_run(scene, seed):
    kills.play(scene, seed)


def study(folder, episodes=3):
    return relrl.experiment(["random"], [FERRY], 2, episodes=episodes, output=folder, jobs=1)


def test_a_terminated_training_is_saved(tmp_path, monkeypatch):
    def train(*given, **named):
        real(*given, **named)
        signal.raise_signal(signal.SIGTERM)

    def job():
        with pytest.raises(KeyboardInterrupt):
            training.train([str(FERRY)], "ground", episodes=5, save=tmp_path / "saved")

    relrl.train(relrl.GroundAgent(), relrl.load(FERRY), 1)
    real = relrl.train
    monkeypatch.setattr(relrl, "train", train)
    assert capped(job).kind == "done"
    assert relrl.load_agent(tmp_path / "saved").last_run.done == 5


@pytest.mark.parametrize("room", [100, 2_000, 10_000])
def test_a_full_disk_is_an_error_that_costs_no_earlier_file(tmp_path, room):
    """In so much room there fit no runs, then no episodes, and then no curves."""

    def cramped(job):
        return capped(lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)) or job())

    (whole := tmp_path / "whole").mkdir()
    study(whole, 200)
    shutil.copy(FERRY, earlier := tmp_path / "earlier")
    agent = relrl.load_agent(kills.SAMPLES / "policy.agent")
    for verdict in (cramped(lambda: agent.save(earlier)), cramped(lambda: study(tmp_path / "cut", 200))):
        assert (verdict.kind, verdict.text[:12]) == ("refused", "cannot write")
    assert earlier.read_bytes() == FERRY.read_bytes()
    assert kills.contents(tmp_path / "cut").items() < kills.contents(whole).items()


def test_a_folder_serves_one_experiment_at_a_time(tmp_path):
    study(tmp_path / "warm-up")
    first = Runner(tmp_path, [], [])
    assert "another experiment is at work" in capped(lambda: study(tmp_path)).text
    del first
    assert capped(lambda: study(tmp_path)).kind == "done"


def test_a_worker_that_is_killed_gives_an_error():
    with pytest.raises(relrl.Error, match="a worker process died"):
        repeat(os._exit, [(1,), (1,)], jobs=2)
