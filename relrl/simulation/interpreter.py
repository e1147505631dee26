"""The interpreter that runs every task's program. `grounding.instructions` says what each instruction does."""

from typing import NamedTuple

import numpy as np

from relrl.grounding import instructions as ops
from relrl.simulation.draws import draw, fail, flip, pick
from relrl.simulation.functions import apply_function
from relrl.simulation.jit import inline, kernel, popcount


class Machine(NamedTuple):
    """A program's code with a frame to run in. `words` and `values` are one array, as integers and as reals."""

    instructions: np.ndarray
    tables: np.ndarray
    routes: np.ndarray
    spans: np.ndarray
    words: np.ndarray
    values: np.ndarray
    trail: np.ndarray


@inline
def _table_entry(machine: Machine, first_row: int, rows: int, index: int) -> float:
    for address in range(first_row, first_row + rows):
        row = machine.instructions[np.uint32(address)]
        index += np.int64(row.b) * popcount((machine.words[row.a] ^ row.want) & row.mask)
    return machine.tables[np.uint32(index)]


@inline
def _put(words: np.ndarray, address: int, mask: int, truth: bool) -> None:
    words[address] = words[address] & ~mask | -np.int64(truth) & mask


@inline
def _pick(machine: Machine, weights: int, count: int, fault: int, normalised: int) -> int:
    total, least = 0.0, 0.0
    for address in range(weights, weights + count):
        total, least = total + machine.values[address], min(least, machine.values[address])
    if least < -1e-9 or not 0 < total < np.inf or (normalised and abs(total - 1) > ops.WEIGHT_TOLERANCE):
        fail(machine.words, machine.values, fault, least if least < -1e-9 else total)
        return 0
    return pick(machine.words, machine.values, machine.trail, weights, count, total)


@kernel
def execute(machine: Machine, route: int) -> None:
    """Runs a route. A fault is left in the frame."""
    words, values, trail = machine.words, machine.values, machine.trail
    words[ops.EPOCH] += 1
    for span in range(machine.routes[route], machine.routes[route + 1]):
        counter, stop = np.int64(machine.spans[span, 0]), machine.spans[span, 1]
        while counter != stop:
            now = machine.instructions[np.uint32(counter)]
            op, a, b, c, mask, want = np.int64(now.op), now.a, now.b, now.c, now.mask, now.want
            target = np.int64(c)
            counter += 1
            if op == ops.CHANCE:
                _put(words, a, mask, flip(words, values, trail, _table_entry(machine, counter, b, target)))
                counter += b
            elif op == ops.DECIDE:
                _put(words, a, mask, _table_entry(machine, counter, b, target) != 0)
                counter += b
            elif op == ops.LOOKUP:
                values[a] = _table_entry(machine, counter, b, target)
                counter += b
            elif op == ops.JUMP_IF_MATCH:
                counter = target if words[a] & mask == want else counter
            elif op == ops.JUMP_UNLESS_MATCH:
                counter = counter if words[a] & mask == want else target
            elif op == ops.JUMP_IF_LESS:
                counter = target if values[a] < values[b] else counter
            elif op == ops.JUMP_UNLESS_LESS:
                counter = counter if values[a] < values[b] else target
            elif op == ops.JUMP_IF_EQUAL:
                counter = target if values[a] == values[b] else counter
            elif op == ops.JUMP_UNLESS_EQUAL:
                counter = counter if values[a] == values[b] else target
            elif op == ops.JUMP:
                counter = target
            elif op == ops.SKIP:
                counter += int(values[a]) - np.int64(b)
            elif op == ops.CALL:
                if words[a + 1] != words[ops.EPOCH]:
                    words[a + 1], words[a + 2], counter = words[ops.EPOCH], counter, target
            elif op == ops.RETURN:
                counter = words[a + 2]
            elif op == ops.MOVE:
                words[a] = words[b]
            elif op == ops.MULTIPLY_ADD:
                values[a] = values[b] * values[c] + values[np.uint32(mask)]
            elif op == ops.ADD_COUNT:
                values[a] += values[c] * popcount((words[b] ^ want) & mask)
            elif op == ops.ADD_MATCH:
                values[a] += values[c] * (words[b] & mask == want)
            elif op == ops.FUNCTION:
                values[a] = apply_function(mask, values[b], values[c])
            elif op == ops.FLIP:
                values[a] = flip(words, values, trail, values[b])
            elif op == ops.PICK:
                values[a] = _pick(machine, np.int64(b), target, mask, want)
            elif op == ops.SAMPLE:
                values[a] = draw(words, values, trail, mask, values[b], values[c])
            elif op == ops.PUT:
                _put(words, a, mask, values[b] != 0)
            elif op == ops.CHANGE:
                words[b] |= want
                words[a] = words[a] & ~mask | words[b]
            elif op == ops.STORE:
                values[a] = values[b] + 0.0  # so that -0.0 and 0.0 make the same state
                if np.isnan(values[b]):
                    fail(words, values, target, 0.0)
            else:
                fail(words, values, np.int64(a), values[b])
                return
