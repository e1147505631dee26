"""RDDL's types, objects and pvariables."""

from collections.abc import Sequence

from relrl.model.declarations import Fluent, Kind
from relrl.parsing import sorts
from relrl.parsing.faults import Faults
from relrl.parsing.names import unknown
from relrl.parsing.rddl_values import value_in
from relrl.parsing.tree import Node
from relrl.parsing.vocabulary import Vocabulary

_ROOT = "object"
_KINDS = {kind.value: kind for kind in Kind} | {"derived-fluent": Kind.INTERMEDIATE}
_WITHOUT_DEFAULT = (Kind.INTERMEDIATE, Kind.OBSERVATION)


def declare(domain: Node, problem_blocks: Sequence[Node], faults: Faults) -> Vocabulary:
    vocabulary, enums = Vocabulary("fluent"), enum_names(domain)
    with faults.stage():
        _declare_types(domain.entries("types"), enums, vocabulary, faults)
    with faults.stage():
        for entry in domain.entries("types"):
            if entry.kind == "enum":
                _declare_members(entry, vocabulary, faults)
        for entry in (entry for block in problem_blocks for entry in block.entries("objects")):
            with faults.recovering():
                if entry.children[0].text in enums:
                    raise entry.children[0].error(f"the domain fixes the values of {entry.children[0].quoted}.")
                _declare_members(entry, vocabulary, faults)
    with faults.stage():
        for entry in domain.entries("pvariables"):
            with faults.recovering():
                vocabulary.fluents.declare(entry.children[0], _fluent(entry, vocabulary))
    return vocabulary


def enum_names(domain: Node) -> frozenset[str]:
    return frozenset(entry.children[0].text for entry in domain.entries("types") if entry.kind == "enum")


def _declare_types(entries: Sequence[Node], enums: frozenset[str], vocabulary: Vocabulary, faults: Faults) -> None:
    types = vocabulary.types
    for name in (entry.children[0] for entry in entries):
        with faults.recovering():
            types.declare(name, [])
            if name.text in (_ROOT, *sorts.PRIMITIVE):
                raise name.error(f"{name.quoted} is a built-in type.")
    for name, parent in (entry.children for entry in entries if entry.kind == "subtype"):
        with faults.recovering():
            if parent.text in enums:
                raise parent.error(f"the enum {parent.quoted} cannot have subtypes.")
            if parent.text in types.meanings:
                types.find(name).append(parent.text)
            elif parent.text != _ROOT:
                raise unknown("type", parent, [_ROOT, *types.meanings])
    vocabulary.close_types({entry.children[0].text: entry.children[0] for entry in entries})


def _declare_members(entry: Node, vocabulary: Vocabulary, faults: Faults) -> None:
    type_name = vocabulary.types.resolve(entry.children[0])
    for member in entry.children[1:]:
        with faults.recovering():
            name = member.text.removeprefix("$")
            if type_name in (vocabulary.objects.get(name) or ()):
                raise member.error(f"the object {member.quoted} is declared twice.")
            vocabulary.add_object(name, type_name)


def _fluent(entry: Node, vocabulary: Vocabulary) -> Fluent:
    name, signature, kind_name, range_name, *_ = entry.children
    if kind_name.text not in _KINDS:
        raise unknown("kind of fluent", kind_name, _KINDS)
    if range_name.text not in sorts.PRIMITIVE and range_name.text not in vocabulary.members:
        raise unknown("type", range_name, [*sorts.PRIMITIVE, *vocabulary.members])
    kind = _KINDS[kind_name.text]
    types = tuple(vocabulary.types.resolve(type_name) for type_name in signature.children)
    written = entry.setting("default")
    if written is None and kind not in _WITHOUT_DEFAULT:
        raise name.error(f"the {kind.value} {name.quoted} needs a default, as in 'default = ...'.")
    default = value_in(range_name.text, written, vocabulary) if written else None
    return Fluent(name.text, kind, types, range_name.text, default, name.position)
