"""A transition matrix, cut into panels of adjacent columns, and those into one-row strips.

A strip is one vector. A small model has a single panel with every row. A large one leaves out the
strips that are all blank (0, or −inf in logs), so its time goes with the number of possible moves.
"""

from collections.abc import Callable
from ctypes import addressof, c_char
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hmmref.distributions import Floats, Indices
from hmmref.engine.compiled.jit import jit, unchecked
from hmmref.engine.plain import Layout, Result

PANEL = 16
SMALL = 64  # up to this many states, a whole state vector fits in registers

_ready: dict[tuple[Callable[..., Any], int], Callable[..., Any]] = {}


class Strips(NamedTuple):
    """Panel p is ``strips[firsts[p] : firsts[p + 1]]``; strip k comes from row ``sources[k]``."""

    strips: Floats
    sources: NDArray[np.uint32]
    firsts: Indices
    #: As long as a small model's panel is wide: a tuple's length is known at compile time.
    lanes: tuple[int, ...]


class Panels(Layout):
    moves: Any  # ``Strips``, which the twins of the steps read in place of a matrix

    def __init__(self, matrix: Floats, blank: float) -> None:
        self._n_states = len(matrix)
        self.moves = (_small if len(matrix) <= SMALL else _large)(matrix, blank)
        self.entries, self._width = self.moves.strips, len(self.moves.lanes)

    def run(self, recursion: Callable[..., Result], *arguments: Any) -> Result:
        key = recursion, self._width
        if (ready := _ready.get(key)) is None:
            # A large model's state vector is an array, so its steps allocate.
            dispatcher = jit(recursion, not self._width, self._width)
            ready = _ready[key] = unchecked(dispatcher, self.moves, *arguments)
        return ready(self.moves, *arguments)  # type: ignore[no-any-return]

    def as_matrix(self, numbers: Floats) -> Floats:
        N, firsts = self._n_states, self.moves.firsts
        if self._width:
            return numbers[:N, :N]
        matrix = np.zeros((N, len(firsts) - 1, PANEL))
        used = numbers.any(axis=1)  # the blank strips that fill up a panel repeat a row
        panels = np.repeat(range(len(firsts) - 1), np.diff(firsts))
        matrix[self.moves.sources[used], panels[used]] = numbers[used]
        return matrix.reshape(N, -1)[:, :N]

    def pointers(self, steps: int) -> NDArray[Any]:
        if self._width:
            return np.empty((steps, self._width), np.uint8)
        return np.empty((steps, (len(self.moves.firsts) - 1) * PANEL), np.uint16)


def aligned(shape: tuple[int, ...], value: float = 0) -> Floats:
    """``np.full``, starting on a cache line: a vector that straddles two takes twice as long."""
    if shape[1] < 8:  # narrower than a line
        array = np.empty(shape)
    else:
        spare = np.empty(shape[0] * shape[1] + 8)
        array = np.ndarray(shape, float, spare, -addressof(c_char.from_buffer(spare.data)) % 64)
    array.fill(value)
    return array


def _small(matrix: Floats, blank: float) -> Strips:
    N = len(matrix)
    width = max(2, 1 << (N - 1).bit_length())  # powers of two, to compile few versions
    strips = aligned((min(N + -N % 4, width), width), blank)
    strips[:N, :N] = matrix
    return Strips(strips, *_one_panel(len(strips), width))


@cache
def _one_panel(height: int, width: int) -> tuple[Any, Indices, tuple[int, ...]]:
    return np.arange(height, dtype=np.uint32), np.array([0, height]), (0,) * width


def _large(matrix: Floats, blank: float) -> Strips:
    """Keep the strips that are not blank, and enough blank ones for each panel to go in fours."""
    N = len(matrix)
    padded = np.full((N + 3, N + -N % PANEL), blank)
    padded[:N, :N] = matrix
    panels = padded.reshape(N + 3, -1, PANEL).swapaxes(0, 1)
    kept = (panels != blank).any(axis=2)
    kept[:, N:] = np.arange(3) < -kept.sum(axis=1, keepdims=True) % 4
    sources = kept.nonzero()[1].clip(max=N - 1).astype(np.uint32)
    strips = aligned((len(sources), PANEL), blank)
    strips[:] = panels[kept]
    return Strips(strips, sources, np.append(0, kept.sum(axis=1).cumsum()), ())
