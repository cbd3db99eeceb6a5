"""Tables whose rows are probability distributions: checking, normalising and drawing."""

from numbers import Real
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hmmref.errors import InvalidModel

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]
Seed = int | np.random.Generator | None

SUM_TOLERANCE = 1e-6


def parameter(values: ArrayLike, name: str) -> Floats:
    """Copy ``values`` into a read-only array of finite floats."""
    try:
        if np.iscomplexobj(values):
            raise TypeError("complex numbers")
        array = np.array(values, dtype=np.float64, order="C")
    except (TypeError, ValueError, OverflowError):
        raise InvalidModel(f"{name} must hold real numbers, in rows of equal length") from None
    if array.size == 0:
        raise InvalidModel(f"{name} is empty")
    if not -np.inf < least(array) <= greatest(array) < np.inf:
        refuse_entries(array, ~np.isfinite(array), name, "every entry must be a finite number")
    array.setflags(write=False)
    return array


def least(array: NDArray[Any]) -> Any:
    """``array.min()``. ``argmin`` starts five times sooner, but copies a read-only array."""
    return array.item(array.argmin()) if array.size < 1000 else array.min()


def greatest(array: NDArray[Any]) -> Any:
    """``array.max()``, likewise."""
    return array.item(array.argmax()) if array.size < 1000 else array.max()


def refuse_entries(array: Floats, bad: NDArray[np.bool_], name: str, rule: str) -> None:
    """Raise for the first entry of ``array`` that is marked ``bad``."""
    if np.count_nonzero(bad):
        index = np.argwhere(bad)[0].tolist()
        raise InvalidModel(f"{name}{index} is {array[tuple(index)]:g}: {rule}")


def probabilities(values: ArrayLike, name: str, shape: tuple[int | None, ...]) -> Floats:
    """Copy non-negative ``values`` of the given shape, in which ``None`` is any size."""
    array = parameter(values, name)
    if array.ndim != len(shape) or any(n not in (None, m) for n, m in zip(shape, array.shape)):
        wanted = " × ".join(str(n or "any number") for n in shape)
        kind = "a list of length" if len(shape) == 1 else "a table with one row a state, of size"
        raise InvalidModel(f"{name} has shape {array.shape}, but must be {kind} {wanted}")
    if least(array) < 0:
        refuse_entries(array, array < 0, name, "a probability cannot be negative")
    return array


def check_sums(table: Floats, name: str, end: Floats | None = None) -> None:
    """Raise unless each row of ``table``, with its ``end`` probability if any, sums to 1."""
    sums = np.add.reduce(table.reshape(-1, table.shape[-1]), 1)
    if end is not None:
        sums += end
    if 1 - least(sums) <= SUM_TOLERANCE >= greatest(sums) - 1:
        return
    wrong, rest = np.flatnonzero(np.abs(sums - 1) > SUM_TOLERANCE), 0 if end is None else end
    where = name if table.ndim == 1 else f"row {wrong[0]} of {name}"
    if end is not None:
        where += ", with its end probability,"
    advice = "check the entries, or rescale them with hmmref.normalize"
    if table.ndim == 2 and np.all(np.abs(table.sum(axis=0) + rest - 1) <= SUM_TOLERANCE):
        advice = "the columns sum to 1, is it transposed? Each row must belong to one state"
    raise InvalidModel(f"{where} sums to {sums[wrong[0]]:.9g}, not 1: {advice}")


def dynamics(
    start: ArrayLike, transition: ArrayLike, end: ArrayLike | None = None
) -> tuple[Floats, Floats, Floats | None]:
    """Check and copy the start, transition and end probabilities of a chain."""
    start = probabilities(start, "start", (None,))
    transition = probabilities(transition, "transition", (len(start), len(start)))
    end = None if end is None else probabilities(end, "end", (len(start),))
    check_sums(start, "start")
    check_sums(transition, "transition", end)
    return start, transition, end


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


def ratio(total: Floats, count: Floats, otherwise: Floats | float) -> Floats:
    """``total / count`` wherever something was counted, and ``otherwise`` elsewhere."""
    if least(count) > 0:
        return total / count
    out: Floats = np.full(total.shape, otherwise, float)
    return np.divide(total, count, out=out, where=count > 0)


@np.errstate(divide="ignore")
def log(values: Floats) -> Floats:
    """The natural logarithm, with log 0 = −inf and no warning."""
    return np.log(values)


def whole_number(value: Any, name: str, least: int = 1) -> int:
    """Check an argument that counts something."""
    if not isinstance(value, int | np.integer) or value < least:
        raise ValueError(f"{name} must be a whole number, {least} or more, not {value!r}")
    return int(value)


def non_negative(value: Any, name: str) -> float:
    """Check an argument that is an amount."""
    if not isinstance(value, Real) or not 0 <= float(value) < np.inf:
        raise ValueError(f"{name} must be a finite number, 0 or more, not {value!r}")
    return float(value)


class Immutable:
    """Attributes are set once, by ``_set``; arrays stay read-only in a copy or a pickle too."""

    def _set(self, **attributes: object) -> None:
        for value in attributes.values():
            if isinstance(value, np.ndarray):
                value.setflags(write=False)
        self.__dict__.update(attributes)

    def _replaced(self, **attributes: object) -> Self:
        """A copy that shares all its other attributes. Nothing is checked."""
        new = object.__new__(type(self))
        new.__dict__.update(self.__dict__)
        new._set(**attributes)
        return new

    def __setstate__(self, state: dict[str, object]) -> None:
        self._set(**state)

    def __setattr__(self, name: str, value: object = None) -> None:
        raise AttributeError(f"a {type(self).__name__} cannot be changed: build a new one")

    __delattr__ = __setattr__


def increasing(keys: Floats) -> Indices:
    """The order of rows by their first column, then by their second, and so on."""
    return np.asarray(np.lexsort(keys.reshape(len(keys), -1).T[::-1]), np.intp)


def log_of_positives(table: Floats) -> float:
    """Σ log p over the entries that are not zero: the log prior behind a pseudocount of 1."""
    return float(np.log(table[table > 0]).sum())
