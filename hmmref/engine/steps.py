"""The few steps from which the recursions and the emissions' kernels are built, in NumPy.

They have names of their own so that the compiler can overload each with a faster version.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from hmmref.arrays import Floats
from hmmref.engine import logit
from hmmref.errors import InvalidModel

#: A transition matrix, its logarithm, or ``Logits``. A back end may rearrange it: only these steps
#: read it.
Matrix = Any


def checked(r: int, table: Floats) -> int:
    """``r``, if the table has such a row. An emission supplies both, and it may be a user's."""
    if not 0 <= r < len(table):
        raise InvalidModel("the emission's scores name a row that their table does not have")
    return r


def at(A: Matrix, r: int) -> Floats:
    """The matrix of the move into a step whose scores are row r."""
    return A if isinstance(A, np.ndarray) else A.matrices(r)


def tally(At: Matrix, matrix: Floats, r: int, is_last: bool, pairs: Floats) -> None:
    """After a move's ξ has gone into ``pairs``: if the matrix varies, turn it into sums below.

    A back end may put that off until the move that ``is_last`` in its sequence.
    """
    if not isinstance(At, np.ndarray):
        N, A = len(matrix), np.exp(matrix.T) if At.logs else matrix.T
        xi = pairs[:N].T if At.logs else pairs[:N].T * A
        pairs[N:] += logit.sums(xi[None], A[None], At.design[r][None])
        pairs[:N] = 0


def row(A: Matrix, table: Floats, t: int) -> Floats:
    """``table[t]``. Only the compiler uses ``A``."""
    return table[t]  # type: ignore[no-any-return]


def log_row(A: Matrix, table: Floats, t: int) -> Floats:
    """The same for a table of logs, which the compiler must tell apart."""
    return table[t]  # type: ignore[no-any-return]


def put(x: Floats, table: Floats, t: int) -> None:
    table[t] = x


def total(x: Floats) -> float:
    return sum(x.tolist()) if len(x) < 64 else float(x.sum())  # NumPy is slow to start


def inner(x: Floats, y: Floats) -> float:
    """Σ_j x_j y_j"""
    return x.dot(y)  # type: ignore[no-any-return]


def largest(x: Floats) -> float:
    return x.item(x.argmax())  # on a few numbers, max takes four times as long


def first_at(x: Floats, value: float) -> int:
    """The lowest index at which ``x`` reaches ``value``, as it must somewhere."""
    return int((x >= value).argmax())


def above(x: Floats, least: float) -> Floats:
    """``x``, with zero for whatever does not exceed ``least``."""
    return x * (x > least)


def exp(x: Floats) -> Floats:
    """Only for x ≤ 0."""
    return np.exp(x)


def exponentiate(A: Matrix, logs: Floats, table: Floats, shifts: Floats) -> None:
    """Put the largest of each row of ``logs`` in ``shifts``, and exp(row − that) in ``table``."""
    logs.max(axis=1, out=shifts)
    np.exp(logs - shifts[:, None], out=table)


def propagate(x: Floats, A: Floats) -> Floats:
    """Σ_i x_i a_ij, for each j."""
    return x.dot(A)  # type: ignore[no-any-return]


def log_propagate(x: Floats, log_A: Matrix) -> Floats:
    """log Σ_i exp(x_i + log a_ij), for each j."""
    return np.asarray(np.logaddexp.reduce(x[:, None] + log_A))


def best_move(x: Floats, log_A: Matrix, log_b: Floats, psi: NDArray[Any], t: int) -> Floats:
    """max_i (x_i + log a_ij) + log b_j, for each j; the best i goes to ``psi[t, j]``."""
    scores = x[:, None] + log_A
    psi[t, : len(x)] = scores.argmax(axis=0)
    return np.asarray(scores.max(axis=0) + log_b)


def add_outer(x: Floats, y: Floats, A: Matrix, pairs: Floats) -> None:
    """Add x_i y_j to ``pairs``, which is laid out as ``A`` is."""
    top = pairs[: len(x)]
    top += x[:, None].dot(y[None])  # on a few numbers, sooner than x[:, None] * y


def add_log_outer(x: Floats, sums: Floats, y: Floats, log_A: Matrix, pairs: Floats) -> None:
    """Share out each y_j among the terms of ``sums = log_propagate(x, log_A)``, into ``pairs``."""
    pairs[: len(x)] += np.nan_to_num(np.exp(x[:, None] + log_A - sums)) * y


# Passes over numeric data, in which time steps do not depend on each other, copy the data into a
# *block*, a stretch of time at once, with time along the rows. Each operation then works on a whole
# row, however few the states and the coordinates are.


def get(block: Floats, i: int) -> Floats:
    return block[i]  # type: ignore[no-any-return]


def keep(x: Floats, block: Floats, i: int) -> None:
    block[i] = x


def copy_in(table: Floats, start: int, block: Floats, first: int) -> None:
    """Put the columns of ``table``, from step ``start``, into the rows from ``first``.

    Zeros stand for the steps beyond the end of the table.
    """
    part, rows = table[start : start + block.shape[1]], block[first : first + table.shape[1]]
    rows[:, : len(part)], rows[:, len(part) :] = part.T, 0


def copy_out(table: Floats, start: int, block: Floats, first: int) -> None:
    """The reverse of ``copy_in``."""
    part = table[start : start + block.shape[1]]
    part[:] = block[first : first + table.shape[1], : len(part)].T


def zeros(block: Floats) -> Floats:
    """A row of zeros."""
    return np.zeros(block.shape[1])


def combination(coefficients: Floats, block: Floats, first: int) -> Floats:
    """Σ_j coefficients[j] × row (first + j)."""
    return coefficients @ block[first : first + len(coefficients)]


def add_products(x: Floats, block: Floats, first: int, sums: Floats) -> None:
    """Add to each ``sums[j]`` the dot product of x with row (first + j)."""
    sums += block[first : first + len(sums)] @ x


def maximum(x: Floats, y: Floats | float) -> Floats:
    """``y`` where ``x`` is NaN."""
    return np.fmax(x, y)


def log(x: Floats) -> Floats:
    """Only for x ≥ 1."""
    return np.log(x)
