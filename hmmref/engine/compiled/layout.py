"""A transition matrix, cut into panels of adjacent columns, and those into one-row strips.

A strip is one vector. A small model has a single panel with every row. A large one leaves out the
strips that hold no move (all 0, or −inf in logs), so its time goes with the possible moves.

Compiled code gets the matrix ``packed`` in a plain tuple, whose type Numba can check quickly.
"""

from collections.abc import Callable
from ctypes import addressof, c_char
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from hmmref.arrays import Floats
from hmmref.engine.compiled.jit import NotCompiled, jit
from hmmref.engine.logit import Logits
from hmmref.engine.plain import Layout, LogitLayout, Result

PANEL = 16
BLOCK = 64  # time steps in a block
SMALL = 64  # up to this many states, a whole state vector fits in registers


def lay_out(matrix: Floats, fill: float) -> Layout:
    return (Small if len(matrix) <= SMALL else Large)(matrix, fill)


def lay_out_logits(logits: Logits) -> Layout:
    """Beyond a small model, the exponentials of a step outweigh the calls to NumPy."""
    return (SmallLogits if logits.coefficients.shape[1] <= SMALL else LogitLayout)(logits)


class CompiledLayout(Layout):
    """Runs each recursion compiled; or, if it does not compile, on the plain ``matrix``."""

    packed: tuple[Any, ...]
    allocates: bool  # whether a state vector is an array, which each step must allocate

    def run(self, recursion: Callable[..., Result], *arguments: Any) -> Result:
        compiled: Callable[..., Result] = jit(recursion, self.allocates)
        try:
            return compiled(self.packed, *arguments)
        except NotCompiled:
            pass  # out here, an error of the data does not seem to come from the compiler
        return super().run(recursion, *arguments)

    def run_both_ways(
        self, recursion: Callable[..., Result], At: Self, pairs: Floats, *arguments: Any
    ) -> Result:
        compiled: Callable[..., Result] = jit(recursion, self.allocates)
        try:
            return compiled(self.packed, At.packed, pairs, *arguments)
        except NotCompiled:
            square = np.zeros(At.plain().pairs_shape) if len(pairs) else pairs
        result = super().run_both_ways(recursion, At, square, *arguments)
        if len(pairs):
            At.add(square, pairs)
        return result

    def plain(self) -> Layout:
        return Layout(self.matrix)

    def add(self, matrix: Floats, numbers: Floats) -> None:
        """Add the pairs of the ``plain`` layout to pairs that are laid out as this one is."""
        raise NotImplementedError


class Small(CompiledLayout):
    """``packed`` is the strips, and a tuple whose length tells the compiler their width."""

    allocates = False

    def __init__(self, matrix: Floats, fill: float) -> None:
        self.matrix, N = matrix, len(matrix)
        width = self._width = max(2, 1 << (N - 1).bit_length())  # few widths, so few versions
        self.entries = aligned((min(N + -N % 4, width), width), fill)
        self.entries[:N, :N] = matrix
        self.packed = self.entries, (0,) * width

    def counts(self, pairs: Floats) -> Floats:
        return pairs[: len(self.matrix), : len(self.matrix)].T.copy()

    def add(self, matrix: Floats, numbers: Floats) -> None:
        numbers[: len(matrix), : len(matrix)] += matrix

    def pointers(self, steps: int) -> NDArray[Any]:
        return np.empty((steps, self._width), np.uint8)


class SmallLogits(LogitLayout, Small):
    """``packed`` is that of a ``Small`` matrix, and then the logits and room for ``varying``."""

    def __init__(self, logits: Logits) -> None:
        N = logits.coefficients.shape[1]
        small = Small(np.zeros((N, N)), -np.inf if logits.logs else 0.0)
        self.matrix, self.entries, self._width = logits, small.entries, small._width
        self._logits = logits.coefficients.transpose(1, 2, 0).copy(), *logits[1:]

    @property
    def packed(self) -> tuple[Any, ...]:  # type: ignore[override]
        """With room of its own for each run, as runs may be on several threads."""
        K, N, _ = self.matrix.coefficients.shape
        # With a spare strip: matrices a power of two apart crowd each other out of the cache.
        spaced = np.vstack([self.entries, self.entries[:1]])
        block, stack = aligned((K + 2 * N * N + 1, BLOCK)), spaced[None].repeat(BLOCK, 0)
        return self.entries, (0,) * self._width, (*self._logits, block, stack, np.array([-1]))

    def plain(self) -> Layout:
        return LogitLayout(self.matrix)

    def add(self, matrix: Floats, numbers: Floats) -> None:
        self.counts(numbers)[:] += self.plain().counts(matrix)


class Large(CompiledLayout):
    """``packed`` is ``strips, sources, firsts``.

    Panel p is ``strips[firsts[p] : firsts[p + 1]]``, and strip k comes from row ``sources[k]``.
    """

    allocates = True

    def __init__(self, matrix: Floats, fill: float) -> None:
        self.matrix, N = matrix, len(matrix)
        panels = _panels(matrix, fill)
        # Keep the strips that hold a move, and enough empty ones for each panel to go in fours.
        kept = self._kept = (panels != fill).any(axis=2)
        kept[:, N:] = np.arange(3) < -kept.sum(axis=1, keepdims=True) % 4
        sources = kept.nonzero()[1].clip(max=N - 1).astype(np.uint32)
        self.entries = aligned((len(sources), PANEL), fill)
        self.entries[:] = panels[kept]
        self.packed = self.entries, sources, np.append(0, kept.sum(axis=1).cumsum())

    def counts(self, pairs: Floats) -> Floats:
        N, (_, sources, firsts) = len(self.matrix), self.packed
        matrix = np.zeros((N, len(firsts) - 1, PANEL))
        used = pairs.any(axis=1)  # the empty strips that fill up a panel repeat a row
        panels = np.repeat(range(len(firsts) - 1), np.diff(firsts))
        matrix[sources[used], panels[used]] = pairs[used]
        return matrix.reshape(N, -1)[:, :N].T.copy()

    def add(self, matrix: Floats, numbers: Floats) -> None:
        numbers += _panels(matrix, 0.0)[self._kept]

    def pointers(self, steps: int) -> NDArray[Any]:
        return np.empty((steps, len(self._kept) * PANEL), np.uint16)


def _panels(matrix: Floats, fill: float) -> Floats:
    """Every strip of every panel, and three empty ones after each panel."""
    N = len(matrix)
    padded = np.full((N + 3, N + -N % PANEL), fill)
    padded[:N, :N] = matrix
    return padded.reshape(N + 3, -1, PANEL).swapaxes(0, 1)


def aligned(shape: tuple[int, ...], value: float = 0) -> Floats:
    """``np.full``, starting on a cache line: a vector that straddles two takes twice as long."""
    if shape[1] < 8:  # narrower than a line
        array = np.empty(shape)
    else:
        spare = np.empty(shape[0] * shape[1] + 8)
        array = np.ndarray(shape, float, spare, -addressof(c_char.from_buffer(spare.data)) % 64)
    array.fill(value)
    return array
