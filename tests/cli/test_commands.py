import json
import sys

import pytest

import relrl
from relrl.cli import main
from tests.inputs import COURIER


@pytest.fixture
def run(monkeypatch, capsys):
    def command(*words):
        monkeypatch.setattr(sys, "argv", ["relrl", *map(str, words)])
        with pytest.raises(SystemExit) as ending:
            main()
        return ending.value.code, *capsys.readouterr()

    return command


def test_a_misspelt_fluent_gives_its_place_and_a_suggestion(run, tmp_path):
    (path := tmp_path / "courier.pddl").write_text(COURIER.replace("(when (flooded", "(when (floded"))
    code, out, error = run("train", path)
    assert (code, out) == (2, "")
    assert error.startswith(f"{path}:9:25: ")
    assert "Did you mean 'flooded'?" in error
    assert "Traceback" not in error


def test_check_prints_the_sizes(run):
    code, out, _ = run("check", "recon-3", "--json")
    assert (code, json.loads(out)["fluents"], json.loads(out)["actions"]) == (0, 42, 27)


def test_query_takes_text_or_a_file(run, tmp_path):
    (path := tmp_path / "query.lp").write_text(program := "answer(To) :- vehicle_at(From), road(From, To).")
    assert {run("query", "tireworld-3", "-p", source)[1] for source in (program, path)} == {"la1a2\nla2a1\n"}


def test_train_does_what_python_does(run):
    _, out, _ = run("train", "tireworld-3", "--episodes", 40, "--test", "tireworld-6", "--seed", 2, "--json")
    history = relrl.train(agent := relrl.FirstOrderAgent(), relrl.load("tireworld-3"), 40, seed=2)
    scores = json.loads(out)["tests"]["tireworld-6"]
    assert json.loads(out)["returns"] == list(history.returns)
    assert scores["agent"]["mean"] == relrl.evaluate(agent, relrl.load("tireworld-6"), seed=2).mean
    assert scores["noop"]["mean"] == -40


def test_a_task_without_a_noop_is_evaluated_without_it(run, tmp_path):
    (path := tmp_path / "courier.pddl").write_text(COURIER)
    code, out, _ = run("evaluate", path)
    assert (code, "random" in out, "noop" in out) == (0, True, False)
