"""pyRDDLGym runs the bundled RDDL here, so these tests do not rest on relrl's own parser or simulator."""

import itertools
import re
import warnings

import pytest


def _key(atom):
    name, *arguments = re.findall(r"[\w-]+", atom)
    return f"{name}___{'__'.join(arguments)}" if arguments else name


def _atom(key):
    name, _, arguments = key.partition("___")
    return f"{name}({arguments.replace('__', ', ')})" if arguments else name


class Peer:
    """A pyRDDLGym environment that takes and gives atoms as text. A state is the set of its true atoms."""

    def __init__(self, env):
        self.env = env
        self.start = self._true_atoms(env.reset(seed=0)[0])
        self.fluents = [_atom(key) for key in env.observation_space]
        self.actions = ["noop", *(_atom(key) for key in env.action_space)]

    @staticmethod
    def _true_atoms(observation):
        return {_atom(key) for key, value in observation.items() if value}

    def _enter(self, state):
        self.env.reset()
        model, values = self.env.model, self.env.sampler.subs
        assert set(state) <= set(self.fluents)
        for name in model.state_fluents:
            if not model.variable_params[name]:
                values[name] = name in state
                continue
            tuples = itertools.product(*(model.type_to_objects[kind] for kind in model.variable_params[name]))
            values[name] = values[name].copy()
            values[name].flat = [f"{name}({', '.join(arguments)})" in state for arguments in tuples]

    @staticmethod
    def _assignment(action):
        return {} if action == "noop" else {_key(action): True}

    def legal(self, state):
        self._enter(state)
        sampler = self.env.sampler
        return {
            action
            for action in self.actions
            if sampler.check_action_preconditions(
                sampler.prepare_actions_for_sim(self._assignment(action)), silent=True
            )
        }

    def step(self, state, action):
        """The next state, the reward, and whether the episode has ended."""
        self._enter(state)
        observation, reward, terminated, _, _ = self.env.step(self._assignment(action))
        return self._true_atoms(observation), reward, terminated

    def chance(self, state, action, atom, samples=300):
        """The share of steps after which `atom` holds, as a value that equals anything within sampling error."""
        mean = sum(atom in self.step(state, action)[0] for _ in range(samples)) / samples
        return pytest.approx(mean, abs=3.5 * (mean * (1 - mean) / samples) ** 0.5)


@pytest.fixture(scope="session")
def write(tmp_path_factory):
    def paths(files):
        folder = tmp_path_factory.mktemp("task")
        for name, text in files._asdict().items():
            (folder / name).write_text(text, encoding="utf-8")
        return str(folder / "domain"), str(folder / "problem")

    return paths


@pytest.fixture(scope="session")
def peer(write):
    gym = pytest.importorskip("pyRDDLGym")

    def load(files):
        with warnings.catch_warnings():
            # It warns of each precondition that is not a numeric bound on an action.
            warnings.filterwarnings("ignore", message="(?s).*does not have a structure of")
            return Peer(gym.RDDLEnv(*write(files), enforce_action_constraints=True))

    return load


@pytest.fixture(scope="session")
def facts():
    def arguments(files, name):
        """The argument tuples of the RDDL instance's atoms of one fluent."""
        return [tuple(re.split(r",\s*", found)) for found in re.findall(rf"\s{name}\((.*?)\)", files.problem)]

    return arguments
