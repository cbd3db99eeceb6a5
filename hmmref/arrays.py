"""Names for the arrays that hmmref passes around, and small operations on them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]
Seed = int | np.random.Generator | None


def least(array: NDArray[Any]) -> Any:
    """``array.min()``. ``argmin`` starts five times sooner, but copies a read-only array."""
    return array.item(array.argmin()) if array.size < 1000 else array.min()


def greatest(array: NDArray[Any]) -> Any:
    """``array.max()``, likewise."""
    return array.item(array.argmax()) if array.size < 1000 else array.max()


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


def increasing(keys: Floats) -> Indices:
    """The order of rows by their first column, then by their second, and so on."""
    return np.asarray(np.lexsort(keys.reshape(len(keys), -1).T[::-1]), np.intp)
