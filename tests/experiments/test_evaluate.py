import pytest

import relrl
from relrl.experiments import playing
from tests.inputs import COURIER, buttons, declare, rddl


def test_random_play_has_its_hand_worked_goal_rate():
    result = relrl.evaluate("random", relrl.loads(COURIER), 20_000)
    assert result.goal_rate == pytest.approx((7 / 9) ** 2, abs=0.012)
    assert result.mean == pytest.approx(10 * (7 / 9) ** 2 - 2 / 0.7, abs=4 * result.sem)
    assert result.truncated == 0


def test_a_function_of_the_state_is_a_policy():
    task = rddl(declare("state-fluent", "int", "0", "n") + buttons("go"), "n' = n + go;", "n")
    result = relrl.evaluate(lambda state: "go" if state["n"] < 2 else "noop", task, 3)
    assert (list(result.returns), list(result.steps), result.truncated) == ([7] * 3, [5] * 3, 3)


def test_a_function_that_breaks_a_precondition_is_told_which():
    with pytest.raises(relrl.PreconditionError, match=r"it needs at\(Bude\)"):
        relrl.evaluate(lambda _: "Drive(Bude, Cork)", relrl.loads(COURIER))


def test_a_seed_gives_one_result_however_the_run_is_sliced(monkeypatch):
    task = relrl.load("recon-3")
    whole = list(relrl.evaluate("random", task, 30, seed=5).returns)
    monkeypatch.setattr(playing, "_SLICE_SECONDS", 0)
    assert list(relrl.evaluate("random", task, 30, seed=5).returns) == whole
    assert list(relrl.evaluate("random", task, 30, seed=6).returns) != whole


@pytest.mark.parametrize(
    ("policy", "options", "message"),
    [
        ("randon", {}, "Did you mean 'random'"),
        (relrl.FirstOrderAgent, {}, "a policy is"),
        ("random", {"episodes": 0}, "episodes must be"),
        ("random", {"seed": -1}, "seed must be"),
        ("random", {"horizon": 2.5}, "horizon must be"),
    ],
)
def test_bad_arguments_are_explained(policy, options, message):
    with pytest.raises(relrl.InputError, match=message):
        relrl.evaluate(policy, relrl.loads(COURIER), **options)


def test_the_progress_bar_keeps_out_of_pipes_and_shows_on_a_terminal(capsys, monkeypatch):
    task = relrl.loads(COURIER)
    relrl.evaluate("random", task)
    assert "evaluating" not in capsys.readouterr().err
    monkeypatch.setattr("sys.stderr.isatty", lambda: True)
    monkeypatch.setenv("TERM", "xterm")
    relrl.evaluate("random", task)
    assert "evaluating on round" in capsys.readouterr().err
