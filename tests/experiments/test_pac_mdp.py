import csv

import pytest

import relrl
from relrl.experiments import pac_mdp


def rows(path):
    return list(csv.DictReader(path.read_text(encoding="utf-8").splitlines()))


@pytest.mark.parametrize(("distance", "value"), [("Manhattan", -48 / 0.8), ("Line", -24 * 2**0.5 / 0.8)])
def test_a_potential_is_the_distance_over_rho(distance, value):
    assert pac_mdp.potential(distance, 0.8)(relrl.load("maze-25-open").initial_state) == pytest.approx(value)


def test_the_reproduction_tunes_each_bonus_and_writes_every_figure(tmp_path, monkeypatch):
    monkeypatch.setattr(pac_mdp, "_EPISODES", {"maze-25-open": 2})
    monkeypatch.setattr(pac_mdp, "_BETAS", {"MBIE-EB": {5: (0.1, 0.4)}})
    written = pac_mdp.reproduce(tmp_path, runs=2, jobs=1)
    assert sorted(written) == sorted(tmp_path.glob("*.*"))
    assert all((tmp_path / f"figure-{n}.png").read_bytes().startswith(b"\x89PNG") for n in range(2, 8))
    summary = {row["method"]: row for row in rows(tmp_path / "summary.csv")}
    tried = {
        row["beta"]: float(row["regret"]) for row in rows(tmp_path / "tuning.csv") if row["method"] == "MBIE-EB-AO"
    }
    assert tried[summary["MBIE-EB-AO"]["beta"]] == min(tried.values())
    task = relrl.load("maze-25-open")
    scores = [relrl.train(relrl.RmaxAgent(None, hidden=["wall"]), task, 2, seed=n).returns.sum() for n in range(2)]
    assert float(summary["Rmax"]["regret"]) == pytest.approx(2 * -58.7695 - sum(scores) / 2, abs=0.01)
