"""What each function of ``steps`` becomes in compiled code.

A small model's state vector is one ``Vector``, and its matrix one panel. A large model's is an
array, worked on a panel at a time. Each step is therefore a pair: the small body, then the large.
"""

# mypy: allow-untyped-defs, allow-untyped-calls

import numpy as np

from hmmref.engine import steps
from hmmref.engine.compiled.jit import define
from hmmref.engine.compiled.layout import BLOCK, PANEL
from hmmref.engine.compiled.vectors import (
    entries,
    exp,
    full,
    load,
    log,
    max_lanes,
    store,
    sum_lanes,
    where_greater,
    width,
)
from hmmref.engine.steps import largest, log_row, put, total

PANEL_LANES = (0,) * PANEL
BLOCK_LANES = (0,) * BLOCK
NEGLIGIBLE = -45.0  # exp of this is a five-thousandth of the rounding error of 1


# The innermost loops go down the strips of one panel, and give a vector with a lane for each j.
# Strip k belongs to state ``sources[k]``, or to state k where ``sources`` is ``None``.


def _span(first, last, like):
    """The smallest panels are square, and constant bounds let the compiler unroll their loops.

    A caller cannot supply them: each function is optimised before it is inlined.
    """
    return range(width(like)) if width(like) <= 8 else range(first, last)


def _strip(strips, k, like):
    return load(strips, k * width(like), width(like), like)


def _term(x, sources, strips, k, like):
    return _strip(strips, k, like) * x[k if sources is None else sources[k]]


def panel_sum(x, sources, strips, first, last, zero):
    """Σ_i x_i a_ij"""
    out = zero
    span = _span(first, last, zero)
    for k in range(span.start, span.stop, 4):  # or each addition would wait for the last
        one = _term(x, sources, strips, k, zero) + _term(x, sources, strips, k + 1, zero)
        if width(zero) == 2:
            return one
        two = _term(x, sources, strips, k + 2, zero) + _term(x, sources, strips, k + 3, zero)
        out = out + (one + two)
    return out


def panel_max(x, sources, strips, first, last, like):
    """max_i (x_i + log a_ij), and the i that attains it."""
    best, origin = full(like, -np.inf), full(like, 0.0)
    for k in _span(first, last, like):
        i = k if sources is None else sources[k]
        score = _strip(strips, k, best) + x[i]
        origin = where_greater(score, best, i, origin)  # strictly, so a tie keeps the lowest i
        best = where_greater(score, best, score, best)
    return best, origin


def panel_log_sum(x, sources, strips, first, last, like):
    """log Σ_i exp(x_i + log a_ij). Where one term outweighs the rest, it needs no exp or log."""
    best, sums = panel_max(x, sources, strips, first, last, like)[0], full(like, 0.0)
    for k in _span(first, last, like):
        gap = _strip(strips, k, best) + x[k if sources is None else sources[k]] - best
        if max_lanes(where_greater(full(gap, 0.0), gap, gap, -np.inf)) > NEGLIGIBLE:
            sums = sums + exp(gap)
        else:
            sums = sums + where_greater(gap, NEGLIGIBLE, 1.0, 0.0)
    return best + log(where_greater(sums, 1.0, sums, 1.0)) if max_lanes(sums) > 1 else best


def panel_share(x, sources, strips, first, last, sums, y, pairs):
    """Add exp(x_i + log a_ij − sums_j) y_j to ``pairs``."""
    for k in _span(first, last, y):
        share = exp(_strip(strips, k, y) + x[k if sources is None else sources[k]] - sums)
        _add_strip(pairs, k, share * y)


def panel_add(x, sources, strips, first, last, y):
    """Add x_i y_j to ``strips``."""
    for k in _span(first, last, y):
        _add_strip(strips, k, y * x[k if sources is None else sources[k]])


# The steps of the recursions.


def _panels(x):
    return range(-(-len(x) // PANEL))


def _panel(x, p, fill):
    return load(x, p * PANEL, len(x) - p * PANEL, full(PANEL_LANES, fill))


def _put_panel(x, p, part):
    store(x, p * PANEL, len(x) - p * PANEL, part)


def _row(A, table, t):
    return load(table, t * table.shape[1], table.shape[1], full(A[1], 0.0))


def _log_row(A, table, t):
    """The lanes beyond the last state are filled with −inf instead of 0."""
    return load(table, t * table.shape[1], table.shape[1], full(A[1], -np.inf))


def _exp_large(x):
    out = np.empty(len(x))
    for p in _panels(x):
        _put_panel(out, p, exp(_panel(x, p, 0.0)))
    return out


def _exponentiate(A, logs, table, shifts):
    for r in range(len(logs)):
        x = log_row(A, logs, r)
        shifts[r] = shift = largest(x)
        put(steps.exp(x - shift), table, r)


def _put(x, table, t):
    store(table, t * table.shape[1], table.shape[1], x)


def _put_large(x, table, t):
    for j in range(len(x)):
        table[t, j] = x[j]


def _total_large(x):
    sums = full(PANEL_LANES, 0.0)
    for p in _panels(x):
        sums = sums + _panel(x, p, 0.0)
    return sum_lanes(sums)


def _largest_large(x):
    best = full(PANEL_LANES, -np.inf)
    for p in _panels(x):
        part = _panel(x, p, -np.inf)
        best = where_greater(part, best, part, best)
    return max_lanes(best)


def _first_at(x, value):
    values, j = entries(x), 0
    while values[j] < value:
        j += 1
    return j


def _propagate(x, A):
    strips, _ = A
    return panel_sum(entries(x), None, strips, 0, len(strips), full(x, 0.0))


def _propagate_large(x, A):
    strips, sources, firsts = A
    out, zero = np.empty(len(x)), full(PANEL_LANES, 0.0)
    for p in _panels(x):
        sums = panel_sum(entries(x), entries(sources), strips, firsts[p], firsts[p + 1], zero)
        _put_panel(out, p, sums)
    return out


def _log_propagate(x, A):
    strips, _ = A
    return panel_log_sum(entries(x), None, strips, 0, len(strips), x)


def _log_propagate_large(x, A):
    strips, sources, firsts = A
    out, like = np.empty(len(x)), full(PANEL_LANES, 0.0)
    for p in _panels(x):
        first, last = firsts[p], firsts[p + 1]
        sums = panel_log_sum(entries(x), entries(sources), strips, first, last, like)
        _put_panel(out, p, sums)
    return out


def _best_move(x, A, log_b, psi, t):
    strips, _ = A
    best, origin = panel_max(entries(x), None, strips, 0, len(strips), x)
    store(psi, t * width(x), width(x), origin)
    return best + log_b


def _best_move_large(x, A, log_b, psi, t):
    strips, sources, firsts = A
    out = np.empty(len(x))
    for p in _panels(x):
        scores = _panel(log_b, p, -np.inf)
        if max_lanes(scores) > -np.inf:  # in a tagger, few states can emit any one word
            first, last = firsts[p], firsts[p + 1]
            best, origin = panel_max(entries(x), entries(sources), strips, first, last, scores)
            store(psi, t * psi.shape[1] + p * PANEL, PANEL, origin)
            scores = best + scores
        _put_panel(out, p, scores)
    return out


def _add_outer(x, y, A, pairs):
    strips, _ = A
    panel_add(entries(x), None, pairs, 0, len(strips), y)


def _add_outer_large(x, y, A, pairs):
    _, sources, firsts = A
    for p in _panels(x):
        first, last = firsts[p], firsts[p + 1]
        panel_add(entries(x), entries(sources), pairs, first, last, _panel(y, p, 0.0))


def _add_log_outer(x, sums, y, A, pairs):
    strips, _ = A
    panel_share(entries(x), None, strips, 0, len(strips), sums, y, pairs)


def _add_log_outer_large(x, sums, y, A, pairs):
    strips, sources, firsts = A
    for p in _panels(x):
        first, last, parts = firsts[p], firsts[p + 1], (_panel(sums, p, 0.0), _panel(y, p, 0.0))
        panel_share(entries(x), entries(sources), strips, first, last, *parts, pairs)


def _add_strip(strips, k, x):
    store(strips, k * width(x), width(x), _strip(strips, k, x) + x)


define(steps.row, _row, steps.row)
define(steps.log_row, _log_row, steps.log_row)
define(steps.exp, exp, _exp_large)
define(steps.put, _put, _put_large)
define(steps.total, lambda x: sum_lanes(x), _total_large)
define(steps.inner, lambda x, y: total(x * y))
define(steps.largest, lambda x: max_lanes(x), _largest_large)
define(steps.first_at, _first_at)
define(steps.exponentiate, _exponentiate)
define(steps.above, lambda x, least: where_greater(x, least, x, 0.0), steps.above)
define(steps.propagate, _propagate, _propagate_large)
define(steps.log_propagate, _log_propagate, _log_propagate_large)
define(steps.add_log_outer, _add_log_outer, _add_log_outer_large)
define(steps.best_move, _best_move, _best_move_large)
define(steps.add_outer, _add_outer, _add_outer_large)


# The steps on a block, whose every row is one vector.


def _get(block, i):
    return load(block, i * BLOCK, BLOCK, full(BLOCK_LANES, 0.0))


def _copy_in(table, start, block, first):
    count = min(BLOCK, len(table) - start)
    for i in range(table.shape[1]):
        if count < BLOCK:
            store(block, (first + i) * BLOCK, BLOCK, full(BLOCK_LANES, 0.0))
        for t in range(count):
            block[first + i, t] = table[np.uintp(start + t), i]  # unsigned, so it cannot wrap


def _copy_out(table, start, block, first):
    for i in range(table.shape[1]):
        for t in range(min(BLOCK, len(table) - start)):
            table[np.uintp(start + t), i] = block[first + i, t]


def _combination(coefficients, block, first):
    out = full(BLOCK_LANES, 0.0)
    for j in range(len(coefficients)):
        out = out + _get(block, first + j) * coefficients[j]
    return out


def _add_products(x, block, first, sums):
    for j in range(len(sums)):
        sums[j] += sum_lanes(x * _get(block, first + j))


define(steps.get, _get)
define(steps.keep, lambda x, block, i: store(block, i * BLOCK, BLOCK, x))
define(steps.copy_in, _copy_in)
define(steps.copy_out, _copy_out)
define(steps.zeros, lambda block: full(BLOCK_LANES, 0.0))
define(steps.combination, _combination)
define(steps.add_products, _add_products)
define(steps.maximum, lambda x, y: where_greater(x, y, x, y))
define(steps.log, log)
