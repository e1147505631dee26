"""Where each ground fluent lives in the frame, and how its values are encoded there."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence

import numpy as np

from relrl import limits
from relrl.grounding.instructions import STATE
from relrl.model.atoms import GroundAtom
from relrl.model.declarations import Fluent, Kind, Model
from relrl.model.expressions import Value


def signed(mask: int) -> int:
    """A 64-bit mask as the signed integer that the frame holds."""
    return mask - (1 << 64) if mask >> 63 else mask


def bit_mask(address: int) -> int:
    """The mask of a bit within its word."""
    return signed(1 << (address & 63))


def words_for(bits: int) -> int:
    return -(-bits // 64)


class Region:
    """A stretch of the frame: booleans packed into its first words, then a word for each other atom."""

    def __init__(self, start: int, atoms: Iterable[GroundAtom], fluents: Mapping[str, Fluent]) -> None:
        self.start = start
        self.atoms = list(atoms)
        self.booleans = [atom for atom in self.atoms if fluents[atom.name].range == "bool"]
        self.bit_words = words_for(len(self.booleans))
        self.bits = dict(zip(self.booleans, itertools.count()))
        """Bit offsets from the start."""
        self.words = dict(zip((atom for atom in self.atoms if atom not in self.bits), itertools.count(self.bit_words)))
        """Word offsets from the start."""
        self.width = self.bit_words + len(self.words)
        self.stop = start + self.width

    def __contains__(self, atom: GroundAtom) -> bool:
        return atom in self.bits or atom in self.words

    def read(self, words: np.ndarray, atom: GroundAtom) -> float:
        """An atom's number, from this region's own words."""
        if (bit := self.bits.get(atom)) is not None:
            return int(words[bit >> 6]) >> (bit & 63) & 1
        return float(words.view(np.float64)[self.words[atom]])

    def differences(self, one: np.ndarray, other: np.ndarray) -> list[GroundAtom]:
        """The atoms whose values differ between two copies of this region's words."""
        bits = np.unpackbits((one ^ other)[: self.bit_words].view(np.uint8), bitorder="little")
        numbers = one.view(np.float64)[self.bit_words :] != other.view(np.float64)[self.bit_words :]
        return [*itertools.compress(self.words, numbers), *(self.booleans[bit] for bit in bits.nonzero()[0])]

    def holding(self, atom: GroundAtom, number: float) -> tuple[int, int, int]:
        """The atom's address in the frame, its mask there, and the bits under it while the atom has this value."""
        if (bit := self.bits.get(atom)) is not None:
            return self.start + (bit >> 6), bit_mask(bit), bit_mask(bit) * bool(number)
        return self.start + self.words[atom], -1, int(np.float64(number + 0.0).view(np.int64))

    def write(self, words: np.ndarray, atom: GroundAtom, number: float) -> None:
        if (bit := self.bits.get(atom)) is not None:
            mask = bit_mask(bit)
            words[bit >> 6] = words[bit >> 6] | mask if number else words[bit >> 6] & ~mask
        else:
            words.view(np.float64)[self.words[atom]] = number + 0.0


class Layout:
    """After the header come the state, the next state, its adds, the action, its defaults and the observation."""

    def __init__(self, model: Model, reachable: Mapping[str, Iterable[tuple[str, ...]]]) -> None:
        self.model = model
        # The small types come first so that an enum's numbers are consecutive.
        by_size = sorted(model.types.values(), key=len)
        self.objects = list(dict.fromkeys(name for objects in by_size for name in objects))
        self.numbers = {name: number for number, name in enumerate(self.objects)}
        self.state = Region(STATE, self._atoms(Kind.STATE, reachable), model.fluents)
        self.width = max(1, self.state.width)
        self.next = STATE + self.width
        self.action = Region(STATE + 3 * self.width, self._atoms(Kind.ACTION, {}), model.fluents)
        self.defaults = self.action.stop
        self.observation = Region(self.defaults + self.action.width, self._atoms(Kind.OBSERVATION, {}), model.fluents)
        self.size = self.observation.stop
        self.arrays: dict[int, np.ndarray] = {}

    def reserve(self, numbers: np.ndarray) -> int:
        """Adds an array to the end of the frame, and gives its address. Only before a program is assembled."""
        self.arrays[address := self.size] = numbers
        self.size += len(numbers)
        return address

    def in_order(self, tuples: Iterable[tuple[str, ...]]) -> list[tuple[str, ...]]:
        return sorted(tuples, key=lambda names: tuple(map(self.numbers.__getitem__, names)))

    def tuples(self, types: Sequence[str]) -> Iterator[tuple[str, ...]]:
        return itertools.product(*(self.model.types[name] for name in types))

    def count(self, types: Sequence[str]) -> int:
        return math.prod(len(self.model.types[name]) for name in types)

    def state_relations(self) -> list[GroundAtom]:
        """The atoms that some state may make true. Numeric fluents give none."""
        return [*self.state.booleans, *(atom for atom, _, _ in self.value_relations())]

    def value_relations(self) -> Iterator[tuple[GroundAtom, int, float]]:
        """`place(box) = shelf` as `place(box, shelf)`, with the frame's word and the number that makes it true."""
        for atom, word in self.state.words.items():
            fluent = self.model.fluents[atom.name]
            for value in self.model.types[fluent.range] if fluent.holds_objects else ():
                yield GroundAtom(atom.name, (*atom.arguments, value)), STATE + word, self.encode(value)

    def _atoms(self, kind: Kind, reachable: Mapping[str, Iterable[tuple[str, ...]]]) -> list[GroundAtom]:
        atoms: list[GroundAtom] = []
        for fluent in self.model.fluents_of(kind):
            kept = self.in_order(reachable[fluent.name]) if fluent.name in reachable else None
            count = self.count(fluent.types) if kept is None else len(kept)
            limits.GROUND_ATOMS.check(len(atoms) + count, f"With '{fluent.name}', the task", fluent.position)
            atoms += [GroundAtom(fluent.name, names) for names in (self.tuples(fluent.types) if kept is None else kept)]
        return atoms

    def encode(self, value: Value | None) -> float:
        return float(self.numbers[value] if isinstance(value, str) else value or 0)

    def decode(self, fluent: str, number: float) -> Value:
        match self.model.fluents[fluent].range:
            case "bool":
                return bool(number)
            case "int":
                return int(number) if math.isfinite(number) else number
            case "real":
                return number
        return self.objects[int(number)]

    def initial_words(self, region: Region) -> np.ndarray:
        """The region's words, with each atom at its initial or default value."""
        words = np.zeros(self.width if region is self.state else region.width, np.int64)
        for atom in region.atoms:
            if number := self.encode(self.model.value(*atom)):
                region.write(words, atom, number)
        return words
