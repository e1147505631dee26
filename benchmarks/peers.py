"""Other simulators' CPU time per step, on one thread."""

import itertools
import os
import random
import re
import tempfile
import time
import warnings
from pathlib import Path

os.environ["XLA_FLAGS"] = "--xla_cpu_multi_thread_eigen=false intra_op_parallelism_threads=1"
warnings.simplefilter("ignore")

BATCH_SIZES = (64, 512, 4096)
LONGEST_BATCH_SECONDS = 5


def competition_files(domain, instance):
    import rddlrepository

    folder = Path(rddlrepository.__file__).parent / "archive" / "competitions" / domain
    return str(folder / "domain.rddl"), str(folder / f"instance{instance}.rddl")


def once(function, *arguments, clock=time.process_time):
    started = clock()
    function(*arguments)
    return clock() - started


def seconds_per_step(play, budget=0.3):
    """The best rate over some calls of `play`, which gives its number of steps. The first call only warms up."""
    play()
    rates, deadline = [], time.process_time() + budget
    while len(rates) < 3 or time.process_time() < deadline:
        started = time.process_time()
        steps = play()
        rates.append((time.process_time() - started) / steps)
    return min(rates)


def pyrddlgym_step(files, actions):
    """`step` alone, on a fixed sequence of relrl's actions. It checks no preconditions."""
    import pyRDDLGym

    env = pyRDDLGym.make(*files)
    settings = [{_grounded(atom): value for atom, value in action.settings} for action in actions]
    rates = []
    for _ in range(5):
        env.reset(seed=0)
        started, steps = time.process_time(), 0
        for setting in settings:
            steps += 1
            if any(env.step(setting)[2:4]):
                break
        rates.append((time.process_time() - started) / steps)
    return min(rates)


def _grounded(atom):
    objects = "__".join(name.lstrip("@") for name in atom.arguments)
    return f"{atom.name}___{objects}" if objects else atom.name


def jax_rollouts(files):
    """Compiled rollouts at the best batch size. The policy sets one random action fluent, and checks nothing."""
    import jax
    import jax.numpy as jnp
    import numpy as np
    import pyRDDLGym
    from pyRDDLGym_jax.core.compiler import JaxRDDLCompiler

    model = pyRDDLGym.make(*files, vectorized=True).model
    compiler = JaxRDDLCompiler(model)
    compiler.compile()
    values = compiler.init_values
    defaults = {name: np.asarray(values[name]) for name in model.action_fluents}
    starts = list(itertools.accumulate((x.size for x in defaults.values()), initial=0))

    def policy(key, *_):
        chosen = jax.random.randint(key, (), 0, starts[-1] + 1)
        return {
            name: (jnp.arange(start, start + x.size) == chosen).reshape(x.shape).astype(x.dtype)
            for (name, x), start in zip(defaults.items(), starts, strict=False)
        }

    def rate(size):
        fluents, statics = compiler.split_fluent_nonfluent(values)
        fluents |= {primed: fluents[name] for name, primed in model.next_state.items()}
        batch = {name: jnp.broadcast_to(x, (size, *np.shape(x))) for name, x in fluents.items()}
        rollouts = compiler.compile_rollouts(policy, model.horizon, size)
        parameters = compiler.model_aux["params"]
        returns = jax.jit(lambda key: rollouts(key, None, None, batch, statics, parameters)[0]["reward"].sum(axis=1))
        return seconds_per_step(lambda: returns(jax.random.PRNGKey(0)).block_until_ready().size * model.horizon, 0.1)

    rates = []
    for size in BATCH_SIZES:
        if not rates or min(rates) * size * model.horizon < LONGEST_BATCH_SECONDS:
            rates.append(rate(size))
    return min(rates)


def plado_step(text, horizon):
    """Random play: listing the applicable actions, sampling a successor and testing the goal."""
    from plado.parser import parse_and_normalize
    from plado.semantics.applicable_actions_generator import ApplicableActionsGenerator
    from plado.semantics.goal_checker import GoalChecker
    from plado.semantics.successor_generator import SuccessorGenerator
    from plado.semantics.task import Task

    with tempfile.TemporaryDirectory() as folder:
        files = Path(folder, "domain.pddl"), Path(folder, "problem.pddl")
        for file, half in zip(files, re.split(r"(?=\(define\s*\(problem)", text), strict=True):
            file.write_text(half)
        task = Task(*parse_and_normalize(*map(str, files)))
    applicable, successors, is_goal = ApplicableActionsGenerator(task), SuccessorGenerator(task), GoalChecker(task)

    def play():
        generator, state, age = random.Random(0), task.initial_state, 0
        for _ in range(300):
            while age == horizon or is_goal(state) or not (actions := list(applicable(state))):
                state, age = task.initial_state, 0
            states, weights = zip(*successors(state, generator.choice(actions)), strict=True)
            state, age = generator.choices(states, list(map(float, weights)))[0], age + 1
        return 300

    return seconds_per_step(play)


def pyrddlgym_load(files):
    import pyRDDLGym

    return once(pyRDDLGym.make, *files)


def plado_load(files):
    """Up to the first list of applicable actions. It does not ground the task."""
    from plado.parser import parse_and_normalize
    from plado.semantics.applicable_actions_generator import ApplicableActionsGenerator
    from plado.semantics.task import Task

    started = time.process_time()
    task = Task(*parse_and_normalize(*files))
    list(ApplicableActionsGenerator(task)(task.initial_state))
    return time.process_time() - started


def clingo_query(facts, program):
    """What a user would write by hand: a new solver for each state, given the state's facts as text."""
    import clingo

    def ask():
        control = clingo.Control(["--warn=none"])
        control.add(f"{facts}\n{program}\n#show answer/1.")
        control.ground()
        control.solve(on_model=lambda model: sorted(str(x.arguments[0]) for x in model.symbols(shown=True)))
        return 1

    return seconds_per_step(ask, 0.1)
