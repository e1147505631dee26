import csv

import numpy as np
import pytest

import relrl
from relrl.experiments.first_order import reproduce


def test_the_files_hold_the_runs_of_every_configuration(tmp_path):
    written = reproduce(tmp_path / "new", runs=1, episodes=4, jobs=1)
    assert sorted(written) == sorted((tmp_path / "new").glob("*.*"))
    assert {x.name for x in written} == {"ablation.png", "ablation.csv", "transfer.png", "transfer.csv", "summary.csv"}
    ablation, transfer, summary = (
        list(csv.reader((tmp_path / "new" / f"{name}.csv").read_text().splitlines()))[1:]
        for name in ("ablation", "transfer", "summary")
    )
    assert (len(ablation), len(transfer), len(summary)) == (7 + 6 + 5 + 7, 4 * 6, 49)
    agent = relrl.FirstOrderAgent("goal", alpha=0.3, gamma=0.9, lam=0.95, xi=3, substitution="specific")
    returns = relrl.train(agent, relrl.load("recon-6"), 4).returns
    (row,) = (row[3:] for row in ablation if row[:3] == ["recon-6", "Goal", "0"])
    assert np.array(row, float).tolist() == returns.tolist()


def test_the_agents_own_settings_can_stand_in_for_the_papers(tmp_path):
    reproduce(tmp_path, defaults=True, runs=1, episodes=4, jobs=1)
    rows = csv.reader((tmp_path / "ablation.csv").read_text().splitlines())
    (row,) = (row[3:] for row in rows if row[:3] == ["advising-5", "Goal", "0"])
    returns = relrl.train(relrl.FirstOrderAgent(), relrl.load("advising-5"), 4).returns
    assert np.array(row, float).tolist() == returns.tolist()


def test_a_folder_that_cannot_be_written_is_refused_before_any_run(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(relrl.InputError, match="cannot write"):
        reproduce(tmp_path / "file")
