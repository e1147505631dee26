"""A state of a task."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING

import numpy as np

from relrl.errors import InputError
from relrl.model.atoms import GroundAtom, describe
from relrl.model.declarations import Kind, Model
from relrl.model.expressions import Value
from relrl.tables import html_table

if TYPE_CHECKING:
    from relrl.grounding.layout import Layout
    from relrl.simulation.derivation import Derivation
    from relrl.simulation.vocabulary import AtomLike, Vocabulary


class State:
    """The values of a task's state fluents. It is immutable, and equal to any state with the same values."""

    __slots__ = ("_data", "_derivation", "_hash", "_layout", "_vocabulary")

    def __init__(self, derivation: Derivation, vocabulary: Vocabulary, data: bytes) -> None:
        self._derivation, self._layout, self._vocabulary, self._data = derivation, derivation.layout, vocabulary, data
        self._hash: int | None = None

    def __getitem__(self, fluent: AtomLike) -> Value:
        """The value of a state, static or derived fluent, given as an atom or as its text."""
        if derived := self._vocabulary.derived(fluent):
            return self._derivation.holds(derived, self.words(self._layout))
        layout, atom = self._layout, self._vocabulary.fluent(fluent)
        if atom in layout.state:
            return layout.decode(atom.name, layout.state.read(self.words(layout), atom))
        if atom.name in layout.model.rules.fluents:
            return self._derivation.value(atom, self.words(layout))
        return layout.decode(atom.name, layout.encode(layout.model.value(*atom)))

    def __contains__(self, fluent: AtomLike) -> bool:
        return self[fluent] is True

    def __iter__(self) -> Iterator[GroundAtom]:
        """The true atoms."""
        region = self._layout.state
        bits = int.from_bytes(self._data[: 8 * region.bit_words], "little")
        while bits:
            yield region.booleans[(bits & -bits).bit_length() - 1]
            bits &= bits - 1

    def items(self) -> list[tuple[GroundAtom, Value]]:
        """The true atoms, and then the atoms that are not boolean, with their values."""
        layout = self._layout
        items: list[tuple[GroundAtom, Value]] = [(atom, True) for atom in self]
        if layout.state.words:
            numbers = np.frombuffer(self._data).tolist()
            items += [(atom, layout.decode(atom.name, numbers[word])) for atom, word in layout.state.words.items()]
        return items

    def replace(self, changes: Mapping[AtomLike, Value]) -> State:
        """A state like this one, with some fluents changed."""
        if not isinstance(changes, Mapping):
            raise InputError(f"replace takes a mapping from fluents to values, not {changes!r}.")
        layout, words = self._layout, self.words(self._layout).copy()
        for text, given in changes.items():
            atom = self._vocabulary.fluent(text)
            fluent = layout.model.fluents[atom.name]
            if fluent.kind is Kind.DERIVED:
                raise InputError(f"{atom} is derived by rules. Change the fluents that they read instead.")
            value = self._vocabulary.value(fluent, given)
            if fluent.kind is Kind.STATIC and value != self[atom]:
                raise InputError(f"{atom} is static: no action changes it. Set it in the problem file instead.")
            if fluent.kind is Kind.STATE:
                _write(layout, words, atom, value)
        return State(self._derivation, self._vocabulary, words.tobytes())

    def words(self, layout: Layout) -> np.ndarray:
        """The state in a task's layout, read-only. It may come from another task over the same fluents."""
        if layout is self._layout:
            return np.frombuffer(self._data, np.int64)
        if layout.model.domain != self._layout.model.domain or not _same_objects(layout.model, self._layout.model):
            ours, theirs = self._layout.model.problem, layout.model.problem
            other = "but of another domain or with other objects" if ours == theirs else f"not of '{theirs}'"
            raise InputError(f"this state is of '{ours}', {other}.")
        words = np.zeros(layout.width, np.int64)
        for atom, value in self.items():
            _write(layout, words, atom, value)
        return np.frombuffer(words.tobytes(), np.int64)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, State):
            return NotImplemented
        return self._data == other._data if self._layout is other._layout else dict(self.items()) == dict(other.items())

    def __hash__(self) -> int:
        if self._hash is None:
            self._hash = hash(frozenset(self.items()))
        return self._hash

    def __str__(self) -> str:
        return "{" + ", ".join(describe(atom, value) for atom, value in self.items()) + "}"

    def __repr__(self) -> str:
        return f"State({self})"

    def _repr_html_(self) -> str:
        groups: dict[str, list[str]] = {}
        for atom, value in self.items():
            groups.setdefault(atom.name, []).append(describe(atom, value))
        return html_table([["fluent", "what holds"], *([name, ", ".join(texts)] for name, texts in groups.items())])


def _write(layout: Layout, words: np.ndarray, atom: GroundAtom, value: Value) -> None:
    if atom in layout.state:
        layout.state.write(words, atom, layout.encode(value))
    elif value is not False:
        raise InputError(
            f"{atom} cannot become true from the initial state of '{layout.model.problem}', so the task was ground "
            "without it. To study such a state, make the atom true in the problem file's initial state."
        )


def _same_objects(one: Model, other: Model) -> bool:
    return all(set(objects) == set(other.types.get(name, objects)) for name, objects in one.types.items())
