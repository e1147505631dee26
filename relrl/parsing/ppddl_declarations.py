"""PPDDL's types, objects, predicates and functions."""

from collections.abc import Iterator, Sequence

from relrl.model.declarations import Fluent, Kind
from relrl.parsing.faults import Faults
from relrl.parsing.tree import Node
from relrl.parsing.vocabulary import Vocabulary

ROOT = "object"


def declare(domain: Node, problem: Node, faults: Faults) -> Vocabulary:
    """Every fluent starts out static."""
    vocabulary = Vocabulary("predicate or function", str.lower)
    with faults.stage():
        places = _declare_types(domain, vocabulary)
        for node in (node for block in (domain, problem) for node in block.descendants() if node.kind == "either"):
            with faults.recovering():
                _declare_union(node, vocabulary)
    with faults.stage():
        _link_types(domain, vocabulary)
        vocabulary.close_types(places)
        for section in (*domain.all("constants"), *problem.all("objects")):
            with faults.recovering():
                for name, type_name in typed_list(section.children, vocabulary):
                    vocabulary.add_object(name.text, type_name)
        for section in domain.all("predicates", "functions"):
            for signature in section.children:
                with faults.recovering():
                    _declare_fluent(signature, section.kind == "functions", vocabulary)
    return vocabulary


def typed_list(items: Sequence[Node], vocabulary: Vocabulary) -> Iterator[tuple[Node, str]]:
    """Each name of a list like `a b - t c`, with its type."""
    waiting: list[Node] = []
    for item in items:
        if item.kind != "type":
            waiting.append(item)
            continue
        type_name = _type_name(item.children[0], vocabulary)
        yield from ((name, type_name) for name in waiting)
        waiting = []
    yield from ((name, ROOT) for name in waiting)


def _type_name(node: Node, vocabulary: Vocabulary) -> str:
    if node.kind == "NAME":
        return vocabulary.types.resolve(node)
    members = sorted({vocabulary.types.resolve(member) for member in node.children})
    return ROOT if ROOT in members else f"(either {' '.join(members)})"


def _declare_types(domain: Node, vocabulary: Vocabulary) -> dict[str, Node]:
    """Any mention under `:types` declares a type, even as a parent. Returns where each is mentioned."""
    vocabulary.types.add(ROOT, [])
    names = (node for section in domain.all("types") for node in section.descendants() if node.kind == "NAME")
    return {vocabulary.types.add(name.text, [ROOT]): name for name in names}


def _declare_union(either: Node, vocabulary: Vocabulary) -> None:
    union = vocabulary.types.add(_type_name(either, vocabulary), [ROOT])
    if union != ROOT:
        for member in either.children:
            vocabulary.types.find(member).append(union)


def _link_types(domain: Node, vocabulary: Vocabulary) -> None:
    for section in domain.all("types"):
        for name, parent in typed_list(section.children, vocabulary):
            if parent not in (ROOT, vocabulary.types.resolve(name)):
                vocabulary.types.find(name).append(parent)


def _declare_fluent(signature: Node, numeric: bool, vocabulary: Vocabulary) -> None:
    name, *parameters = signature.children
    types = tuple(type_name for _, type_name in typed_list(parameters, vocabulary))
    range_name, default = ("real", 0.0) if numeric else ("bool", False)
    vocabulary.fluents.declare(name, Fluent(name.text, Kind.STATIC, types, range_name, default, name.position))
