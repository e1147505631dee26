"""The interpreter that runs every task's program. `grounding.instructions` says what each instruction does.

`perform` is also the source of the machine code for long runs: see `tracing`. So it tests data with `choose`, not `if`.
"""

from functools import cache
from typing import Any, NamedTuple

import numba
import numpy as np

from relrl.grounding import instructions as ops
from relrl.simulation.bits import gather_bits, popcount, shift_right
from relrl.simulation.draws import draw, draw_gauss, draw_unit, fail, flip, flip_by_lot, pick
from relrl.simulation.functions import apply_function
from relrl.simulation.jit import callback, choose, index, inline, whole
from relrl.simulation.pinning import Pinned, unpin
from relrl.simulation.randomness import sample

FAILED = -1


class Context(NamedTuple):
    instructions: np.ndarray
    tables: np.ndarray
    table_words: np.ndarray
    routes: np.ndarray
    spans: np.ndarray
    words: np.ndarray
    values: np.ndarray
    trail: np.ndarray


@inline
def _table_place(context: Context, first_row: int, rows: int, place: int) -> int:
    for address in range(first_row, first_row + rows):
        row = context.instructions[index(address)]
        if row.op == ops.BITS_ROW:
            place += whole(row.b) * gather_bits(context.words[row.a], row.mask)
        elif row.op == ops.COUNT_ROW:
            place += whole(row.b) * popcount((context.words[row.a] ^ row.want) & row.mask)
        else:
            place += whole(row.b) * (whole(context.values[row.a]) - row.want)
    return index(place)


@inline
def _put(words: np.ndarray, address: int, mask: int, truth: bool) -> None:
    words[address] = words[address] & ~mask | -whole(truth) & mask


@inline
def perform(context: Context, counter: int) -> int:
    """Carries out one instruction, and gives the address of the next."""
    words, values, trail, now = context.words, context.values, context.trail, context.instructions[index(counter)]
    op, a, b, c, mask, want = whole(now.op), now.a, now.b, now.c, now.mask, now.want
    following, target = counter + 1, whole(c)
    if op == ops.CHANCE:
        place = _table_place(context, following, b, target)
        probability, lots = context.tables[place + index(want)], context.table_words[place]
        _put(words, a, mask, flip_by_lot(words, values, trail, probability, lots))
        following += b
    elif op == ops.DECIDE:
        words[a] = words[a] & ~mask | context.table_words[_table_place(context, following, b, target)] & mask
        following += b
    elif op == ops.LOOKUP:
        values[a] = context.tables[_table_place(context, following, b, target)]
        following += b
    elif op == ops.JUMP_IF_MATCH:
        following = choose(words[a] & mask == want, target, following)
    elif op == ops.JUMP_UNLESS_MATCH:
        following = choose(words[a] & mask == want, following, target)
    elif op == ops.JUMP_IF_LESS:
        following = choose(values[a] < values[b], target, following)
    elif op == ops.JUMP_UNLESS_LESS:
        following = choose(values[a] < values[b], following, target)
    elif op == ops.JUMP_IF_EQUAL:
        following = choose(values[a] == values[b], target, following)
    elif op == ops.JUMP_UNLESS_EQUAL:
        following = choose(values[a] == values[b], following, target)
    elif op == ops.JUMP:
        following = target
    elif op == ops.REPEAT:
        values[a] += 1.0
        words[ops.CLOCK] += 1
        words[ops.EPOCH] = words[ops.CLOCK]
        following = choose(values[a] < b, target, following)
    elif op == ops.GAUSS:
        values[a], values[b], is_sample = draw_gauss(words, values)
        following = choose(is_sample, target, following)
    elif op == ops.SKIP:
        following += whole(values[a]) - whole(b)
    elif op == ops.CALL:
        is_fresh = words[a + 1] == words[ops.EPOCH]
        words[a + 1], words[a + 2] = words[ops.EPOCH], following
        following = choose(is_fresh, following, target)
    elif op == ops.RETURN:
        following = words[a + 2]
    elif op == ops.MOVE:
        words[a] = words[b]
    elif op == ops.LOAD:
        words[a] = words[index(whole(b) + whole(values[c]))]
    elif op == ops.LOAD_BIT:
        bit = mask + whole(values[c])
        values[a] = shift_right(words[index(bit >> 6)], bit & 63) & 1
    elif op == ops.SAVE:
        words[index(whole(a) + whole(values[c]))] = words[b]
    elif op == ops.SAVE_BIT:
        bit = mask + whole(values[c])
        _put(words, index(bit >> 6), 1 << (bit & 63), values[b] != 0)
    elif op == ops.MULTIPLY_ADD:
        values[a] = values[b] * values[c] + values[index(mask)]
    elif op == ops.MULTIPLY:
        values[a] = values[b] * values[c]
    elif op == ops.DIVIDE:
        values[a] = values[b] / values[c]
    elif op == ops.MINIMUM:
        values[a] = choose(values[b] < values[c], values[b], values[c])
    elif op == ops.MAXIMUM:
        values[a] = choose(values[c] < values[b], values[b], values[c])
    elif op == ops.LESS:
        values[a] = whole(values[b] < values[c]) ^ want
    elif op == ops.EQUAL:
        values[a] = whole(values[b] == values[c]) ^ want
    elif op == ops.SELECT:
        values[a] = choose(values[b] != 0, values[c], values[index(mask)])
    elif op == ops.ADD_COUNT:
        values[a] += values[c] * popcount((words[b] ^ want) & mask)
    elif op == ops.ADD_MATCH:
        values[a] += values[c] * (words[b] & mask == want)
    elif op == ops.FUNCTION:
        values[a] = apply_function(mask, values[b], values[c])
    elif op == ops.FLIP:
        values[a] = flip(words, values, trail, values[b])
    elif op == ops.PICK:
        values[a] = pick(words, values, trail, whole(b), target, values[index(mask)])
    elif op == ops.UNIT:
        values[a] = draw_unit(words, values)
    elif op == ops.SAMPLE:
        values[a] = draw(words, values, trail, mask, values[b], values[c])
    elif op == ops.PUT:
        _put(words, a, mask, values[b] != 0)
    elif op == ops.CHANGE:
        words[b] |= want
        words[a] = words[a] & ~mask | words[b]
    else:
        fail(words, values, whole(a), values[b])
        following = FAILED
    return following


def _interpret(_: int, pinned: Any, route: int) -> None:
    context = unpin(pinned)
    for span in range(context.routes[route], context.routes[route + 1]):
        counter, stop = whole(context.spans[span, 0]), whole(context.spans[span, 1])
        while counter != stop:
            counter = perform(context, counter)
            if counter == FAILED:
                return


def _apply_function(function: int, x: float, y: float) -> float:
    return apply_function(function, x, y)


def _sample(words: Any, sampler: int, first: float, second: float) -> float:
    return sample(words, sampler, first, second)


@cache
def interpreter() -> Any:
    """The interpreter's machine code. It takes the frame's address, a pinned `Context` and a route."""
    words, numbers = np.zeros(1, np.int64), np.zeros(1)
    routes, spans, trail = np.zeros(1, np.int32), np.zeros((2, 2), np.int32), np.zeros((2, 2), np.int64)
    context = Context(np.zeros(1, ops.INSTRUCTION), numbers, words, routes, spans, words, numbers, trail)
    return callback(_interpret, numba.void(numba.int64, Pinned(numba.typeof(context)), numba.int64))


@cache
def function_caller() -> Any:
    """`apply_function`, for machine code."""
    return callback(_apply_function, "float64(int64, float64, float64)")


@cache
def sample_caller() -> Any:
    """`sample`, for machine code."""
    return callback(_sample, "float64(CPointer(int64), int64, float64, float64)")
