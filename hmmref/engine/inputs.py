"""The two inputs of every recursion: how states fit each step, and how they follow each other."""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from hmmref.arrays import Floats, Indices, least, log
from hmmref.engine.backends import backend
from hmmref.engine.plain import Layout
from hmmref.engine.scaled import MIXING


class Scores(NamedTuple):
    """log b_j(o_t) is ``log_table[rows[t], j]``, so equal observations can share a row.

    ``table`` is ``exp(log_table)`` where that is exact and at most 1, as for probabilities that a
    model holds. For densities it is ``None``, and the engine derives it when it needs it.
    """

    log_table: Floats
    rows: Indices
    table: Floats | None = None

    def padded(self, steps: int) -> "Scores":
        """The same scores, followed by steps at which nothing is observed."""
        blank = np.zeros((1, self.log_table.shape[1]))
        rows = np.append(self.rows, np.full(steps, len(self.log_table)))
        table = None if self.table is None else np.vstack([self.table, blank + 1])
        return Scores(np.vstack([self.log_table, blank]), rows, table)


class Chain:
    """Start, transition and end weights. ``ends`` holds the first and the last as its two rows.

    Each other form that a recursion reads is made when it is needed.
    """

    def __init__(self, start: Floats, transition: Floats, end: Floats | None = None) -> None:
        self.n_states, self.transition = len(start), np.asarray(transition, np.float64)
        self.ends = np.empty((2, len(start)))
        self.ends[0], self.ends[1] = start, 1 if end is None else end

    def __reduce__(self) -> tuple[Any, ...]:
        """Only the weights: another process may have another backend."""
        return Chain, (self.ends[0], self.transition, self.ends[1])

    @cached_property
    def mixing(self) -> bool:
        """Whether every state can follow every other, so that underflow can lose none for good."""
        return bool(min(least(self.transition), least(self.ends[1])) >= MIXING)

    @cached_property
    def A(self) -> Layout:
        return backend().lay_out(self.transition, 0.0)

    @cached_property
    def At(self) -> Layout:
        return backend().lay_out(self.transition.T, 0.0)

    @cached_property
    def log_A(self) -> Layout:
        return backend().lay_out(self.log_arrivals[:-1].T, -np.inf)

    @cached_property
    def log_At(self) -> Layout:
        return backend().lay_out(self.log_arrivals[:-1], -np.inf)

    @cached_property
    def log_arrivals(self) -> Floats:
        """log a_ij at ``[j, i]``; row N stands for the end."""
        return np.ascontiguousarray(log(np.vstack([self.transition.T, self.ends[1]])))

    @cached_property
    def log_ends(self) -> Floats:
        return log(self.ends)

    @cached_property
    def reversed(self) -> "Chain":
        """Time run backwards: the forward recursion of this chain is the backward recursion."""
        return Chain(self.ends[1], self.transition.T, self.ends[0])

    @cached_property
    def endless(self) -> "Chain":
        """The same chain, for observations that may yet go on."""
        return Chain(self.ends[0], self.transition)

    def log_probability(self, path: Indices) -> float:
        """log P(Q)."""
        moves = self.log_arrivals[np.append(path[1:], self.n_states), path]
        return float(self.log_ends[0, path[0]] + moves.sum())
