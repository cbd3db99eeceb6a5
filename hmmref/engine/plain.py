"""How the recursions run with NumPy alone. ``compiled`` overrides each method with a faster one."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from threading import Lock
from typing import Any, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from hmmref.arrays import Floats, Indices
from hmmref.engine.logit import Logits

Kernel = TypeVar("Kernel", bound=Callable[..., Any])
Result = TypeVar("Result")

quietly = np.errstate(all="ignore")  # the recursions expect underflow, and log 0
_logger = logging.getLogger("hmmref")
_reported = Lock()  # taken by the first report, and never released


@contextmanager
def suppress_failure(report: bool = True) -> Iterator[None]:
    """Carry on after this block if Numba fails in it, and say so once in the process.

    That goes to the log, since a warning might have been turned into an error.
    """
    try:
        yield
    except MemoryError:
        raise
    except Exception as error:
        is_absent = isinstance(error, ModuleNotFoundError) and error.name == "numba"  # a browser
        if report and not is_absent and _reported.acquire(blocking=False):
            cause = f"{type(error).__name__}: {error}".splitlines()[0]
            _logger.warning("Numba failed, so hmmref uses NumPy, which is slower (%s)", cause)
            _logger.debug("The failure in full:", exc_info=error)


class Layout:
    """A transition ``matrix`` as the steps read it. A back end may rearrange its ``entries``."""

    matrix: Any

    def __init__(self, matrix: Floats) -> None:
        self.matrix = self.entries = np.ascontiguousarray(matrix)

    @property
    def pairs_shape(self) -> tuple[int, ...]:
        """That of the table in which a backward pass counts."""
        return self.entries.shape

    def run(self, recursion: Callable[..., Result], *arguments: Any) -> Result:
        """``recursion(A, *arguments)``"""
        return quietly(recursion)(self.matrix, *arguments)

    def run_both_ways(
        self, recursion: Callable[..., Result], At: Self, pairs: Floats, *arguments: Any
    ) -> Result:
        """``recursion(A, At, pairs, *arguments)``. ``pairs`` is empty, or laid out as ``At`` is."""
        return quietly(recursion)(self.matrix, At.matrix, pairs, *arguments)

    def counts(self, pairs: Floats) -> Floats:
        """Σ_t ξ_t, from that table. This is the layout of Aᵀ."""
        return pairs.T.copy()

    def pointers(self, steps: int) -> NDArray[Any]:
        """Room for ψ."""
        return np.empty((steps, len(self.entries)), np.min_scalar_type(len(self.entries)))


class LogitLayout(Layout):
    """A matrix for each step. The table of pairs has room for one step's ξ, and then the sums."""

    def __init__(self, logits: Logits) -> None:
        self.matrix, self.entries = logits, logits.coefficients[0]

    @property
    def pairs_shape(self) -> tuple[int, ...]:
        return len(self.entries) + self.matrix.n_sums, self.entries.shape[1]

    def counts(self, pairs: Floats) -> Floats:
        return pairs[len(self.entries) :, : self.matrix.coefficients.shape[1]]


class Backend:
    """Runs kernels: functions that take only arrays and numbers."""

    def block_width(self, steps: int) -> int:
        """How many of these steps a pass over numeric data should take at once."""
        return min(max(steps, 1), 4096)

    def zeros(self, shape: tuple[int, ...]) -> Floats:
        """A table for a kernel to work in."""
        return np.zeros(shape)

    def lay_out(self, matrix: Floats, fill: float) -> Layout:
        """``fill`` is the entry of an impossible move: 0, or −inf in logs."""
        return Layout(matrix)

    def lay_out_logits(self, logits: Logits) -> Layout:
        return LogitLayout(logits)

    def prepared(self, kernel: Kernel, allocates: bool = True) -> Kernel:
        """The kernel, ready to call. Compiled, it is faster if it ``allocates`` no array.

        Convert a user's array to a native dtype first: Numba checks all but the byte order.
        """
        return quietly(kernel)

    def spread(
        self, task: Callable[[int, int], Result], extent: Indices | int, work: int
    ) -> list[Result]:
        """``task(first, last)`` for runs of sequences that make up the batch: here, a single run.

        ``extent`` is the bounds of the sequences, or a number of steps that are each on their own.
        A step takes about ``work`` multiplications.
        """
        return [task(0, extent if isinstance(extent, int) else len(extent) - 1)]
