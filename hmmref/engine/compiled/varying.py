"""The compiled ``at`` and ``tally``: a matrix for each step, made and counted a block at a time.

One step's exponentials would wait for each other; a block's do not. Its rows are the K columns of
the design, then a_ij for each (i, j), then ξ for each (i, j).
"""

# mypy: allow-untyped-defs, allow-untyped-calls

import numpy as np

from hmmref.engine import steps
from hmmref.engine.compiled.jit import define
from hmmref.engine.compiled.layout import BLOCK
from hmmref.engine.steps import (
    add_products,
    combination,
    copy_in,
    exp,
    get,
    keep,
    log,
    maximum,
    zeros,
)


def _at(A, r):
    strips, lanes, (w, design, transposed, logs, block, stack, held) = A
    if held[0] != r // BLOCK:
        held[0] = r // BLOCK
        copy_in(design, held[0] * BLOCK, block, 0)
        for i in range(len(w)):
            _fill_row(w, i, transposed, logs, block, stack)
    return stack[r % BLOCK][: len(strips)], lanes


def _fill_row(w, i, transposed, logs, block, stack):
    """Row i of each matrix: into the ``stack`` as it is wanted, and the block as probabilities."""
    N, _, K = w.shape
    first, best, mass = K + i * N, zeros(block) - np.inf, zeros(block)
    for j in range(N):
        logit = combination(w[i, j, 1:], block, 1) + w[i, j, 0]
        keep(logit, block, first + j)
        best = maximum(best, logit)
    for j in range(N):
        keep(get(block, first + j) - best, block, first + j)
        if logs:
            _stack_up(block[first + j], stack, i, j, transposed)
        keep(exp(get(block, first + j)), block, first + j)
        mass = mass + get(block, first + j)
    share = (zeros(block) + 1.0) / mass
    for j in range(N):
        keep(get(block, first + j) * share, block, first + j)
        if not logs:
            _stack_up(block[first + j], stack, i, j, transposed)
    if logs:
        keep(log(mass), block, len(block) - 1)
        for t in range(BLOCK):
            for j in range(N):
                stack[t, j if transposed else i, i if transposed else j] -= block[-1, t]


def _stack_up(entries, stack, i, j, transposed):
    row, column = (np.uintp(j), np.uintp(i)) if transposed else (np.uintp(i), np.uintp(j))
    for t in range(BLOCK):
        stack[t, row, column] = entries[t]


def _tally(At, matrix, r, is_last, pairs):
    strips, lanes, (w, _, _, logs, block, _, _) = At
    N, _, K = w.shape
    for j in range(len(lanes)):  # with constant bounds, a small model's loops are unrolled
        for i in range(len(lanes)):
            if i < N and j < N:
                block[np.uintp(K + (N + i) * N + j), np.uintp(r % BLOCK)] = pairs[j, i]
    for j in range(len(lanes) if len(lanes) <= 8 else N):
        for i in range(len(lanes)):
            pairs[j, i] = 0
    if is_last or r % BLOCK == 0:
        for i in range(N):
            _add_sums(N, K, i, logs, block, pairs[len(strips) :, i])


def _add_sums(N, K, i, logs, block, sums):
    """Those that ``logit.derivatives`` reads, for the moves out of state i."""
    a, xi, gamma = K + i * N, K + (N + i) * N, zeros(block)
    for j in range(N):
        if not logs:  # the scaled pass leaves out the factor a_ij
            keep(get(block, xi + j) * get(block, a + j), block, xi + j)
        gamma = gamma + get(block, xi + j)
    for j in range(N):
        expected = gamma * get(block, a + j)
        add_products(get(block, xi + j) - expected, block, 0, sums[j * K : j * K + K])
        keep(zeros(block), block, xi + j)
        for other in range(j):
            for k in range(K):
                place = N * K + ((j * K + k) * N + other) * K
                both = expected * get(block, a + other) * get(block, k)
                add_products(both, block, 0, sums[place : place + k + 1])


define(steps.at, lambda A, r: A, varying=_at)
define(steps.tally, lambda At, matrix, r, is_last, pairs: None, varying=_tally)
