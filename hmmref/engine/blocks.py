"""Steps for passes over numeric data, in which time steps do not depend on each other.

Such a pass copies the data into a *block*, a stretch of time at once, with time along the rows.
Each operation then works on a whole row, however few the states and the coordinates are.
"""

import numpy as np

from hmmref.arrays import Floats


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
    return np.maximum(x, y)


def log(x: Floats) -> Floats:
    """Only for x ≥ 1."""
    return np.log(x)
