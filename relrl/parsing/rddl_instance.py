"""The facts and settings of an RDDL instance."""

import math
from collections.abc import Sequence

from relrl.model.declarations import Facts, Fluent, Kind
from relrl.model.expressions import Value
from relrl.parsing.checker import check_arity
from relrl.parsing.faults import Faults
from relrl.parsing.rddl_values import literal, object_of, value_in
from relrl.parsing.tree import Node
from relrl.parsing.vocabulary import Vocabulary

_SECTIONS = {"static_facts": Kind.STATIC, "initial_facts": Kind.STATE}


def facts(blocks: Sequence[Node], vocabulary: Vocabulary, faults: Faults) -> Facts:
    """Where an atom is given several values, the last holds."""
    values: dict[str, dict[tuple[str, ...], Value]] = {}
    for section in (section for block in blocks for section in block.all(*_SECTIONS)):
        for fact in section.children:
            with faults.recovering():
                fluent, arguments = _ground_atom(fact.children[0], _SECTIONS[section.kind], vocabulary)
                values.setdefault(fluent.name, {})[arguments] = _value(fact, fluent, vocabulary)
    return values


def count(instance: Node, setting: str, least: int = 0) -> int | None:
    """A setting that is unlimited if it is absent or `pos-inf`."""
    node = instance.setting(setting)
    if node is None or (value := literal(node)) == math.inf:
        return None
    if isinstance(value, str | bool) or value < 0 or value != int(value):
        raise node.error(f"expected a whole number or 'pos-inf', but found {node.quoted}.")
    if value < least:
        raise node.error(f"the {setting} must be at least {least}.")
    return int(value)


def discount(instance: Node) -> float:
    node = instance.setting("discount")
    if node is None:
        return 1.0
    value = literal(node)
    if isinstance(value, str | bool) or not 0 <= value <= 1:
        raise node.error(f"expected a discount between 0 and 1, but found {node.quoted}.")
    return float(value)


def _ground_atom(atom: Node, kind: Kind, vocabulary: Vocabulary) -> tuple[Fluent, tuple[str, ...]]:
    name, *arguments = atom.children or atom.words()
    fluent = vocabulary.fluents.find(name)
    if fluent.kind is not kind:
        raise name.error(f"this section sets {kind.value}s, but {name.quoted} is declared {fluent.kind.value}.")
    check_arity(name, len(fluent.types), arguments)
    return fluent, tuple(object_of(of, node, vocabulary) for of, node in zip(fluent.types, arguments, strict=True))


def _value(fact: Node, fluent: Fluent, vocabulary: Vocabulary) -> Value:
    if fact.kind == "equals":
        return value_in(fluent.range, fact.children[1], vocabulary)
    if fluent.range != "bool":
        atom = fact.children[0]
        raise atom.error(f"'{fluent.name}' is not boolean, so it needs a value: {atom.one_line} = ...")
    return fact.kind == "holds"
