"""The problems that a policy practises on: the training tasks, and variations of each."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from relrl.agents.policy.network import Network
from relrl.errors import Error
from relrl.reasoning.survey import surveyed_states
from relrl.reasoning.variation import variations
from relrl.simulation.task import Task

_VARIATIONS = 32
_VARIED_SIZE, _VARIED_SIGNALS, _VARIED_WORK = 6_000, 30_000, 600_000
"""About the most atoms and actions, signals, and steps of grounding that one task's variations have in all."""


class Problem(NamedTuple):
    """`original` is the number of the training task that it comes from. Those come first, and are their own."""

    network: Network
    original: int


def syllabus(tasks: Sequence[Task], networks: Sequence[Network]) -> list[Problem]:
    """It is the same at every call."""
    problems, random = list(map(Problem, networks, range(len(tasks)))), np.random.default_rng(0)
    for original, (task, network) in enumerate(zip(tasks, networks, strict=True)):
        size = len(task.ground.layout.state.atoms) + len(network.repertoire.parts)
        signals, work = len(network.signals.table), 0
        count = min(_VARIATIONS // len(tasks), _VARIED_SIZE // (size + 1), _VARIED_SIGNALS // (signals + 1))
        for model in itertools.islice(variations(task.model, [other.model for other in tasks], random), count):
            with suppress(Error):  # The domain's own constraints may rule it out.
                if len(np.unique(surveyed_states(variation := Task(model)), axis=0)) > 1:
                    problems.append(Problem(Network(variation, network.lexicon), original))
                work += variation.ground.instantiator.budget.spent
            if work > _VARIED_WORK:
                break
    return problems
