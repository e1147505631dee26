"""Which fluent, if any, says where the agent is."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from relrl.model.atoms import GroundAtom
from relrl.reasoning.relations import free_types, holds, relation_types
from relrl.reasoning.survey import surveyed_states
from relrl.simulation.task import Task


def location_fluent(task: Task) -> str | None:
    """The largest fluent that starts true of one tuple, and in random play moves but never doubles."""
    model, atoms = task.model, defaultdict[str, list[GroundAtom]](list)
    for atom in task.ground.layout.state_relations():
        atoms[atom.name].append(atom)
    free = set(free_types(model))
    single = [
        name
        for name in sorted(atoms, key=lambda name: -len(atoms[name]))
        if free.intersection(relation_types(model.fluents[name]))
        and sum(holds(model, task.initial_state, atom) for atom in atoms[name]) == 1
    ]
    states = surveyed_states(task) if single else np.zeros(0)
    return next((name for name in single if _moves_alone(task, atoms[name], states)), None)


def _moves_alone(task: Task, atoms: Sequence[GroundAtom], states: np.ndarray) -> bool:
    region = task.ground.layout.state
    if words := [word for atom, word in region.words.items() if atom.name == atoms[0].name]:
        return len(np.unique(states[:, words])) > 1
    mask = np.zeros(states.shape[1], np.int64)
    for atom in atoms:
        region.write(mask, atom, True)
    bits = (states & mask).view(np.uint64)
    most_at_once, ever_true = np.bitwise_count(bits).sum(axis=1).max(), np.bitwise_count(np.bitwise_or.reduce(bits))
    return bool(most_at_once == 1 and ever_true.sum() > 1)
