"""The few steps from which the recursions are built, each a line or two of NumPy.

They have names of their own so that the compiler can put a faster twin in the place of each.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from hmmref.arrays import Floats

#: A transition matrix, or its logarithm. A backend may rearrange it: only these steps read it.
Moves = Floats


def row(A: Moves, table: Floats, t: int) -> Floats:
    """``table[t]``. Only the compiler uses ``A``."""
    return table[t]  # type: ignore[no-any-return]


def log_row(A: Moves, table: Floats, t: int) -> Floats:
    """The same for a table of logs, which the compiler must tell apart."""
    return table[t]  # type: ignore[no-any-return]


def put(x: Floats, table: Floats, t: int) -> None:
    table[t] = x


def total(x: Floats) -> float:
    return float(x.sum())


def largest(x: Floats) -> float:
    return float(x.max())


def first_at(x: Floats, value: float) -> int:
    """The lowest index at which ``x`` reaches ``value``, as it must somewhere."""
    return int((x >= value).argmax())


def above(x: Floats, least: float) -> Floats:
    """``x``, with zero for whatever does not exceed ``least``."""
    return x * (x > least)


def exp(x: Floats) -> Floats:
    """Only for x ≤ 0."""
    return np.exp(x)


def propagate(x: Floats, A: Moves) -> Floats:
    """Σ_i x_i a_ij, for each j."""
    return x @ A


def log_propagate(x: Floats, log_A: Moves) -> Floats:
    """log Σ_i exp(x_i + log a_ij), for each j."""
    return np.asarray(np.logaddexp.reduce(x[:, None] + log_A))


def best_move(x: Floats, log_A: Moves, log_b: Floats, psi: NDArray[Any], t: int) -> Floats:
    """max_i (x_i + log a_ij) + log b_j, for each j; the best i goes to ``psi[t, j]``."""
    scores = x[:, None] + log_A
    psi[t] = scores.argmax(axis=0)
    return np.asarray(scores.max(axis=0) + log_b)


def add_outer(x: Floats, y: Floats, A: Moves, pairs: Floats) -> None:
    """Add x_i y_j to ``pairs``, which is laid out as ``A`` is."""
    pairs += np.outer(x, y)


def add_log_outer(x: Floats, sums: Floats, y: Floats, log_A: Moves, pairs: Floats) -> None:
    """Share out each y_j among the terms of ``sums = log_propagate(x, log_A)``, into ``pairs``."""
    pairs += np.nan_to_num(np.exp(x[:, None] + log_A - sums)) * y
