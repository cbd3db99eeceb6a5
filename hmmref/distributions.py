"""From weights or counts to rows that sum to 1."""

import numpy as np
from numpy.typing import ArrayLike

from hmmref.arrays import Floats, ratio
from hmmref.checks import parameter, refuse_entries
from hmmref.errors import InvalidModel


def normalize(rows: ArrayLike) -> Floats:
    """Rescale a list of non-negative numbers, or each row of a table, to sum to 1."""
    array = np.atleast_1d(parameter(rows, "rows"))
    refuse_entries(array, array < 0, "rows", "a weight cannot be negative")
    empty = np.flatnonzero(~array.any(axis=-1))
    if empty.size:
        raise InvalidModel(f"row {empty[0]} is all zeros, so it cannot be rescaled to sum to 1")
    # A power of two rescales without rounding, and keeps the sum from overflowing.
    array = np.ldexp(array, -np.frexp(array.max(axis=-1, keepdims=True))[1])
    return from_counts(array, array)


def from_counts(counts: Floats, previous: Floats, pseudocount: float = 0) -> Floats:
    """Turn rows of counts into distributions.

    The zeros of ``previous`` get no pseudocount, and a row with no counts keeps its previous value.
    """
    if pseudocount:
        counts = counts + pseudocount * (previous > 0)
    return ratio(counts, np.add.reduce(counts, -1, keepdims=True), previous)


def log_of_positives(table: Floats) -> float:
    """Σ log p over the entries that are not zero: the log prior behind a pseudocount of 1."""
    return float(np.log(table[table > 0]).sum())
