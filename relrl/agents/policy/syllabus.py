"""The problems that a policy practises on: the training tasks, and variations of each."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from relrl.agents.policy.network import Network
from relrl.errors import Error
from relrl.reasoning.survey import surveyed_states
from relrl.reasoning.variation import doubled, varied
from relrl.simulation.task import Task

_VARIATIONS = 32
_VARIED_SIZE = 6_000
"""The most atoms and actions that one task's variations have in all, since each must be ground."""


class Problem(NamedTuple):
    """`original` is the number of the training task that it comes from. Those come first, and are their own."""

    network: Network
    original: int


def syllabus(tasks: Sequence[Task], networks: Sequence[Network]) -> list[Problem]:
    """It is the same at every call."""
    problems, random = list(map(Problem, networks, range(len(tasks)))), np.random.default_rng(0)
    for original, (task, network) in enumerate(zip(tasks, networks, strict=True)):
        size = len(task.ground.layout.state.atoms) + len(network.repertoire.parts)
        for number in range(min(_VARIATIONS // len(tasks), _VARIED_SIZE // (size + 1))):
            model = doubled(task.model, random) if number % 2 else task.model
            try:
                # The first doubled problem is a variation as it is.
                is_new = number == 1 and model is not task.model
                variation = Task(model if is_new else varied(model, [other.model for other in tasks], random))
                if len(np.unique(surveyed_states(variation), axis=0)) > 1:
                    problems.append(Problem(Network(variation, network.lexicon), original))
            except Error:  # The domain's own constraints rule this one out.
                continue
    return problems
