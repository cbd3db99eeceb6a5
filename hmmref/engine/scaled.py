"""Forward, backward and expected counts in plain probabilities, rescaled and guarded.

``ends[0]`` is π, and ``ends[1]`` the weight of ending in each state. Step t's emissions are
``B[rows[t]]``, times ``exp(shifts[rows[t]])`` if there are ``shifts``. ``At`` is the transpose of
A. ``at`` gives the matrix of one step: A itself, unless the transitions depend on covariates.

Rescaling keeps the *sum* of α in range, but one state can still underflow and be needed later. The
lines of ``forward`` about ``error`` notice that, and give NaN so that the sequence is redone in
logs. Skip them at first: the end of the file says why they suffice.
"""

import math

import numpy as np

from hmmref.arrays import Floats, Indices
from hmmref.engine.steps import (
    Matrix,
    above,
    add_outer,
    at,
    checked,
    exponentiate,
    inner,
    propagate,
    put,
    row,
    tally,
    total,
)

TINY = 1e-300
MAX_ERROR = 1e260  # in units of TINY, relative to Σα
POSITIVE_FROM = 1e-100
RESCALE_BELOW = 1e-30

#: ``ends``, ``positive``, ``B`` and ``shifts``, as ``forward`` takes them.
Parameters = tuple[Floats, bool, Floats, Floats]
#: Rows and bounds; the range of sequences to do; the table and the results to fill. Sequence k is
#: steps ``bounds[k]`` to ``bounds[k + 1]``.
Work = tuple[Indices, Indices, int, int, Floats, Floats]


def from_logs(A: Matrix, log_B: Floats, B: Floats, shifts: Floats, first: int, last: int) -> None:
    """Turn these rows of log densities into weights of at most 1, once for both passes."""
    exponentiate(A, log_B[first:last], B[first:last], shifts[first:last])


def forward(
    A: Matrix, ends: Floats, positive: bool, B: Floats, shifts: Floats, rows: Indices, table: Floats
) -> float:
    """log P(O), or NaN if underflow may matter. Fills ``table``, if any, with α / Σα."""
    alpha, end = row(A, ends, 0), row(A, ends, 1)
    error, total_error, log_scale = alpha * 0.0, 1 / POSITIVE_FROM, 0.0
    for t in range(len(rows)):
        r = checked(rows[t], B)
        b, A_t = row(A, B, r), at(A, r)
        alpha = (propagate(alpha, A_t) if t else alpha) * b
        if len(shifts):
            log_scale += shifts[r]
        if not positive:
            alpha = above(alpha, TINY)  # many processors crawl on the numbers just above zero
            error = propagate(error, A_t) * b + 1.0
            total_error = total(error)
        mass = total(alpha)
        if not total_error < MAX_ERROR * mass:
            return np.nan
        if len(table):
            put(alpha / mass, table, t)
        if mass < RESCALE_BELOW:  # a logarithm at every step would cost more than all the rest
            alpha, error, log_scale = alpha / mass, error / mass, log_scale + math.log(mass)
    mass = inner(alpha, end)
    return log_scale + math.log(mass) if inner(error, end) + 1 < MAX_ERROR * mass else np.nan


def backward(
    At: Matrix, ends: Floats, B: Floats, rows: Indices, table: Floats, pairs: Floats
) -> None:
    """Turn ``table`` from α / Σα into γ. Unless empty, ``pairs[j, i]`` gains Σ_t ξ_t(i, j) / a_ij.

    ``onward`` is b_j(o_{t+1}) β_{t+1}(j).
    """
    T = len(rows)
    alpha, beta = row(At, table, T - 1), row(At, ends, 1)
    onward, At_next = beta, at(At, rows[T - 1])
    for t in range(T - 1, -1, -1):
        r, mass = rows[t], inner(alpha, beta)
        share = alpha / mass
        if len(pairs) and t < T - 1:
            add_outer(onward, share, At_next, pairs)
            tally(At, At_next, rows[t + 1], t == 0, pairs)
        alpha = row(At, table, t - 1 if t else 0)  # read before the write below, only for speed
        put(share * beta, table, t)
        if mass < RESCALE_BELOW:
            beta = beta / mass
        onward, At_next = beta * row(At, B, r), at(At, r)
        beta = propagate(onward, At_next)


def forward_each(A: Matrix, parameters: Parameters, work: Work) -> bool:
    """``forward`` for each sequence. Says whether any must be redone in logs."""
    ends, positive, B, shifts = parameters
    rows, bounds, first, last, table, results = work
    redo = False
    for k in range(first, last):
        steps = slice(bounds[k], bounds[k + 1])
        results[k] = forward(A, ends, positive, B, shifts, rows[steps], table[steps])
        redo |= math.isnan(results[k])
    return redo


def smooth_each(A: Matrix, At: Matrix, pairs: Floats, parameters: Parameters, work: Work) -> bool:
    """The same, with ``backward`` over each sequence while its α is still in the cache."""
    ends, _, B, _ = parameters
    rows, bounds, first, last, table, results = work
    redo = False
    for k in range(first, last):
        if forward_each(A, parameters, (rows, bounds, k, k + 1, table, results)):
            redo = True
        else:
            steps = slice(bounds[k], bounds[k + 1])
            backward(At, ends, B, rows[steps], table[steps], pairs)
    return redo


def sum_gammas(
    A: Matrix, gamma: Floats, rows: Indices, bounds: Indices, ends: Floats, sums: Floats
) -> None:
    """Add the first and the last γ of each sequence to ``ends``, and γ_t to ``sums[rows[t]]``."""
    for k in range(len(bounds) - 1):
        put(row(A, ends, 0) + row(A, gamma, bounds[k]), ends, 0)
        put(row(A, ends, 1) + row(A, gamma, bounds[k + 1] - 1), ends, 1)
    for t in range(len(rows)):
        put(row(A, sums, rows[t]) + row(A, gamma, t), sums, rows[t])


# Why the guard suffices
#
# Beside α, ``forward`` carries ``error``, a bound on what underflow has cost each state, in units
# of TINY. The result stands only if the bound is below MAX_ERROR × Σα at every step and at the end.
#
# - In one step, underflow costs a state about TINY = 1e-300 at most, however small its transitions
#   and emission are: each of its N + 2 factors and products loses under 1e-307, and α is cut off at
#   TINY.
# - The recursion is linear with no negative term, so what was lost earlier would have moved on just
#   as α does. The bound moves that way too, and gains 1 a step. So it does bound the error in α,
#   which is below TINY × MAX_ERROR = 1e-40 of the total.
# - A unit added to state j at step t reaches the end as β_t(j). So the final bound is the sum of
#   all β, scaled to make Σ_j α β = 1, and none of them exceeds MAX_ERROR: β cannot overflow. Its
#   underflow is measured against a sum of at least RESCALE_BELOW / MAX_ERROR, and costs γ less than
#   1e-30.
# - If the chain is ``positive``, with no transition or end weight below POSITIVE_FROM, each state
#   gets that share of Σα afresh at each step, and an old loss is gone in its rounding. The bound
#   need not be carried: 1 / POSITIVE_FROM will do.
