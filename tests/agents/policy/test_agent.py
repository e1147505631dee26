import copy
import signal
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import relrl
from relrl.agents.policy.practice import Practice
from relrl.agents.policy.team import Team
from tests.inputs import archived, buttons, declare, flags, rddl, rddl_text


def corridor(length, goal):
    """Cells in a row, with actions that have no arguments. Each step on the goal pays 1."""
    cells = [f"c{n}" for n in range(length)]
    return rddl(
        declare("non-fluent", "bool", "false", "NEXT(thing, thing)", "GOAL(thing)")
        + flags("at(thing)")
        + buttons("east", "west"),
        """at'(?x) = if (east) then exists_{?y : thing} [NEXT(?y, ?x) ^ at(?y)]
            else if (west) then exists_{?y : thing} [NEXT(?x, ?y) ^ at(?y)] else at(?x);""",
        reward="sum_{?x : thing} [at(?x) ^ GOAL(?x)]",
        facts="".join(f"NEXT(c{n}, c{n + 1});" for n in range(length - 1)) + f"GOAL(c{goal});",
        start=f"at(c{length // 2});",
        objects=", ".join(cells),
        horizon=20,
    )


def ferry(towns):
    """The ford is the short way, and half of those who take it are lost."""
    roads = " ".join(f"(road t{n} b{n}) (road b{n} t{n + 1}) (ford t{n} t{n + 1})" for n in range(towns))
    return relrl.loads(f"""(define (domain ferry) (:requirements :probabilistic-effects)
      (:predicates (at ?x) (road ?x ?y) (ford ?x ?y))
      (:action drive :parameters (?x ?y) :precondition (and (at ?x) (road ?x ?y)) :effect (and (not (at ?x)) (at ?y)))
      (:action wade :parameters (?x ?y) :precondition (and (at ?x) (ford ?x ?y))
        :effect (and (not (at ?x)) (probabilistic 0.5 (at ?y)))))
    (define (problem p) (:domain ferry) (:objects {" ".join(f"t{n} b{n}" for n in range(towns + 1))})
      (:init (at t0) {roads}) (:goal (at t{towns})))""")


@pytest.fixture(scope="module")
def small():
    return [corridor(5, 0), corridor(6, 5)]


@pytest.fixture(scope="module")
def trained(small):
    relrl.train(agent := relrl.PolicyAgent(), small, episodes=10_000, seed=0)
    return agent


@pytest.mark.parametrize(("goal", "best"), [(2, 20 - 10), (20, 20 - 8)])
def test_it_walks_straight_to_a_goal_further_than_any_that_it_has_seen(trained, goal, best):
    assert relrl.evaluate(trained, corridor(25, goal), episodes=3).mean == best


def test_act_is_the_best_of_the_preferences_and_plays_as_the_kernel_does(trained):
    task = corridor(9, 7)
    values = trained.q_values(task, task.initial_state)
    assert trained.act(task, task.initial_state) == max(values, key=values.get) == task.action("east")
    assert relrl.evaluate(lambda state: trained.act(task, state), task, 1).mean == relrl.evaluate(trained, task, 1).mean


def test_explain_names_the_goal_among_the_reasons(trained):
    reasons = trained.explain(corridor(25, 2), top=5)
    assert str(reasons).startswith("west, because of:")
    assert any("GOAL" in name for name, _ in reasons.concepts)


def test_it_learns_to_reach_a_ppddl_goal_safely():
    relrl.train(agent := relrl.PolicyAgent(), [ferry(1), ferry(2)], episodes=10_000, seed=0)
    assert relrl.evaluate(agent, ferry(12), episodes=20).goal_rate == 1


def test_it_learns_to_set_many_fluents_at_once():
    def lamps(count):
        return rddl(
            declare("non-fluent", "bool", "false", "WANTED(thing)") + flags("on(thing)") + buttons("light(thing)"),
            "on'(?x) = light(?x);",
            reward="sum_{?x : thing} [on(?x) * (2 * WANTED(?x) - 1)]",
            facts="".join(f"WANTED(t{n});" for n in range(0, count, 2)),
            objects=", ".join(f"t{n}" for n in range(count)),
            most=count,
            horizon=3,
        )

    relrl.train(agent := relrl.PolicyAgent(), [lamps(3), lamps(12)], episodes=10_000, seed=0)
    assert relrl.evaluate(agent, lamps(40), episodes=2).mean == 2 * 20


def test_one_seed_gives_one_result_on_any_number_of_cores(small, monkeypatch):
    results = []
    for cores in ("1", "2"):
        monkeypatch.setenv("LOKY_MAX_CPU_COUNT", cores)
        results.append(relrl.train(relrl.PolicyAgent(), small, episodes=1_003, seed=4).returns)
    assert len(results[0]) == 1_003
    assert np.array_equal(*results)
    assert not np.array_equal(results[0], relrl.train(relrl.PolicyAgent(), small, episodes=1_003, seed=5).returns)


def test_an_interrupted_run_goes_on_from_its_file_as_if_it_had_not_stopped(small, tmp_path, monkeypatch):
    whole = relrl.train(straight := relrl.PolicyAgent(), small, episodes=3_000, seed=1)
    practise = Team.practise

    def interrupted(team, practice, random, progress, most):
        if progress > 0.5:
            signal.raise_signal(signal.SIGINT)
        return practise(team, practice, random, progress, most)

    with monkeypatch.context() as patch:
        patch.setattr(Team, "practise", interrupted)
        with pytest.raises(KeyboardInterrupt):
            relrl.train(stopped := relrl.PolicyAgent(), small, episodes=3_000, seed=1)
    stopped.save(tmp_path / "half.agent")
    resumed = relrl.load_agent(tmp_path / "half.agent")
    assert np.array_equal(relrl.train(resumed, small, resume=True).returns, whole.returns)
    assert resumed.q_values(small[0], small[0].initial_state) == straight.q_values(small[0], small[0].initial_state)


def test_ctrl_c_does_not_wait_for_the_last_choice_which_resuming_makes(small, tmp_path, monkeypatch):
    chosen = []
    monkeypatch.setattr(Team, "choose", lambda *_: (signal.raise_signal(signal.SIGINT), chosen.append("too late")))
    with pytest.raises(KeyboardInterrupt):
        relrl.train(stopped := relrl.PolicyAgent(), small, episodes=100, horizon=7)
    stopped.save(tmp_path / "late.agent")
    monkeypatch.setattr(Team, "choose", lambda team, practice: chosen.append(practice.times - 1))
    resumed = relrl.load_agent(tmp_path / "late.agent")
    for _ in range(2):
        assert len(relrl.train(resumed, small, resume=True).returns) == 100
    assert chosen == [7]


def test_a_budget_of_one_batch_is_not_followed_by_trials(small, monkeypatch):
    monkeypatch.setattr(Practice, "trial", lambda *_: pytest.fail("a trial was played"))
    assert len(relrl.train(relrl.PolicyAgent(), small, episodes=1).returns) == 1


def test_a_new_run_starts_from_what_was_learnt(trained):
    relrl.train(further := copy.deepcopy(trained), corridor(7, 1), episodes=100, seed=3)
    assert relrl.evaluate(further, corridor(9, 7), episodes=1).mean == 20 - 3


def test_it_refuses_what_it_cannot_play(trained):
    other = relrl.load("tireworld-3")
    with pytest.raises(relrl.InputError, match="another domain"):
        relrl.evaluate(trained, other)
    with pytest.raises(relrl.InputError, match="another domain"):
        relrl.train(relrl.PolicyAgent(), [other, corridor(5, 0)], episodes=10)
    with pytest.raises(relrl.PreconditionError, match="Train it first"):
        relrl.evaluate(relrl.PolicyAgent(), other)
    with pytest.raises(relrl.InputError, match="partially observable"):
        relrl.train(relrl.PolicyAgent(), archived("competitions/IPPC2011/SysAdmin/POMDP/instance1"), episodes=10)


def test_it_sees_objects_of_a_subtype_that_training_left_empty():
    def shed(objects):
        return relrl.loads(f"""(define (domain shed) (:types van bike - vehicle)
          (:predicates (roomy ?v - van) (fit ?v - vehicle)) (:action mend :parameters (?v - vehicle) :effect (fit ?v)))
        (define (problem p) (:domain shed) (:objects {objects}) (:init (fit a)) (:goal (and (fit a) (fit b))))""")

    relrl.train(agent := relrl.PolicyAgent(), shed("a b - van"), episodes=1)
    assert list(agent.concepts) == ["()", "(vehicle)"]
    assert relrl.evaluate(agent, shed("a b - bike"), 1, horizon=1).steps[0] == 1


def test_it_refuses_a_version_of_the_domain_that_it_would_misread():
    def painting(kind="non-fluent", cpf="", shades="@dark"):
        fluents = declare("state-fluent", "shade", "@light", "tone") + declare(kind, "bool", "false", "wet")
        text = rddl_text(fluents + buttons("paint"), f"tone' = if (paint ^ ~wet) then @mid else tone; {cpf}")
        return relrl.loads(text.replace("@dark", shades))

    relrl.train(agent := relrl.PolicyAgent(), painting(), episodes=1)
    with pytest.raises(relrl.InputError, match="'tone' had no value @black"):
        agent.explain(painting(shades="@dark, @black"))
    with pytest.raises(relrl.InputError, match="'wet' can change here"):
        agent.explain(painting("state-fluent", "wet' = paint;"))


def test_threads_may_share_it(trained):
    task = corridor(200, 100)
    states = [task.initial_state.replace({"at(c100)": False, f"at(c{n})": True}) for n in range(90, 110)] * 20
    with ThreadPoolExecutor(4) as threads:
        found = list(threads.map(lambda state: trained.q_values(task, state), states))
    assert found == [trained.q_values(task, state) for state in states]


def test_a_saved_concept_that_means_nothing_is_reported_as_damage(trained, small):
    snapshot = trained.snapshot()
    snapshot["concepts"]["sorts"][0]["concepts"][0] = "nonsense"
    with pytest.raises(relrl.InputError, match="damaged"):
        relrl.PolicyAgent.restored(snapshot).explain(small[0])


def test_rewards_that_would_wreck_the_weights_are_refused():
    task = rddl(flags("on") + buttons("go"), "on' = go;", reward="on * pow[10.0, 200]")
    with pytest.raises(relrl.InputError, match="too large"):
        relrl.train(relrl.PolicyAgent(), task, episodes=100)


def test_it_has_no_action_once_the_episode_has_ended():
    relrl.train(agent := relrl.PolicyAgent(), task := ferry(1), episodes=16)
    with pytest.raises(relrl.PreconditionError, match="the episode has ended"):
        agent.act(task, task.initial_state.replace({"at(t0)": False, "at(t1)": True}))


def test_a_task_with_too_much_to_forecast_is_refused(monkeypatch):
    monkeypatch.setenv("RELRL_MAX_CONCEPT_EDGES", "10")
    with pytest.raises(relrl.LimitError, match="Forecasting"):
        relrl.train(relrl.PolicyAgent(), relrl.load("tireworld-3"), 1)
