"""The exact value of a fixed policy, by linear algebra on one strongly connected block of its chain at a time."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph, linalg

from relrl import limits
from relrl.planning.exact.mdp import STOP, Mdp, state_count, transitions
from relrl.simulation.jit import entry, kernel

_SMALL_BLOCK = 128
_CHEAP_ELIMINATION = 2e8
_KRYLOV_STEPS = 400
_ERROR = 1e-10
_LEAK, _GAIN = -2, -1
"""After a row's band come the chance of leaving the block, and the reward with what leaving is worth."""


class _Blocks(NamedTuple):
    """Block b is `order[starts[b] : starts[b + 1]]`, and leads only to earlier ones. `places` inverts `order`."""

    order: np.ndarray
    starts: np.ndarray
    places: np.ndarray


def evaluate_policy(mdp: Mdp, policy: np.ndarray, values: np.ndarray) -> np.ndarray | None:
    """Overwrites the values of the states that do not stop. If the policy never leaves some block, gives that."""
    blocks, band = _blocks(mdp, policy), _new_band(_SMALL_BLOCK, _SMALL_BLOCK)
    block, count = 0, len(blocks.starts) - 1
    while (block := _solve_blocks(mdp, policy, blocks, block, count, band, values)) < count:
        states = blocks.order[blocks.starts[block] : blocks.starts[block + 1]]
        if len(states) <= _SMALL_BLOCK or not _solve_large_block(mdp, policy, blocks, block, values):
            return states
        block += 1
    return None


def _new_band(size: int, reach: int) -> np.ndarray:
    """Row r holds column c at place `c - r + reach`."""
    limits.TRANSITIONS.check(size * (2 * reach + 3), "Evaluating a policy that takes very long to end")
    return np.zeros((size, 2 * reach + 3))


def _blocks(mdp: Mdp, policy: np.ndarray) -> _Blocks:
    count, moving = state_count(mdp), policy != STOP
    rows, sizes = transitions(mdp)[policy[moving]], np.zeros(count + 1, np.int32)
    sizes[1:][moving] = np.diff(rows.indptr)
    chain = sparse.csr_array((rows.data, rows.indices, np.cumsum(sizes, dtype=np.int32)), (count, count))
    _, labels = csgraph.connected_components(chain, connection="strong")
    assert (np.repeat(labels, sizes[1:]) >= labels[chain.indices]).all(), "scipy numbers a block after its successors"
    order, places = np.argsort(labels, kind="stable"), np.empty(count, np.int64)
    places[order] = np.arange(count)
    return _Blocks(order, np.append(0, np.cumsum(np.bincount(labels))), places)


def _solve_large_block(mdp: Mdp, policy: np.ndarray, blocks: _Blocks, block: int, values: np.ndarray) -> bool:
    """Elimination is always accurate. Where it is slow, other methods are tried first."""
    start, stop = blocks.starts[block : block + 2]
    states = blocks.order[start:stop].copy()
    rows = transitions(mdp)[policy[states]]
    within = rows[:, states]
    if mdp.discount == 1 and within.nnz == rows.nnz:
        return False
    blocks.order[start:stop] = states[csgraph.reverse_cuthill_mckee(within + within.T, symmetric_mode=True)]
    blocks.places[blocks.order[start:stop]] = np.arange(start, stop)
    sources, targets = (blocks.places[states[ends]] for ends in within.tocoo().coords)
    reach = int(np.abs(sources - targets).max())
    if len(states) * reach**2 > _CHEAP_ELIMINATION:
        values[states] = 0
        gains = mdp.rewards[policy[states]] + mdp.discount * (rows @ values)
        system = sparse.eye_array(len(states), format="csr") - mdp.discount * within
        for method in (_krylov, _factors):
            with suppress(RuntimeError), np.errstate(all="ignore"):  # SuperLU's word for a singular matrix
                if (found := _certified(system, gains, method(system))) is not None:
                    values[states] = found
                    return True
    return _solve_blocks(mdp, policy, blocks, block, block + 1, _new_band(len(states), reach), values) > block


def _krylov(system: sparse.csr_array) -> Callable[[np.ndarray], np.ndarray]:
    return lambda right: linalg.bicgstab(system, right, rtol=1e-9, maxiter=_KRYLOV_STEPS)[0]


def _factors(system: sparse.csr_array) -> Callable[[np.ndarray], np.ndarray]:
    return linalg.splu(system.tocsc()).solve


def _certified(
    system: sparse.csr_array, gains: np.ndarray, solve: Callable[[np.ndarray], np.ndarray]
) -> np.ndarray | None:
    """A solution's error is at most its residual times the expected steps in the block, which are solved for too."""
    steps = solve(np.ones(len(gains)))
    if not (steps.min() > 0 and (system @ steps).min() > 0.5):
        return None
    found = solve(gains)
    found += solve(gains - system @ found)
    error = 2 * steps.max() * np.abs(gains - system @ found).max()
    return found if error <= _ERROR * np.abs(found).max() < np.inf else None


@entry
def _solve_blocks(
    mdp: Mdp, policy: np.ndarray, blocks: _Blocks, first: int, stop: int, band: np.ndarray, values: np.ndarray
) -> int:
    """Solves the blocks from `first` up to `stop`, or up to one that is too large or has no way out, and gives that."""
    reach = (band.shape[1] - 3) // 2
    for block in range(first, stop):
        start, size = blocks.starts[block], blocks.starts[block + 1] - blocks.starts[block]
        if policy[blocks.order[start]] == STOP:
            continue
        if size > len(band):
            return block
        for row in range(size):
            for column in range(max(0, row - reach), min(size, row + reach + 1)):
                band[row, column - row + reach] = 0
            choice = policy[blocks.order[start + row]]
            _write_equation(mdp, choice, blocks.places, start, reach - row, band[row], values)
        if not _eliminate(band, size, reach):
            return block
        for row in range(size):
            total = band[row, _GAIN]
            for column in range(max(0, row - reach), row):
                total += band[row, column - row + reach] * values[blocks.order[start + column]]
            values[blocks.order[start + row]] = total / band[row, reach]
    return stop


@kernel
def _write_equation(
    mdp: Mdp, choice: int, places: np.ndarray, start: int, shift: int, row: np.ndarray, values: np.ndarray
) -> None:
    row[_LEAK], row[_GAIN] = 1 - mdp.discount, mdp.rewards[choice]
    for edge in range(mdp.first_edge[choice], mdp.first_edge[choice + 1]):
        target, weight = mdp.targets[edge], mdp.discount * mdp.probabilities[edge]
        if places[target] >= start:
            row[places[target] - start + shift] += weight
        else:
            row[_LEAK] += weight
            row[_GAIN] += weight * values[target]


@kernel
def _eliminate(band: np.ndarray, size: int, reach: int) -> bool:
    """Grassmann, Taksar and Heyman's elimination, which never subtracts and so keeps tiny probabilities exact."""
    for pivot in range(size - 1, -1, -1):
        first, leaving = max(0, pivot - reach), band[pivot, _LEAK]
        for column in range(first, pivot):
            leaving += band[pivot, column - pivot + reach]
        if leaving == 0:
            return False
        band[pivot, reach] = leaving
        for row in range(first, pivot):
            share = band[row, pivot - row + reach] / leaving
            if share:
                for column in range(first, pivot):
                    band[row, column - row + reach] += share * band[pivot, column - pivot + reach]
                band[row, _LEAK] += share * band[pivot, _LEAK]
                band[row, _GAIN] += share * band[pivot, _GAIN]
    return True
