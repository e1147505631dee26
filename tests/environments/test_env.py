import copy
import pickle
import subprocess
import sys

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import relrl
from tests.inputs import COURIER, archived, buttons, declare, flags, rddl

pytestmark = pytest.mark.filterwarnings("ignore:.*(Box|render modes)")


@pytest.mark.parametrize(
    "name",
    [
        "tireworld-3",
        "maze-25",
        "competitions/IPPC2011/SysAdmin/POMDP/instance1",
        "competitions/IPPC2018/Manufacturer/instance10",
        "competitions/IPPC2023/MarsRover/instance0",
        "arcade/Tetris/instance0",
    ],
)
def test_gymnasiums_checker_passes(name):
    env = relrl.Env(archived(name) if "/" in name else name)
    check_env(env)
    env.reset(seed=0)
    assert env.step(env.action_space.sample())[0] in env.observation_space


def test_observations_and_masks_follow_the_state():
    env = relrl.Env("recon-3")
    observation, info = env.reset(seed=3)
    for step in range(40):
        assert list(observation) == [env.state[atom] for atom in env.task.fluents]
        assert [env.actions[n] for n in np.flatnonzero(info["action_mask"])] == env.task.applicable(env.state)
        before, action = env.state, env.action_space.sample()
        observation, reward, terminated, truncated, info = env.step(action)
        assert (reward, env.state) in [x[1:] for x in env.task.successors(before, env.actions[action])]
        assert (terminated, truncated) == (False, step == 39)


def test_enums_and_numbers_are_observed_and_set_by_their_places():
    pvariables = declare("state-fluent", "shade", "@mid", "s") + declare("state-fluent", "real", "0", "x")
    pvariables += declare("action-fluent", "shade", "@mid", "tint") + declare("action-fluent", "real", "0", "push")
    env = relrl.Env(rddl(pvariables, "s' = tint; x' = x + push;", most=2))
    assert list(env.reset()[0]) == [1, 0]
    assert list(env.step(np.array([1.8, 0.5]))[0]) == [2, 0.5]
    assert list(env.step({"tint": "@light", "push": 2})[0]) == [0, 2.5]
    for bad in ([3.0, 0.0], [0.0, np.nan], [1.0], 1.0):
        with pytest.raises(relrl.InputError):
            env.step(bad)


def test_a_partially_observable_task_shows_only_its_observations():
    task = rddl(flags("x", "y") + buttons("go") + "seen : { observ-fluent, bool };", "x' = go; y' = y; seen = ~x';")
    env = relrl.Env(task)
    env.reset()
    assert [list(env.step(action)[0]) for action in ("noop", "go")] == [[1], [0]]


def test_an_inapplicable_action_raises_and_changes_nothing():
    env = relrl.Env(relrl.loads(COURIER))
    _, info = env.reset(seed=0)
    for action, error in [
        (info["action_mask"].argmin(), relrl.PreconditionError),
        ("Drive(Deal, Ayr)", relrl.PreconditionError),
        (7, relrl.InputError),
        (0.5, relrl.InputError),
    ]:
        with pytest.raises(error):
            env.step(action)
    assert env.state == env.task.initial_state


def test_a_lenient_env_takes_the_noop_or_wastes_the_step():
    tireworld, courier = (
        relrl.Env("tireworld-3", illegal="noop"),
        relrl.Env(relrl.loads(COURIER), horizon=1, illegal="noop"),
    )
    for env, expected in ((tireworld, (-1, False, False)), (courier, (0, False, True))):
        _, info = env.reset(seed=0)
        assert env.step(info["action_mask"].argmin())[1:4] == expected
        assert env.state == env.task.initial_state


def test_an_episode_that_starts_in_its_goal_ends_at_the_first_step():
    env = relrl.Env(relrl.loads(COURIER.replace("(at Ayr) (parcel)", "(at Cork) (parcel)")))
    env.reset()
    assert env.step(0)[1:3] == (10, True)
    with pytest.raises(relrl.PreconditionError, match="reset"):
        env.step(0)


def test_the_vector_form_resets_on_the_step_after_an_end():
    task = rddl(
        declare("state-fluent", "int", "0", "n") + buttons("go"),
        "n' = n + go;",
        "n",
        "termination { n == 2; };",
        horizon=3,
    )
    envs = gymnasium.make_vec("relrl.environments:relrl/Task-v0", 2, task=task)
    envs.reset(seed=0)
    steps = [envs.step(np.array([1, 0])) for _ in range(4)]
    assert [[x.ravel().tolist() for x in step[:4]] for step in steps] == [
        [[1, 0], [0, 0], [False, False], [False, False]],
        [[2, 0], [1, 0], [True, False], [False, False]],
        [[0, 0], [0, 0], [False, False], [False, True]],
        [[1, 0], [0, 0], [False, False], [False, False]],
    ]


def test_the_vector_form_samples_legal_actions():
    envs = relrl.VectorEnv("tireworld-3", 8)
    _, info = envs.reset(seed=0)
    for _ in range(60):
        actions = envs.action_space.sample()
        assert all(mask[action] or not mask.any() for mask, action in zip(info["action_mask"], actions, strict=True))
        *_, info = envs.step(actions)


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
@pytest.mark.parametrize("make", [relrl.Env, lambda task: relrl.VectorEnv(task, 3)])
def test_a_copy_goes_on_as_the_original_does_and_apart_from_it(make, duplicate):
    def play(env):
        steps = [env.step(env.action_space.sample()) for _ in range(8)]
        return [(observation.tolist(), np.sum(reward)) for observation, reward, *_ in steps]

    env = make("advising-3")
    env.reset(seed=1)
    env.action_space.seed(1)
    play(env)
    twin = duplicate(env)
    assert play(twin) == play(env)


def test_an_episode_can_begin_in_a_given_state():
    env = relrl.Env(task := relrl.loads(COURIER))
    state = task.initial_state.replace({"at(Ayr)": False, "at(Bude)": True})
    _, info = env.reset(options={"state": state})
    assert env.state == state
    assert [str(env.actions[n]) for n in np.flatnonzero(info["action_mask"])] == ["Drive(Bude, Cork)"]


def test_the_vector_form_resets_the_copies_that_a_mask_names():
    task = rddl(declare("state-fluent", "int", "0", "n"), "n' = n + 1;")
    envs = relrl.VectorEnv(task, 2, render_mode="ansi")
    envs.reset()
    envs.step([0, 0])
    envs.reset(options={"reset_mask": np.array([True, False])})
    envs.step([0, 0])
    assert envs.render() == ("{n = 1}", "{n = 2}")


@pytest.mark.parametrize(
    ("misuse", "message"),
    [
        (lambda task: relrl.Env(task).reset(options={"stat": 1}), "Did you mean 'state'"),
        (lambda task: relrl.Env(task).reset(seed=-1), "seed"),
        (lambda task: relrl.Env(task).state, "call reset"),
        (lambda task: relrl.Env(task, render_mode="human"), "'ansi'"),
        (lambda task: relrl.Env(task).decode([[0], [0, 1]]), "not in the action space"),
        (lambda task: relrl.VectorEnv(task, 10**10), "RELRL_MAX_VECTOR_MEGABYTES"),
    ],
)
def test_misuse_is_explained(misuse, message):
    with pytest.raises(relrl.Error, match=message):
        misuse(relrl.loads(COURIER))


def test_importing_relrl_registers_the_bundled_tasks():
    code = "import relrl, gymnasium; print(gymnasium.make('relrl/recon-3-v0').action_space)"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "Discrete(28)\n"
