"""The types, objects and fluents that a task declares."""

from collections import defaultdict
from collections.abc import Callable

from relrl import limits
from relrl.errors import InputError
from relrl.model.declarations import Fluent
from relrl.parsing import sorts
from relrl.parsing.names import Names, in_dependency_order
from relrl.parsing.sorts import Sort
from relrl.parsing.tree import Node


class Vocabulary:
    """Filled in order: types, `close_types`, then objects and fluents."""

    def __init__(self, fluent_noun: str, fold: Callable[[str], str] = str) -> None:
        self.fold = fold
        self.types: Names[list[str]] = Names("type", fold)
        """The direct parents of each type."""
        self.objects: Names[Sort] = Names("object", fold)
        self.fluents: Names[Fluent] = Names(fluent_noun, fold)
        self.supertypes: dict[str, Sort] = {}
        """Each type with all those above it."""
        self.members: dict[str, list[str]] = {}
        self._subtypes: defaultdict[str, set[str]] = defaultdict(set)

    def close_types(self, places: dict[str, Node]) -> None:
        parents = self.types.meanings
        depths: dict[str, int] = {}
        for name in in_dependency_order(parents, places, "a type cannot be its own subtype"):
            depths[name] = 1 + max((depths[parent] for parent in parents[name]), default=0)
            limits.NESTING.check(depths[name], "The hierarchy of types")
            self.supertypes[name] = frozenset({name}).union(*(self.supertypes[parent] for parent in parents[name]))
            for supertype in self.supertypes[name]:
                self._subtypes[supertype].add(name)
        self.members = {name: [] for name in parents}

    def overlap(self, first: str, second: str) -> bool:
        """Whether some type lies within both."""
        return not self._subtypes[first].isdisjoint(self._subtypes[second])

    def add_object(self, name: str, type_name: str) -> None:
        """An object that is added again belongs to both types."""
        spelling = self.objects.add(name, frozenset())
        known = self.objects.meanings[spelling]
        for supertype in self.supertypes[type_name] - known:
            self.members[supertype].append(spelling)
        self.objects.meanings[spelling] = known | self.supertypes[type_name]

    def objects_by_type(self) -> dict[str, tuple[str, ...]]:
        return {name: tuple(objects) for name, objects in self.members.items()}

    def inhabitants(self, type_name: str, user: Node) -> tuple[str, ...]:
        """The objects of a type, for a construct that means nothing without one."""
        if not self.members[type_name]:
            raise user.error(f"{user.quoted} needs an object of type '{type_name}', but the instance has none.")
        return tuple(self.members[type_name])

    def sort_of(self, fluent: Fluent) -> Sort:
        return sorts.PRIMITIVE.get(fluent.range) or self.supertypes[fluent.range]

    def narrowest(self, sort: Sort) -> str:
        """The type that says most about the sort."""
        if sorts.NUMBER in sort:
            return next(name for name in (sorts.TRUTH, sorts.INTEGER, sorts.NUMBER) if name in sort)
        return max(sorted(sort), key=lambda name: len(self.supertypes[name]))

    def describe(self, sort: Sort) -> str:
        return sorts.in_words(self.narrowest(sort))

    def mismatch(self, node: Node, wanted: str, found: Sort) -> InputError:
        return node.error(f"expected {wanted}, but {node.quoted} is {self.describe(found)}.")
