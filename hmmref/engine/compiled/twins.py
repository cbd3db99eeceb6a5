"""What each function of ``steps`` becomes in compiled code.

A small model's state vector is one ``Vector``, and its matrix one panel. A large model's is an
array, worked on a panel at a time. Each step is therefore a pair: the small body, then the large.
"""

# mypy: allow-untyped-defs, allow-untyped-calls

import numpy as np

from hmmref.engine import steps
from hmmref.engine.compiled.elementary import exp
from hmmref.engine.compiled.jit import define
from hmmref.engine.compiled.layout import PANEL
from hmmref.engine.compiled.panels import (
    panel_add,
    panel_log_sum,
    panel_max,
    panel_share,
    panel_sum,
)
from hmmref.engine.compiled.vectors import (
    entries,
    full,
    load,
    max_lanes,
    store,
    sum_lanes,
    where_greater,
    width,
)

PANEL_LANES = (0,) * PANEL


def _panels(x):
    return range(-(-len(x) // PANEL))


def _panel(x, p, blank):
    return load(x, p * PANEL, len(x) - p * PANEL, full(PANEL_LANES, blank))


def _put_panel(x, p, part):
    store(x, p * PANEL, len(x) - p * PANEL, part)


def _row(A, table, t):
    return load(table, t * table.shape[1], table.shape[1], full(A.lanes, 0.0))


def _log_row(A, table, t):
    """The lanes beyond the last state are filled with −inf instead of 0."""
    return load(table, t * table.shape[1], table.shape[1], full(A.lanes, -np.inf))


def _exp_large(x):
    out = np.empty(len(x))
    for p in _panels(x):
        _put_panel(out, p, exp(_panel(x, p, 0.0)))
    return out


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
    return panel_sum(entries(x), None, A.strips, 0, len(A.strips), full(x, 0.0))


def _propagate_large(x, A):
    out, zero = np.empty(len(x)), full(PANEL_LANES, 0.0)
    for p in _panels(x):
        sums = panel_sum(
            entries(x), entries(A.sources), A.strips, A.firsts[p], A.firsts[p + 1], zero
        )
        _put_panel(out, p, sums)
    return out


def _log_propagate(x, A):
    return panel_log_sum(entries(x), None, A.strips, 0, len(A.strips), x)


def _log_propagate_large(x, A):
    out, like = np.empty(len(x)), full(PANEL_LANES, 0.0)
    for p in _panels(x):
        first, last = A.firsts[p], A.firsts[p + 1]
        sums = panel_log_sum(entries(x), entries(A.sources), A.strips, first, last, like)
        _put_panel(out, p, sums)
    return out


def _best_move(x, A, log_b, psi, t):
    best, origin = panel_max(entries(x), None, A.strips, 0, len(A.strips), x)
    store(psi, t * width(x), width(x), origin)
    return best + log_b


def _best_move_large(x, A, log_b, psi, t):
    out = np.empty(len(x))
    for p in _panels(x):
        scores = _panel(log_b, p, -np.inf)
        if max_lanes(scores) > -np.inf:  # in a tagger, few states can emit any one word
            first, last = A.firsts[p], A.firsts[p + 1]
            best, origin = panel_max(entries(x), entries(A.sources), A.strips, first, last, scores)
            store(psi, t * psi.shape[1] + p * PANEL, PANEL, origin)
            scores = best + scores
        _put_panel(out, p, scores)
    return out


def _add_outer(x, y, A, pairs):
    panel_add(entries(x), None, pairs, 0, len(A.strips), y)


def _add_outer_large(x, y, A, pairs):
    for p in _panels(x):
        first, last = A.firsts[p], A.firsts[p + 1]
        panel_add(entries(x), entries(A.sources), pairs, first, last, _panel(y, p, 0.0))


def _add_log_outer(x, sums, y, A, pairs):
    panel_share(entries(x), None, A.strips, 0, len(A.strips), sums, y, pairs)


def _add_log_outer_large(x, sums, y, A, pairs):
    for p in _panels(x):
        first, last, parts = A.firsts[p], A.firsts[p + 1], (_panel(sums, p, 0.0), _panel(y, p, 0.0))
        panel_share(entries(x), entries(A.sources), A.strips, first, last, *parts, pairs)


define(steps.row, _row, steps.row)
define(steps.log_row, _log_row, steps.log_row)
define(steps.exp, exp, _exp_large)
define(steps.put, _put, _put_large)
define(steps.total, lambda x: sum_lanes(x), _total_large)
define(steps.largest, lambda x: max_lanes(x), _largest_large)
define(steps.first_at, _first_at)
define(steps.above, lambda x, least: where_greater(x, least, x, 0.0), steps.above)
define(steps.propagate, _propagate, _propagate_large)
define(steps.log_propagate, _log_propagate, _log_propagate_large)
define(steps.add_log_outer, _add_log_outer, _add_log_outer_large)
define(steps.best_move, _best_move, _best_move_large)
define(steps.add_outer, _add_outer, _add_outer_large)
