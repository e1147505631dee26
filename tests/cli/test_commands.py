import csv
import json
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import relrl
from relrl.cli import app, main
from relrl.experiments import playing
from tests import learners
from tests.inputs import COURIER, COURIER_DOMAIN, COURIER_PROBLEM, buttons, flags, rddl_text


@pytest.fixture
def run(monkeypatch, capsys, tmp_path):
    """Runs a command in a folder that holds courier.pddl."""
    monkeypatch.chdir(tmp_path)
    Path("courier.pddl").write_text(COURIER)

    def command(*words):
        monkeypatch.setattr(sys, "argv", ["relrl", *map(str, words)])
        with pytest.raises(SystemExit) as ending:
            main()
        return ending.value.code, *capsys.readouterr()

    return command


@pytest.fixture
def answer(run):
    def parsed(*words):
        code, out, error = run(*words, "--json")
        assert code == 0, error
        return json.loads(out)

    return parsed


@pytest.mark.parametrize("name", [command.callback.__name__ for command in app.registered_commands])
def test_help_has_examples_and_json(run, name):
    _, out, _ = run(name, "--help")
    assert f"Examples:\n    relrl {name}" in out
    assert "--json" in out


def test_help_imports_nothing_slow():
    script = "import sys, relrl.cli; print({'matplotlib', 'numba', 'lark', 'clingo', 'rich'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"


def test_a_misspelt_fluent_gives_its_place_and_a_suggestion(run):
    Path("courier.pddl").write_text(COURIER.replace("(when (flooded", "(when (floded"))
    code, out, error = run("train", "courier.pddl")
    assert (code, out) == (2, "")
    assert error.startswith("courier.pddl:9:25: ")
    assert "Did you mean 'flooded'?" in error
    code, out, _ = run("check", "courier.pddl", "--json")
    assert (code, [(x["line"], x["column"]) for x in json.loads(out)["errors"]]) == (2, [(9, 25)])


def test_check_prints_sizes_contexts_and_warnings(run, answer):
    found = answer("check", "recon-3")
    assert (found["fluents"], found["actions"], len(found["contexts"]), found["warnings"]) == (42, 27, 2, [])
    Path("courier.pddl").write_text(COURIER.replace("(road Bude Cork)", ""))
    code, out, _ = run("check", "courier.pddl")
    assert (code, "warning: courier.pddl:14:10: the goal cannot be reached." in out) == (0, True)


def test_tasks_lists_what_loads(answer):
    found = answer("tasks")
    assert [task["name"] for task in found["bundled"]] == list(relrl.bundled.TASKS)
    assert "10" in found["rddlrepository"]["SysAdmin_MDP_ippc2011"]


def test_query_takes_text_or_a_file_and_a_state(run, answer):
    Path("query.lp").write_text(program := "answer(To) :- at(From), road(From, To).")
    assert {run("query", "courier.pddl", "-p", source)[1] for source in (program, "query.lp")} == {"Bude\n"}
    moved = ["--state", "at(Ayr)=false", "--state", "at(Bude)"]
    assert answer("query", "courier.pddl", "-p", program, *moved) == [["Cork"]]


def test_determinize_writes_pddl_that_loads_and_keeps_earlier_files(run, answer):
    assert run("determinize", "courier.pddl", "--output", "out")[0] == 0
    assert answer("solve", "out/domain.pddl", "out/problem.pddl", "--objective", "goal")["value"] == 1
    assert run("determinize", "courier.pddl", "--output", "out")[0] == 2
    assert answer("determinize", "tireworld-3")["pddl"] is None


def test_solve_gives_the_hand_worked_goal_probability(answer):
    found = answer("solve", "courier.pddl", "--objective", "goal")
    assert (found["value"], found["action"]) == (pytest.approx((7 / 9) ** 2), "Drive(Ayr, Bude)")


def test_simulate_follows_given_actions(answer):
    (step,) = answer("simulate", "tireworld-3", "--action", "move-car(la1a1, la2a1)")["steps"]
    assert {"vehicle-at(la1a1)": False, "vehicle-at(la2a1)": True}.items() <= step["changes"].items()


def test_train_does_what_python_does(answer):
    found = answer("train", "tireworld-3", "--episodes", 40, "--test", "tireworld-6", "--seed", 2, "--set", "lam=0.5")
    history = relrl.train(agent := relrl.FirstOrderAgent(lam=0.5), relrl.load("tireworld-3"), 40, seed=2)
    scores = found["tests"]["tireworld-6"]
    assert found["returns"] == list(history.returns)
    assert scores["agent"]["mean"] == relrl.evaluate(agent, relrl.load("tireworld-6"), seed=2).mean
    assert scores["noop"]["mean"] == -40


def test_train_takes_several_problems_and_tests_on_others(answer):
    Path("domain.pddl").write_text(COURIER_DOMAIN)
    for name in "abc":
        Path(f"{name}.pddl").write_text(COURIER_PROBLEM.replace("round", name))
    found = answer("train", "a.pddl", "domain.pddl", "b.pddl", "--test", "c.pddl", "--test", "a", "--episodes", 5)
    assert (found["task"], list(found["tests"])) == ("a, b", ["c.pddl", "a"])


def test_a_saved_agent_is_evaluated_and_explained(run, answer):
    trained = answer("train", "tireworld-3", "--episodes", 50, "--save", "my.agent", "--plot", "curve.svg")
    assert answer("evaluate", "my.agent", "tireworld-3") == trained["tests"][trained["task"]]
    found = answer("explain", "my.agent", "tireworld-3", "--top", 1, "--draw", "lattice.svg")
    assert found["text"] == str(relrl.load_agent("my.agent").explain(1))
    assert "move-car(la1a1, la2a1)" in found["q_values"]
    assert ("Episode" in Path("curve.svg").read_text(), "move-car" in Path("lattice.svg").read_text()) == (True, True)
    assert run("evaluate", "recon-3", "--agent", "my.agent")[0] == 2


@pytest.mark.parametrize(("save", "path"), [(["--save", "my.agent"], "my.agent"), ([], "interrupted-1.agent")])
def test_ctrl_c_saves_and_the_run_resumes(run, answer, monkeypatch, save, path):
    words = ["train", "recon-3", "--episodes", 30, "--seed", 4, "--agent", "ground", "--set", "lam=0.5"]
    play = playing._Seat.play

    def interrupting(seat, sheet, one_episode):
        play(seat, sheet, True)
        if sheet.done == 5:
            signal.raise_signal(signal.SIGINT)

    with monkeypatch.context() as patch:
        patch.setattr(playing._Seat, "play", interrupting)
        code, out, error = run(*words, *save)
    assert (code, out, "Stopped after 5 episodes" in error) == (130, "", True)
    assert answer(*words, "--save", path, "--resume")["returns"] == answer(*words)["returns"]
    assert answer("train", "recon-3", "--from", path, "--resume", "--episodes", 35)["seed"] == 4


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--save", "missing/my.agent"], "cannot write 'missing/my.agent'"),
        (["--save", "courier.pddl"], "exists already"),
        (["--save", "."], "it is a folder"),
        (["--plot", "curve.txt"], "ends in .png"),
        (["--agent", "rmx"], "Did you mean 'rmax'"),
        (["--set", "alpa=0.1"], "Did you mean 'alpha'"),
        (["--set", "alpha=high"], "alpha must be"),
        (["--test", "recon-3"], "one language"),
        (["--resume"], "needs the saved agent"),
        (["--from", "courier.pddl"], "is damaged"),
    ],
)
def test_train_refuses_before_it_trains(run, monkeypatch, words, message):
    monkeypatch.setattr(playing._Seat, "play", None)
    code, _, error = run("train", "courier.pddl", *words)
    assert (code, message in error) == (2, True), error
    assert Path("courier.pddl").read_text() == COURIER


def test_a_task_without_a_noop_is_evaluated_without_it(run):
    code, out, _ = run("evaluate", "courier.pddl")
    assert (code, "random" in out, "noop" in out) == (0, True, False)


def test_a_users_agent_needs_its_code(run, answer):
    code = ["--code", learners.__file__]
    answer("train", "courier.pddl", *code, "--agent", "Tabular", "--set", "alpha=0.5", "--episodes", 9, "--save", "a")
    assert answer("explain", "a", "courier.pddl", *code)["agent"] == "Tabular(alpha=0.5)"
    assert "--code" in run("evaluate", "a", "courier.pddl")[2]


def test_an_experiment_file_names_paths_from_its_own_folder(answer):
    Path("study").mkdir()
    Path("study/plan.toml").write_text(
        'tasks = ["../courier.pddl"]\nseeds = 2\nepisodes = 4\n'
        '[agents]\nrandom = {}\nmine = {kind = "Tabular", alpha = 1}'
    )
    found = answer("experiment", "study/plan.toml", "--code", learners.__file__, "--jobs", 1)
    assert {row["agent"] for row in found["summary"]} == {"random", "mine"}
    rows = csv.DictReader(Path("study/plan/runs.csv").read_text().splitlines())
    assert [row["settings"] for row in rows] == ["{}", "{}", '{"alpha": 1}', '{"alpha": 1}']


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("agents = [", "not TOML"),
        ('agents = ["rmax"]', "'tasks' is missing"),
        ("episode = 3", "Did you mean 'episodes'"),
        ("overwrite = true", "on the command line"),
        ('tasks = ["courier.pddl"]\nagents = ["os:getcwd"]', "unknown agent"),
        ('tasks = [3]\nagents = ["rmax"]', "a task is given as"),
        ('tasks = ["courier.pddl"]\nagents = [3]', "an agent is given by"),
    ],
)
def test_a_bad_experiment_file_is_explained(run, text, message):
    Path("plan.toml").write_text(text)
    code, _, error = run("experiment", "plan.toml")
    assert (code, message in error, Path("plan").exists()) == (2, True, False), error


def test_advice_names_options_rather_than_keywords(run):
    Path("two.pddl").write_text(COURIER + COURIER_PROBLEM.replace("round", "tour"))
    assert run("check", "two.pddl")[2].endswith("Choose one with --problem.\n")


def test_a_run_from_another_agent_resumes_from_its_own_file(answer):
    answer("train", "courier.pddl", "--episodes", 5, "--save", "first.agent")
    words = ["train", "courier.pddl", "--from", "first.agent", "--save", "second.agent", "--seed", 1]
    earlier = answer(*words, "--episodes", 7)["returns"]
    assert answer(*words, "--episodes", 9, "--resume")["returns"][:7] == earlier


def test_a_failed_test_does_not_cost_the_training(run):
    code, out, error = run("train", "recon-3", "--agent", "ground", "--episodes", 5, "--test", "recon-6", "--json")
    assert (code, len(json.loads(out)["returns"]), "do not transfer" in error) == (2, 5, True)


def test_reproduce_keeps_its_runs_and_its_results(run, answer, monkeypatch):
    words = ["reproduce", "first-order", "--runs", 1, "--jobs", 1]
    written = {path: Path(path).read_bytes() for path in answer(*words, "--episodes", 2)}
    assert "holds other results" in run(*words, "--episodes", 3)[2]
    Path("first-order/summary.csv").unlink()
    monkeypatch.setattr("relrl.experiments.first_order.evaluate", None)
    assert {path: Path(path).read_bytes() for path in answer(*words, "--episodes", 2)} == written


def test_other_agents_can_be_trained_and_tested_beside_the_one(answer):
    found = answer("train", "courier.pddl", "--episodes", 5, "--beside", "rmax", "--test-episodes", 400)
    (scores,) = found["tests"].values()
    assert list(scores) == ["agent", "rmax", "random", "noop"]
    assert scores["rmax"]["goal_rate"] == pytest.approx((7 / 9) ** 2, abs=0.08)


def test_a_policy_is_explained_where_joint_actions_are_too_many_to_rate(run, answer):
    for count in (2, 30):
        objects = ", ".join(f"t{n}" for n in range(count))
        parts = flags("on(thing)") + buttons("go(thing)"), "on'(?x) = go(?x);", "sum_{?x : thing} [go(?x)]"
        Path(f"{count}.rddl").write_text(rddl_text(*parts, objects=objects, most=count))
    _, out, _ = run("train", "2.rddl", "--agent", "policy", "--episodes", 1, "--save", "p.agent")
    assert out.startswith("Trained on small for 1 episode.\n")
    found = answer("explain", "p.agent", "30.rddl")
    assert found["q_values"] is None
    assert found["concepts"]["the expected reward"] > 0


def test_a_plot_never_replaces_the_saved_agent(run):
    code, _, error = run("train", "courier.pddl", "--save", "a.png", "--plot", "./a.png")
    assert (code, Path("a.png").exists()) == (2, False)
    assert "both name" in error


def test_a_refusal_to_replace_a_file_names_the_option(run):
    assert "or add --overwrite." in run("train", "courier.pddl", "--save", "courier.pddl")[2]
