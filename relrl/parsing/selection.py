"""Choosing one problem, and the blocks that it refers to, among all that the sources hold."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from relrl.errors import ArgumentError, InputError, suggestion
from relrl.parsing.tree import Node
from relrl.wording import listing


def name_of(block: Node) -> str:
    return block.children[0].text


@dataclass(frozen=True)
class Blocks:
    """`fold` maps the spellings of one name to one key."""

    blocks: Sequence[Node]
    fold: Callable[[str], str] = str

    def of(self, kind: str) -> list[Node]:
        return [block for block in self.blocks if block.kind == kind]

    def problem(self, kind: str, name: str | None) -> Node:
        """The problem of this name, or else the only one."""
        if not isinstance(name, str | None):
            raise InputError(f"problem= takes the name of the {kind}, not {name!r}.")
        problems = self.of(kind)
        if not problems:
            raise self.blocks[0].children[0].error(f"the files hold no {kind}. Pass the {kind}'s file too.")
        names = list(dict.fromkeys(map(name_of, problems)))
        known = listing([f"'{known}'" for known in names])
        if name is None and len(names) > 1:
            raise ArgumentError(f"The files hold several {kind}s: {known}. Choose one with", "problem=.", "--problem.")
        chosen = problems if name is None else self._named(problems, name)
        if not chosen:
            raise InputError(f"No {kind} is named '{name}'. The files hold {known}.{suggestion(name or '', names)}")
        return _only(chosen)

    def domain(self, problem: Node) -> Node:
        """The domain that the problem names, or else the only one."""
        domains = self.of("domain")
        if not domains:
            raise problem.children[0].error("the files hold no domain. Pass the domain's file too.")
        reference = problem.setting("domain_name")
        if reference and len(domains) > 1:
            return self.referred("domain", reference)
        if len(domains) > 1:
            raise problem.children[0].error("this does not say which of the several domains it belongs to.")
        self.check_domain_name(problem, domains[0])
        return domains[0]

    def referred(self, kind: str, reference: Node) -> Node:
        """The block of this name. One in the reference's own file goes first."""
        named = self._named(self.of(kind), reference.text)
        if not named:
            hint = suggestion(reference.text, map(name_of, self.of(kind)))
            raise reference.error(f"the files hold no {kind.replace('_', '-')} block named {reference.quoted}.{hint}")
        return _only([block for block in named if block.source is reference.source] or named)

    def check_domain_name(self, block: Node, domain: Node) -> None:
        reference = block.setting("domain_name")
        if reference and not self._named([domain], reference.text):
            reference.warn(f"this names the domain {reference.quoted}, but is loaded with '{name_of(domain)}'.")

    def _named(self, blocks: Sequence[Node], name: str) -> list[Node]:
        return [block for block in blocks if self.fold(name_of(block)) == self.fold(name)]


def _only(blocks: Sequence[Node]) -> Node:
    first, *others = blocks
    if others:
        name = others[0].children[0]
        raise name.error(f"{name.quoted} is already defined at {first.position}.")
    return first
