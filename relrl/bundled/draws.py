"""Random draws that give a seed the same problem in every version of Python."""

import random
from collections.abc import Iterable, Sequence
from typing import TypeVar

from relrl.bundled.arguments import whole_number

Item = TypeVar("Item")


class Draws:
    """Built on `Random.random` alone: Python does not promise to keep the results of `shuffle` or `choice`."""

    def __init__(self, seed: int) -> None:
        self._random = random.Random(whole_number("seed", seed, 0)).random

    def uniform(self, low: float, high: float) -> float:
        return low + (high - low) * self._random()

    def choice(self, items: Sequence[Item]) -> Item:
        return items[int(self._random() * len(items))]

    def shuffled(self, items: Iterable[Item]) -> list[Item]:
        return sorted(items, key=lambda _: self._random())
