"""The states of some random play, for what a task's text does not say outright."""

from weakref import WeakKeyDictionary

import numpy as np

from relrl.simulation.task import Task

_STEPS = 1_000
_HORIZON = 50
_surveys: WeakKeyDictionary[Task, np.ndarray] = WeakKeyDictionary()


def surveyed_states(task: Task) -> np.ndarray:
    """The words of one state a row. They are the same at every call."""
    if task not in _surveys:
        _surveys[task] = _played(task)
    return _surveys[task].copy()


def _played(task: Task) -> np.ndarray:
    from relrl.simulation import episodes

    engine = task.engine(useful_only=task.ground.has_short_list)
    world = engine.new_world()
    log = episodes.new_log(engine.program, _STEPS, min(task.horizon or _HORIZON, _HORIZON))
    states = np.zeros((_STEPS, world.width), np.int64)
    for row in states:
        log.cursor[episodes.BUDGET] = 1
        episodes.play_baseline(world, log, episodes.RANDOM_POLICY)
        engine.check(world)
        row[:] = engine.state_words(world)
    return states
