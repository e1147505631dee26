"""RDDL's literals: numbers, truth values, objects and enum values."""

import math
from collections.abc import Sequence

from relrl.errors import suggestion
from relrl.model.expressions import Value
from relrl.parsing import sorts
from relrl.parsing.tree import Node
from relrl.parsing.vocabulary import Vocabulary

KEYWORD_VALUES: dict[str, Value] = {"true": True, "false": False, "infinity": math.inf, "minus_infinity": -math.inf}
OBJECT_KINDS = ("NAME", "ENUM", "OBJECT")

_LARGEST_INTEGER = 2**63 - 1


def number(node: Node) -> int | float:
    """Digits alone are an integer, unless they are too many for a machine word."""
    value = float(node.text)
    if math.isinf(value):
        raise node.error(f"the number {node.quoted} is too large.")
    return int(node.text.lstrip("0") or 0) if node.text.isdecimal() and value < _LARGEST_INTEGER else value


def literal(node: Node) -> Value:
    """A number or a truth value; anything else as it is spelt."""
    if node.kind == "signed":
        sign, digits = node.children
        return -number(digits) if sign.text == "-" else number(digits)
    return number(node) if node.kind == "NUMBER" else KEYWORD_VALUES.get(node.kind, node.text)


def spellings(node: Node, vocabulary: Vocabulary) -> list[str]:
    """The objects that a name may mean, likeliest first. Files add and drop the marks `$` and `@` freely."""
    written = node.text.removeprefix("$")
    other = written[1:] if written.startswith("@") else f"@{written}"
    return [name for name in (written, other) if name in vocabulary.objects.meanings]


def object_of(type_name: str, node: Node, vocabulary: Vocabulary) -> str:
    if type_name in vocabulary.objects.meanings.get(text := node.text, ()):
        return text
    candidates = spellings(node, vocabulary)
    for name in candidates:
        if type_name in vocabulary.objects.meanings[name]:
            return name
    if candidates:
        raise vocabulary.mismatch(node, sorts.in_words(type_name), vocabulary.objects.meanings[candidates[0]])
    hint = suggestion(node.text, vocabulary.members[type_name])
    raise node.error(f"there is no object {node.quoted} of type '{type_name}'.{hint}")


def case_labels(type_name: str, cases: Sequence[Node], vocabulary: Vocabulary) -> dict[str | None, int]:
    """The place of each object's case in a switch or a Discrete. None stands for the default."""
    places: dict[str | None, int] = {}
    for case in cases:
        label = None if case.kind == "default_case" else object_of(type_name, case.children[0], vocabulary)
        if label in places:
            raise case.error(f"there is already a case for {label or 'the default'}.")
        places[label] = len(places)
    return places


def value_in(range_name: str, node: Node, vocabulary: Vocabulary) -> Value:
    """A literal, as the Python type of a fluent's range."""
    if range_name not in sorts.PRIMITIVE:
        if node.kind in OBJECT_KINDS:
            return object_of(range_name, node, vocabulary)
        raise node.error(f"expected {sorts.in_words(range_name)}, but found {node.quoted}.")
    value = literal(node)
    if isinstance(value, str) or not _fits(value, range_name):
        raise node.error(f"expected {vocabulary.describe(sorts.PRIMITIVE[range_name])}, but found {node.quoted}.")
    return {"bool": bool, "int": int, "real": float}[range_name](value)


def _fits(value: float, range_name: str) -> bool:
    if range_name == "int":
        return abs(value) <= _LARGEST_INTEGER and value == int(value)
    return range_name == "real" or isinstance(value, bool)
