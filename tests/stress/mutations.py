"""Seeded damage to texts and to saved values. Most of it is slight, so that it gets past the first checks."""

import math
import operator
import re
from collections import defaultdict
from functools import reduce

import numpy as np

import relrl
from relrl.parsing import Source
from relrl.parsing.syntax import parse_blocks

PIECE = re.compile(r"[?@$:#]?[\w.-]*\w|:-|\s+|.")
STRAYS = [*"()[]{};:,.'_-+=~/\\\"%|\0\n\ufffd²é\ud800", "9" * 5_000, "x" * 5_000, "object", "pos-inf", "reward"]
NUMBERS = ["0", "1", "2", "-1", "0.5", "-0.0", "1e-320", "1e-9", "1e18", "1e308", "1e999", "1/0", "64", "65", "1000"]
NUMBERS += [str(2**n + d) for n in (31, 32, 53, 63, 64) for d in (-1, 0)]
NAMES = ["not", "noop", "answer", "applicable", "real", "large", "context", "object", "reward", "goal", "true", "false"]
NAMES += ["A", "a-b", "a_b", "a--b", "int", "bool", "inf", "nan", "None", "e1", "total-cost", "n" * 300]
VALUES = [None, True, False, 0, 1, -1, 2, 7, 10**6, 2**31, 2**63, 10**400, 0.5, -0.5, 1e308, math.inf, -math.inf]
VALUES += [math.nan, "", "x", "?x", "(", "\0", "\ud800", [], [0], ["x"], [[]], {}, {"x": 0}]


def token_edit(text, draw):
    """Most edits swap like for like."""
    pieces = PIECE.findall(text)
    words = [n for n, piece in enumerate(pieces) if piece[-1].isalnum()]
    if not words:
        return text
    place = draw.choice([n for n, piece in enumerate(pieces) if not piece.isspace()])
    end, word = place + draw.choice([1, 1, 3, 10, 40]), draw.choice(words)
    match draw.randrange(10):
        case 0:
            del pieces[place:end]
        case 1:
            pieces[place:place] = pieces[place:end] * draw.choice([1, 1, 50])
        case 2:
            pieces[place] = draw.choice(STRAYS)
        case 3 | 4:
            pieces[draw.choice([n for n in words if _shape(pieces[n]) == "number"] or words)] = draw.choice(NUMBERS)
        case 5 | 6:
            old, other = pieces[word], pieces[draw.choice(words)]
            new = draw.choice([*NAMES, *[other, other.upper(), other.replace("-", "_")] * 4]).lstrip("?@$:#")
            pieces = [old[0] * (old[0] in "?@") + new if piece == old else piece for piece in pieces]
        case _:
            pieces[word] = draw.choice([pieces[n] for n in words if _shape(pieces[n]) == _shape(pieces[word])])
    return "".join(pieces)


def _shape(piece):
    return "number" if piece[0].isdigit() else piece[0].isupper() if piece[0].isalpha() else piece[0]


def tree_edit(text, draw, donor):
    """Drops, repeats, nests or replaces one construct of a task. The donor is a task in the same language."""
    try:
        nodes, gifts = _constructs(text), _constructs(donor)
    except relrl.Error:
        return text
    node = draw.choice(nodes)
    match draw.randrange(8):
        case 0:
            new = ""
        case 1:
            joint = draw.choice([" ", " ", " + ", " * ", " ^ ", " | ", ", "]) if "define" not in text else " "
            new = joint.join([node.text] * draw.choice([2, 2, 20, 300]))
        case 2:
            inner, times = draw.choice(list(node.descendants())), draw.choice([2, 3, 10, 60, 250])
            new = text[node.start : inner.start] * times + inner.text + text[inner.end : node.end] * times
        case 3:
            new = draw.choice(list(node.descendants())).text
        case 4:
            new = draw.choice([x for x in gifts if x.kind == node.kind] or nodes).text
        case _:
            near = [x for x in nodes if abs(x.start - node.start) < 150 and x.children]
            new = draw.choice(draw.choice([near or nodes, [x for x in nodes if x.kind == node.kind]])).text
    return text[: node.start] + new + text[node.end :]


def _constructs(text):
    is_ppddl = "(define" in text.lower()
    blocks = parse_blocks(Source("", text), "ppddl.lark" if is_ppddl else "rddl.lark", ignore_case=is_ppddl)
    if not blocks:
        raise relrl.InputError("nothing is left")
    return [node for block in blocks for node in block.descendants() if node.children]


def value_edit(root, draw):
    """Changes one place within nested dicts, lists and arrays, and says what it did."""
    roles = defaultdict(list)
    for path, value in _places(root):
        # All the items of a long list count as one, and an array as several, since kernels index by its entries.
        for copy in range(6 if isinstance(value, np.ndarray) else 1):
            roles[copy, *(key for key in path if isinstance(key, str))].append(path)
    *above, key = path = draw.choice(draw.choice(list(roles.values())))
    parent = reduce(operator.getitem, above, root)
    if draw.random() < 0.06:
        del parent[key]
        return f"{path} dropped"
    parent[key] = _changed(parent[key], draw, list(parent.values()) if isinstance(parent, dict) else parent)
    return f"{path} = {parent[key]!r:.300}"


def _places(value, path=()):
    for key, inner in value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ():
        yield (*path, key), inner
        yield from _places(inner, (*path, key))


def _changed(value, draw, siblings):
    if draw.random() < 0.1:
        return draw.choice([*VALUES, *siblings])
    match value:
        case np.ndarray() if value.size and value.ndim:
            return _changed_array(value, draw)
        case bool():
            return not value
        case int() | float():
            return draw.choice([x for x in VALUES if isinstance(x, int | float)] + [value + 1, value - 1] * 3)
        case str():
            others = [x for x in siblings if isinstance(x, str)] or [""]
            return draw.choice([token_edit(value, draw), token_edit(value, draw), draw.choice(others)])
        case list():
            return draw.choice([value[1:], value[:-1], value * 2, value[::-1], []])
    return draw.choice(VALUES)


def _changed_array(array, draw):
    if draw.random() < 0.25:
        with np.errstate(all="ignore"):
            retyped = array.astype(draw.choice(["i1", "i8", "u8", "f2", "f8", ">f8", ">i4", "?", "c16", "U3"]))
        shapes = [array[1:], array[:0], array[::-1], array[..., :-1], array.T, array[None], np.tile(array, 2)]
        return draw.choice([*shapes, retyped, retyped, array.tolist()])
    changed, place = array.copy(), draw.choice([draw.randrange(array.size)] * 3 + [slice(None)])
    extremes = []
    if array.dtype.kind == "f":
        extremes = [math.nan, math.inf, -math.inf, np.finfo(array.dtype).max, np.finfo(array.dtype).min, -1, 1e-320]
    elif array.dtype.kind in "iu":
        extremes = [np.iinfo(array.dtype).max, np.iinfo(array.dtype).min, array.dtype.type(array.dtype.kind == "u") - 1]
    changed.flat[place] = draw.choice([0, 1, *extremes, *(array.flat[draw.randrange(array.size)] for _ in range(4))])
    return changed


def byte_edit(data, draw):
    place = draw.choice([draw.randrange(len(data)), len(data) - 1 - draw.randrange(min(len(data), 400))])
    return data[:place] + draw.randbytes(draw.choice([0, 1, 1, 4])) + data[place + draw.choice([0, 1, 1, 4, 10**9]) :]
