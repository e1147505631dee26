"""The exact value of a fixed policy, by linear algebra on one strongly connected block of its chain at a time."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph, linalg

from relrl.planning.mdp import STOP, Mdp, state_count, transitions
from relrl.simulation.jit import entry, kernel

_LARGEST_DENSE = 128
_KRYLOV_STEPS = 400
_RESIDUAL = 1e-14
_LEAK, _GAIN = _LARGEST_DENSE, _LARGEST_DENSE + 1
"""The dense system's last two columns: the chance of leaving the block, and the reward with what leaving is worth."""


class _Blocks(NamedTuple):
    """Block b is `order[starts[b] : starts[b + 1]]`, and leads only to earlier ones. `places` inverts `order`."""

    order: np.ndarray
    starts: np.ndarray
    places: np.ndarray


def evaluate_policy(mdp: Mdp, policy: np.ndarray, values: np.ndarray) -> np.ndarray | None:
    """Overwrites the values of the states that do not stop. If the policy never leaves some block, gives that."""
    blocks, dense = _blocks(mdp, policy), np.zeros((_LARGEST_DENSE, _GAIN + 1))
    block = 0
    while (block := _solve_small_blocks(mdp, policy, blocks, block, dense, values)) < len(blocks.starts) - 1:
        states = blocks.order[blocks.starts[block] : blocks.starts[block + 1]]
        if len(states) <= _LARGEST_DENSE or not _solve_large_block(mdp, policy[states], states, values):
            return states
        block += 1
    return None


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


def _solve_large_block(mdp: Mdp, choices: np.ndarray, states: np.ndarray, values: np.ndarray) -> bool:
    """A Krylov method suits chains that mix fast, whose factors would be dense; factorising suits the others."""
    rows = transitions(mdp)[choices]
    within = rows[:, states]
    if mdp.discount == 1 and within.nnz == rows.nnz:
        return False
    guess, values[states] = values[states], 0
    gains = mdp.rewards[choices] + mdp.discount * (rows @ values)
    system = sparse.eye_array(len(states), format="csr") - mdp.discount * within
    with np.errstate(all="ignore"):
        for _ in range(2):
            guess = guess + linalg.bicgstab(system, gains - system @ guess, rtol=1e-10, maxiter=_KRYLOV_STEPS)[0]
        is_exact = np.abs(gains - system @ guess).max() <= _RESIDUAL * np.abs(guess).max() < np.inf
    values[states] = guess if is_exact else linalg.spsolve(system.tocsc(), gains)
    return True


@entry
def _solve_small_blocks(
    mdp: Mdp, policy: np.ndarray, blocks: _Blocks, first: int, dense: np.ndarray, values: np.ndarray
) -> int:
    """Solves blocks from `first` on, and gives the next that is large or has no way out."""
    for block in range(first, len(blocks.starts) - 1):
        start, size = blocks.starts[block], blocks.starts[block + 1] - blocks.starts[block]
        if policy[blocks.order[start]] == STOP:
            continue
        if size > _LARGEST_DENSE:
            return block
        for row in range(size):
            _write_equation(mdp, policy[blocks.order[start + row]], blocks.places, start, size, dense[row], values)
        if not _eliminate(dense, size):
            return block
        for row in range(size):
            total = dense[row, _GAIN]
            for column in range(row):
                total += dense[row, column] * values[blocks.order[start + column]]
            values[blocks.order[start + row]] = total / dense[row, row]
    return len(blocks.starts) - 1


@kernel
def _write_equation(
    mdp: Mdp, choice: int, places: np.ndarray, start: int, size: int, row: np.ndarray, values: np.ndarray
) -> None:
    for column in range(size):
        row[column] = 0
    row[_LEAK], row[_GAIN] = 1 - mdp.discount, mdp.rewards[choice]
    for edge in range(mdp.first_edge[choice], mdp.first_edge[choice + 1]):
        target, weight = mdp.targets[edge], mdp.discount * mdp.probabilities[edge]
        if places[target] >= start:
            row[places[target] - start] += weight
        else:
            row[_LEAK] += weight
            row[_GAIN] += weight * values[target]


@kernel
def _eliminate(dense: np.ndarray, size: int) -> bool:
    """Grassmann, Taksar and Heyman's elimination, which never subtracts and so keeps tiny probabilities exact."""
    for pivot in range(size - 1, -1, -1):
        leaving = dense[pivot, _LEAK]
        for column in range(pivot):
            leaving += dense[pivot, column]
        if leaving == 0:
            return False
        dense[pivot, pivot] = leaving
        for row in range(pivot):
            share = dense[row, pivot] / leaving
            if share:
                for column in range(pivot):
                    dense[row, column] += share * dense[pivot, column]
                dense[row, _LEAK] += share * dense[pivot, _LEAK]
                dense[row, _GAIN] += share * dense[pivot, _GAIN]
    return True
