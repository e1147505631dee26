import csv
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest

import relrl
from relrl.experiments import comparisons
from relrl.experiments.fingerprints import fingerprint
from tests.inputs import COURIER
from tests.learners import Tabular


class Dice:
    """No subclass of anything, with chance of its own."""

    def __init__(self, seed):
        self.chance = np.random.default_rng(seed)

    def act(self, task, state):
        return task.random_action(state, self.chance)

    def observe(self, task, state, action, reward, next_state):
        pass


AGENTS = {"lifted": {"kind": "first-order", "lam": 0.5}, "table": Tabular(), "dice": Dice, "random": "random"}


def study(**options):
    defaults = {"agents": AGENTS, "tasks": ["recon-3"], "seeds": 2, "episodes": 6, "test_episodes": 3, "jobs": 1}
    return relrl.experiment(**defaults | options)


def tables(folder):
    return {path.name: path.read_text() for path in folder.glob("*.csv")}


@pytest.fixture(scope="module")
def serial(tmp_path_factory):
    study(output=(folder := tmp_path_factory.mktemp("serial")))
    return tables(folder)


@pytest.fixture
def trainings(monkeypatch):
    """The seeds of the runs that really train."""
    seeds, train = [], comparisons.train
    monkeypatch.setattr(comparisons, "train", lambda *x, **named: seeds.append(named["seed"]) or train(*x, **named))
    return seeds


def test_a_run_is_what_train_and_evaluate_give():
    trial = study(agents=["first-order"], seeds=[7], tests=["recon-6"])[0]
    history = relrl.train(agent := relrl.FirstOrderAgent(), relrl.load("recon-3", seed=7), 6, seed=7)
    score = relrl.evaluate(agent, relrl.load("recon-6", seed=7), 3, seed=7)
    assert (list(trial.history.returns), trial.tests["recon-6"].mean) == (list(history.returns), score.mean)


def test_the_tables_are_tidy(serial):
    runs, episodes = (list(csv.DictReader(serial[name].splitlines())) for name in ("runs.csv", "episodes.csv"))
    assert (len(runs), len(episodes)) == (8, 48)
    assert (runs[1]["seed"], runs[1]["numpy"], '"lam": 0.5' in runs[1]["settings"]) == ("1", np.__version__, True)
    assert float(runs[1]["mean_return"]) == pytest.approx(np.mean([float(x["return"]) for x in episodes[6:12]]))
    assert AGENTS["table"].table == {}


def test_workers_change_nothing(serial, tmp_path):
    study(output=tmp_path, jobs=2)
    assert tables(tmp_path) == serial


def test_a_cluster_changes_nothing(serial, tmp_path):
    distributed = pytest.importorskip("distributed")
    with distributed.LocalCluster(n_workers=1, threads_per_worker=2, host="127.0.0.1", dashboard_address=None) as local:
        study(output=tmp_path, cluster=local.scheduler_address)
    assert tables(tmp_path) == serial


def test_a_cluster_needs_its_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(relrl.InputError, match=r"relrl\[cluster\]"):
        study(cluster="no address")


def test_a_second_call_does_only_what_is_missing(serial, tmp_path, trainings):
    study(output=tmp_path, seeds=1)
    assert trainings == [0, 0, 0]
    study(output=tmp_path)
    assert (trainings[3:], tables(tmp_path)) == ([1, 1, 1], serial)
    for file in (tmp_path / "runs").glob("*.run"):
        file.write_bytes(file.read_bytes()[:50])
    study(output=tmp_path)
    assert (len(trainings), tables(tmp_path)) == (12, serial)


def test_a_folder_of_the_first_release_needs_no_run_again(tmp_path, monkeypatch):
    """The runs' digests cover the model's fields and new agents' snapshots, which must keep their forms.

    Never write the sample anew. Its digests are the release's, and its returns are those of random play.
    """
    shutil.copytree(Path(__file__).parent / "folder-1", tmp_path, dirs_exist_ok=True)
    before = tables(tmp_path)
    monkeypatch.setattr(comparisons, "train", None)
    agents = ["first-order", "ground", "mixed", "rmax", "mbie", "beb", "go", "lifted-rmax", "policy"]
    tasks = [Path(__file__).parents[1] / "agents" / "format-1" / "ferry.pddl", "tireworld-3"]
    with pytest.warns(UserWarning, match="made by relrl 0.1.0"):
        study(agents=agents, tasks=tasks, seeds=1, episodes=3, output=tmp_path)
    assert tables(tmp_path)["tests.csv"] == before["tests.csv"]


def test_other_results_are_not_overwritten_unasked(tmp_path, trainings):
    study(output=tmp_path, agents=[Tabular(0.1)])
    before = tables(tmp_path)
    for change in ({"agents": [Tabular(0.2)]}, {"seeds": 1}, {"episodes": 7}):
        with pytest.raises(relrl.InputError, match="holds other results"):
            study(output=tmp_path, **{"agents": [Tabular(0.1)]} | change)
    assert (tables(tmp_path), len(trainings)) == (before, 2)
    study(output=tmp_path, agents=[Tabular(0.2)], overwrite=True)
    assert "0.2" in tables(tmp_path)["runs.csv"]


def test_a_users_own_table_is_not_overwritten(tmp_path):
    (tmp_path / "runs.csv").write_text("mine")
    for _ in range(2):
        with pytest.raises(relrl.InputError, match="holds other results"):
            study(output=tmp_path)


def test_a_trained_agent_is_the_start_of_each_run(tmp_path):
    relrl.train(agent := relrl.FirstOrderAgent(), task := relrl.load("tireworld-3"), 30)
    agent.save(tmp_path / "a")
    trials = study(agents={"live": agent, "file": {"saved": tmp_path / "a"}}, tasks=[task])
    expected = list(relrl.train(agent, task, 6, seed=1).returns)
    assert [list(trials[n].history.returns) for n in (1, 3)] == [expected, expected]


def test_an_agent_that_cannot_transfer_is_left_out_of_the_test():
    with pytest.warns(UserWarning, match="'ground' was not tested on 'recon-6'"):
        trials = study(agents=["ground", "noop"], tests=["recon-6"], seeds=1)
    assert [list(trial.tests) for trial in trials] == [[], ["recon-6"]]


def test_labels_stay_text(tmp_path):
    trials = study(agents={"=<b>1": "random"}, tasks=[relrl.loads(COURIER)], output=tmp_path)
    assert tables(tmp_path)["tests.csv"].splitlines()[1].startswith("'=<b>1,round,0,")
    assert "=&lt;b&gt;1" in trials._repr_html_()


def test_a_fingerprint_follows_meaning_and_not_layout():
    def scaled(factor):
        return lambda state: factor

    assert fingerprint(relrl.loads(COURIER)) == fingerprint(relrl.loads("; a comment\n" + COURIER))
    assert fingerprint(relrl.loads(COURIER)) != fingerprint(relrl.loads(COURIER.replace("0.7", "0.6")))
    assert fingerprint(scaled(1)) == fingerprint(scaled(1)) != fingerprint(scaled(2))
    assert fingerprint(Dice(1)) == fingerprint(Dice(1)) != fingerprint(Dice(2))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"agents": []}, "not empty"),
        ({"agents": [Tabular(0.1), Tabular(0.2)]}, "the same name"),
        ({"seeds": [1, 1]}, "without repeats"),
        ({"tests": ["tireworld-3"]}, "no task trains on"),
        ({"epsilon": {"tabel": 1}}, "Did you mean 'table'"),
        ({"episodes": 0}, "episodes must be"),
        ({"seconds": 10**400}, "seconds must be"),
        ({"seeds": 10**12}, "RELRL_MAX_RUNS"),
    ],
)
def test_bad_plans_are_refused_before_any_run(options, message, trainings):
    with pytest.raises(relrl.Error, match=message):
        study(**options)
    assert trainings == []
