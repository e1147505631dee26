"""Digests of whatever decides a run's result, which are the same in every process."""

from __future__ import annotations

import dataclasses
import hashlib
from collections.abc import Iterable, Iterator, Mapping, Set
from functools import partial
from types import CodeType, FunctionType, MethodType, ModuleType

import numpy as np

from relrl.errors import Position
from relrl.grounding.headroom import building_graphs
from relrl.simulation.state import State
from relrl.simulation.task import Task

_PLAIN = (type(None), bool, int, float, complex, str, bytes, range, np.generic)


def fingerprint(value: object) -> str:
    """A function counts with its code, its closure and the plain globals that it reads, but not with what it calls."""
    return fingerprints([value])[0]


def fingerprints(values: Iterable[object]) -> list[str]:
    """What the values share, such as a large task, is gone through once."""
    seen: dict[int, tuple[object, str]] = {}
    with building_graphs():
        return [_digest(value, seen)[:24] for value in values]


def _digest(value: object, seen: dict[int, tuple[object, str]]) -> str:
    if isinstance(value, _PLAIN):
        return repr(value)
    if id(value) not in seen:
        seen[id(value)] = value, "cycle"  # Holding on to the value keeps its id from being used again.
        digests = [_digest(part, seen) for part in _parts(value)]
        text = "\0".join([type(value).__name__, *(sorted(digests) if isinstance(value, Set | Mapping) else digests)])
        seen[id(value)] = value, hashlib.sha256(text.encode()).hexdigest()
    return seen[id(value)][1]


def _parts(value: object) -> list[object]:
    match value:
        case Position() | ModuleType():
            return []
        case Task():
            return [value.model]
        case State():
            return [dict(value.items())]
        case np.ndarray():
            content = value.tolist() if value.dtype.hasobject else hashlib.sha256(value.tobytes()).hexdigest()
            return [str(value.dtype), value.shape, content]
        case Mapping():
            return list(value.items())
        case list() | tuple() | Set():
            return list(value)
        case partial():
            return [value.func, value.args, value.keywords]
        case MethodType():
            return [value.__func__, value.__self__]
        case FunctionType():
            read = {name: x for name in value.__code__.co_names if isinstance(x := value.__globals__.get(name), _PLAIN)}
            return [value.__code__, value.__defaults__, [x.cell_contents for x in value.__closure__ or ()], read]
        case CodeType():
            return [value.co_code, value.co_names, value.co_consts]
        case type():
            return [value.__name__]
    if dataclasses.is_dataclass(value):
        return [getattr(value, field.name, None) for field in dataclasses.fields(value) if field.compare]
    try:  # What a copy would be made from.
        return [list(part) if isinstance(part, Iterator) else part for part in value.__reduce_ex__(4)[1:]]
    except TypeError:
        return []
