"""Which contexts a task gets: those that were asked for, or else all that apply and do not conflict."""

from __future__ import annotations

import os
import weakref
from collections.abc import Iterable, Mapping, Sequence
from typing import TypeAlias

from relrl.errors import InputError, suggestion
from relrl.parsing import Source, read
from relrl.reasoning.contexts.context import Context, Wish
from relrl.reasoning.contexts.kinds import KINDS
from relrl.simulation.task import Task, require_task

_Item: TypeAlias = str | os.PathLike[str] | Wish | Context
ContextLike: TypeAlias = _Item | Mapping[str, str] | Iterable[_Item] | None

_found: weakref.WeakKeyDictionary[Task, dict[Wish, Context]] = weakref.WeakKeyDictionary()


def contexts(task: Task, context: ContextLike = None) -> list[Context]:
    """The contexts of a task. By default, those of its rules, location and goal, as far as they do not conflict.

    `context` lists any of: `"goal"` and `"location"`, which are inferred; `"goal=FLUENT"` and `"location=FLUENT"`, or
    a mapping to that effect; ASP rules that derive `context(Object, ...)`, as text or as the `Path` of a file;
    `"rules"`, for the `context` that the task's own rules derive.
    """
    require_task(task)
    return granted(task, wishes(context))


def wishes(context: ContextLike) -> list[Wish] | None:
    if context is None:
        return None
    if isinstance(context, Mapping):
        context = [f"{kind}={fluent}" for kind, fluent in context.items()]
    is_list = isinstance(context, Iterable) and not isinstance(context, str)
    return list(dict.fromkeys(map(_wish, context if is_list else [context])))  # type: ignore[arg-type]


def _wish(item: object) -> Wish:
    if isinstance(item, os.PathLike) or (isinstance(item, str) and item.endswith(".lp")):
        return Wish("rules", rules=read(item))
    if isinstance(item, Context):
        return item.wish
    return item if isinstance(item, Wish) else parse_wish(str(item))


def parse_wish(text: str) -> Wish:
    """The wish that `str` gave this text for. It never reads a file."""
    if "(" in text:
        return Wish("rules", rules=Source("<context>", text))
    kind, _, fluent = (part.strip() for part in text.partition("="))
    if kind not in KINDS or (kind == "rules" and fluent):
        names = "".join(f"{name!r}, " for name in KINDS if name != "rules")
        hint = suggestion(kind, KINDS) or f" Give {names}or ASP rules that derive context(Object)."
        raise InputError(f"unknown context {text!r}.{hint}")
    return Wish(kind, fluent or None)


def granted(task: Task, wanted: Sequence[Wish] | None) -> list[Context]:
    """The contexts that were wished for. Each must apply, and no two may bind the same variable."""
    chosen: list[Context] = []
    for wish in map(Wish, KINDS) if wanted is None else wanted:
        context = context_for(task, wish)
        rival = next((other for other in chosen if set(other.variables) & set(context.variables)), None)
        if context.variables and not rival:
            chosen.append(context)
        elif wanted is not None and rival:
            shared = ", ".join(sorted(set(rival.variables) & set(context.variables)))
            raise InputError(f"the contexts {rival} and {context} conflict: both bind {shared}. Use one of them.")
        elif wanted is not None:
            named = f"'{wish.fluent}' is not a state fluent that can be true of an object"
            cause = named if wish.fluent else KINDS[wish.kind].lack
            raise InputError(f"the {wish.kind} context does not apply to '{task.name}': {cause}.")
    return chosen


def context_for(task: Task, wish: Wish) -> Context:
    """It is found once for each task, since that can take random play, or grounding rules."""
    found = _found.setdefault(task, {})
    if wish not in found:
        found[wish] = KINDS[wish.kind].find(task, wish)
    return found[wish]
