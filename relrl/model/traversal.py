"""Walking and rewriting expressions and effects."""

import dataclasses
from collections.abc import Callable, Iterator, Mapping
from typing import Any, TypeAlias, TypeVar

from relrl.model.effects import Effect, ForEach
from relrl.model.expressions import Aggregation, Draw, Expression, Matrix, Parameter, Pick, Variable

Node: TypeAlias = Expression | Effect
AnyNode = TypeVar("AnyNode", bound=Node)


def children(node: Node) -> Iterator[Node]:
    for name in node.__slots__:
        member = getattr(node, name)
        for part in member if isinstance(member, tuple) else (member,):
            if isinstance(part, Node):
                yield part


def descendants(node: Node) -> Iterator[Node]:
    """The node and everything below it, parents first and left to right."""
    stack = [node]
    while stack:
        yield (node := stack.pop())
        stack.extend(reversed(list(children(node))))


def is_random(node: Node) -> bool:
    """Whether an expression in the node draws."""
    return any(isinstance(part, Draw | Pick) for part in descendants(node))


def map_children(node: AnyNode, rewrite: Callable[[Any], Node]) -> AnyNode:
    """A copy of the node with each child rewritten, left to right."""

    def mapped(member: Any) -> Any:
        if isinstance(member, tuple):
            return tuple([mapped(part) for part in member])
        return rewrite(member) if isinstance(member, Node) else member

    return dataclasses.replace(node, **{name: mapped(getattr(node, name)) for name in node.__slots__})


def substitute(node: Any, binding: Mapping[str, Expression]) -> Any:
    """The expression or effect with the bound variables replaced."""
    if isinstance(node, Variable):
        return binding.get(node.name, node)
    return map_children(node, lambda child: substitute(child, binding))


def bound_by(node: Node) -> tuple[Parameter, ...]:
    """The parameters that the node brings into scope for its children."""
    if isinstance(node, Aggregation | ForEach):
        return node.parameters
    return (node.row, node.column) if isinstance(node, Matrix) and node.operator == "det" else ()


def free_variables(node: Node) -> set[str]:
    if isinstance(node, Variable):
        return {node.name}
    below = {node.row.name, node.column.name} if isinstance(node, Matrix) else set()
    return below.union(*[free_variables(child) for child in children(node)]) - {p.name for p in bound_by(node)}
