"""The innermost loops: down the strips of one panel, giving a vector with a lane for each j.

Strip k belongs to state ``sources[k]``, or to state k where ``sources`` is ``None``.
"""

# mypy: allow-untyped-defs, allow-untyped-calls

import numpy as np

from hmmref.engine.compiled.elementary import exp, log
from hmmref.engine.compiled.vectors import full, load, max_lanes, store, where_greater, width

NEGLIGIBLE = -45.0  # exp of this is a five-thousandth of the rounding error of 1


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
        store(pairs, k * width(y), width(y), _strip(pairs, k, y) + share * y)


def panel_add(x, sources, strips, first, last, y):
    """Add x_i y_j to ``strips``."""
    for k in _span(first, last, y):
        sums = _strip(strips, k, y) + y * x[k if sources is None else sources[k]]
        store(strips, k * width(y), width(y), sums)
