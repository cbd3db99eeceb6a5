"""Runs the recursions over some data: scaled first, and in logs where the guard asks for it.

Every recursion has two inputs. ``Scores`` say how well each state fits each step, and a ``Chain``
says how the states follow each other. A ``Trellis`` holds the two together.
"""

import math
from functools import lru_cache, partial
from typing import NamedTuple

import numpy as np

from hmmref.arrays import Floats, Indices, greatest, least, ratio
from hmmref.engine import logspace, scaled, viterbi
from hmmref.engine.backends import VARYING, WAITING, backend_for
from hmmref.engine.chains import Chain
from hmmref.engine.scaled import Parameters
from hmmref.engine.steps import checked
from hmmref.errors import ImpossibleSequence, InvalidModel

_NOTHING = np.empty((0, 0))  # in place of a table that a recursion need not fill
_NO_SHIFTS = np.empty(0)
_EXP = 10  # multiplications that take as long as an exponential
_STEP = 3000  # and as the calls that NumPy needs for one step
_SHORT = 1000  # with fewer steps × states, asking for threads would take longer than the work
_NO_PATH = "no path can produce the observations up to here"


class Scores(NamedTuple):
    """log b_j(o_t) is ``log_table[rows[t], j]``, so equal observations can share a row.

    Attributes
    ----------
    log_table
        R × N log probabilities or log densities.
    rows
        For each step, a row from 0 to R − 1. Any other raises ``InvalidModel`` when it is reached.
    table
        ``exp(log_table)`` where that is exact and at most 1, as for probabilities that a model
        holds. For densities it is ``None``, and the engine derives it when it needs it.
    """

    log_table: Floats
    rows: Indices
    table: Floats | None = None

    def padded(self, steps: int) -> "Scores":
        """The same scores, followed by steps at which nothing is observed."""
        unobserved = np.zeros((1, self.log_table.shape[1]))
        rows = np.append(self.rows, np.full(steps, len(self.log_table)))
        table = None if self.table is None else np.vstack([self.table, unobserved + 1])
        return Scores(np.vstack([self.log_table, unobserved]), rows, table)


class Expected(NamedTuple):
    """Expected counts over a batch. ``weights`` is γ, summed for each row of the score table.

    For a chain that varies, ``transition`` holds the sums of ``logit``.
    """

    log_likelihood: float
    start: Floats
    transition: Floats
    end: Floats
    weights: Floats


class Trellis:
    """The questions that one can ask of some data under a model.

    All but the likelihoods raise ``ImpossibleSequence`` on data of probability zero.

    Parameters
    ----------
    chain, scores
        The model's start, transitions and end, and its emission's scores of the data.
    extent
        The length of one sequence; or the bounds of a batch, which is its sequences end to end.
        Sequence k is steps ``bounds[k]`` to ``bounds[k + 1]``.
    """

    def __init__(self, chain: Chain, scores: Scores, extent: int | Indices) -> None:
        log_table, rows, table = scores
        if isinstance(extent, int):
            self._is_batch, self._bounds, self._count = False, _whole(extent), 1
            steps = extent
        else:
            self._is_batch, self._bounds, self._count = True, extent, len(extent) - 1
            steps = extent.item(-1)
        cost = (1 + chain.n_states**2 // _STEP) * (VARYING if chain.varies else 1)
        self.runner = backend_for(steps * cost)
        self.chain = chain.waiting if self.runner is WAITING else chain
        self._is_short = steps * chain.n_states < _SHORT
        # Compiled code trusts the shapes of these arrays, and is compiled for one kind of each.
        self.log_B = np.ascontiguousarray(log_table, float)
        self._B = B = None if table is None else np.ascontiguousarray(table, float)
        self.rows = np.ascontiguousarray(rows, np.intp)
        shape = self.log_B.shape
        tables_fit = shape[1:] == (chain.n_states,) and (B is None or B.shape == shape)
        if not tables_fit or self.rows.shape != (steps,):
            raise InvalidModel("the emission's scores need a column a state, and a row a step")
        self._given = self.rows, shape
        # A step's row also finds its matrix; and rows that no step reads need no exponentials.
        if (chain.varies or (B is None and shape[0] > steps)) and not self._has_own_rows():
            self._check_rows()
            self._B = None if B is None else B.take(self.rows, 0)
            self.log_B, self.rows = self.log_B.take(self.rows, 0), np.arange(steps)

    def log_likelihoods(self) -> Floats:
        """log P(O) for each sequence; −inf where it is impossible."""
        return self._forward(self.chain, _NOTHING)

    def backward_log_likelihoods(self) -> Floats:
        """The same by the backward recursion, which is the forward one with time reversed."""
        scores = Scores(self.log_B, self.rows[::-1], self._B)
        bounds = self._bounds[-1] - self._bounds[::-1]
        return Trellis(self.chain.reversed, scores, bounds).log_likelihoods()[::-1]

    def log_joint(self, path: Indices) -> float:
        """log P(O, Q), for one sequence."""
        self._check_rows()
        return self.chain.log_probability(path) + float(self.log_B[self.rows, path].sum())

    def filtered(self) -> Floats:
        """P(q_t | o_1 … o_t), a row a step."""
        table = np.empty((len(self.rows), self.chain.n_states))
        chain = self.chain.without_end
        self.require_possible(self._forward(chain.waiting if self.chain.waits else chain, table))
        return table

    def predicted(self) -> Floats:
        """P(q_t | o_1 … o_{t−1}), a row a step."""
        filtered, parts = self.filtered(), []
        for first, last, incoming in self.chain.stretches(len(filtered)):
            parts.append((np.exp(incoming[:, :-1]) @ filtered[first:last, :, None])[:, :, 0])
        table = np.roll(np.concatenate(parts[::-1]), 1, axis=0)
        table[self._bounds[:-1]] = self.chain.ends[0]
        return ratio(table, table.sum(axis=1, keepdims=True), 0.0)  # given that it goes on

    def smoothed(self) -> Floats:
        """γ_t = P(q_t | O), a row a step."""
        return self._forward_backward(count=False)[1]

    def expected_counts(self) -> Expected:
        """The E-step of Baum-Welch."""
        results, gamma, parts = self._forward_backward(count=True)
        laid_out = sum(parts[1:], parts[0])
        xi = self.chain.At.counts(laid_out)
        (rows, shape), ends = self._given, np.zeros(self.chain.ends.shape)
        if self._has_own_rows():
            weights, to_sum = gamma, rows[:0]  # each step has its own row, so γ needs no summing
        else:
            weights, to_sum = np.zeros(shape), rows
        self.chain.A.run(scaled.sum_gammas, gamma, to_sum, self._bounds, ends, weights)
        total = results.item(0) if self._count == 1 else float(results.sum())
        return Expected(total, ends[0], xi, ends[1], weights)

    def viterbi(self) -> tuple[Indices, Floats]:
        """The best paths, end to end, and log P(O, Q) for each."""
        path, results = np.empty(len(self.rows), np.intp), np.empty(self._count)
        if self._is_short:
            self._viterbi_piece(path, results, 0, self._count)
        else:
            piece = partial(self._viterbi_piece, path, results)
            self.runner.spread(piece, self._bounds, self.chain.log_A.entries.size)
        self.require_possible(results)
        return path, results

    def resume(self, state: Floats | None) -> tuple[Floats, float, Floats]:
        """For one more step of a stream: the filtered row, log P(o_t | the past), the next state.

        It is all in logs, because a stream cannot go back to redo its past.
        """
        chain, after = self.chain, np.empty(self.chain.ends.shape)
        before = (chain.log_ends, False) if state is None else (state, True)
        gain = chain.log_A.run(logspace.filter_step, *before, self.log_B, self.rows.item(0), after)
        if gain == -math.inf:
            raise ImpossibleSequence(_NO_PATH)
        return after[1], float(gain), after

    def require_possible(self, results: Floats) -> None:
        """Raise for the first sequence whose result is −inf. The log pass finds the step."""
        k = int(results.argmin()) if self._is_batch else 0
        if results.item(k) == -math.inf:
            chain, rows = self.chain, self.rows[self._bounds[k] : self._bounds[k + 1]]
            _, step = chain.log_A.run(logspace.forward, chain.log_ends, self.log_B, rows, _NOTHING)
            cause = _NO_PATH if step < len(rows) else "no path can end here"
            raise ImpossibleSequence(cause, min(step, len(rows) - 1), k if self._is_batch else None)

    def _has_own_rows(self) -> bool:
        """Whether the scores came with row t for step t."""
        rows, shape = self._given
        spans = len(rows) == shape[0] and rows.item(0) == 0 and rows.item(-1) == len(rows) - 1
        return spans and bool((rows[1:] > rows[:-1]).all())

    def _check_rows(self) -> None:
        for r in (least(self.rows), greatest(self.rows)):
            checked(r, self.log_B)

    def _parameters(self, chain: Chain) -> Parameters:
        if self._B is not None:
            return chain.ends, chain.positive, self._B, _NO_SHIFTS
        B, shifts = np.empty(self.log_B.shape), np.empty(len(self.log_B))
        piece = partial(chain.A.run, scaled.from_logs, self.log_B, B, shifts)
        self.runner.spread(piece, len(B), _EXP * chain.n_states)
        return chain.ends, chain.positive, B, shifts

    def _forward(self, chain: Chain, table: Floats) -> Floats:
        """Each log P(O). Unless it is empty, ``table`` gets the filtered rows."""
        results, parameters = np.empty(self._count), self._parameters(chain)
        if self._is_short:
            self._forward_piece(chain, parameters, table, results, 0, self._count)
        else:
            piece = partial(self._forward_piece, chain, parameters, table, results)
            self.runner.spread(piece, self._bounds, chain.A.entries.size)
        return results

    def _forward_backward(self, count: bool) -> tuple[Floats, Floats, list[Floats]]:
        """Each log P(O); γ; and if ``count``, Σ_t ξ_t for each piece, laid out as Aᵀ is."""
        results, gamma = np.empty(self._count), np.empty((len(self.rows), self.chain.n_states))
        parameters = self._parameters(self.chain)
        if self._is_short:
            parts = [self._smooth_piece(count, parameters, gamma, results, 0, self._count)]
        else:
            piece = partial(self._smooth_piece, count, parameters, gamma, results)
            parts = self.runner.spread(piece, self._bounds, self.chain.A.entries.size * (2 + count))
        self.require_possible(results)
        return results, gamma, parts

    # A piece is the sequences from ``first`` up to ``last``. Each may run on a thread of its own.

    def _viterbi_piece(self, path: Indices, results: Floats, first: int, last: int) -> None:
        log_A, bounds = self.chain.log_A, self._bounds
        longest = len(path) if self._count == 1 else np.diff(bounds[first : last + 1]).max()
        work, psi = (self.rows, bounds, first, last, path, results), log_A.pointers(longest)
        log_A.run(viterbi.viterbi_each, self.chain.log_ends, self.log_B, work, psi)

    def _forward_piece(
        self, chain: Chain, given: Parameters, table: Floats, results: Floats, first: int, last: int
    ) -> None:
        work = self.rows, self._bounds, first, last, table, results
        redo = chain.A.run(scaled.forward_each, given, work)
        if redo:
            chain.log_A.run(logspace.forward_each, chain.log_ends, self.log_B, work)

    def _smooth_piece(
        self, count: bool, given: Parameters, gamma: Floats, results: Floats, first: int, last: int
    ) -> Floats:
        chain, At = self.chain, self.chain.At
        work = self.rows, self._bounds, first, last, gamma, results
        xi = self.runner.zeros(At.pairs_shape) if count else _NOTHING
        redo = chain.A.run_both_ways(scaled.smooth_each, At, xi, given, work)
        if count and not chain.varies:
            xi *= At.entries  # the scaled pass leaves out the factor a_ij
        if redo:
            logs = chain.log_ends, self.log_B
            chain.log_A.run_both_ways(logspace.smooth_each, chain.log_At, xi, *logs, work)
        return xi


@lru_cache(256)
def _whole(length: int) -> Indices:
    """The bounds of a batch of one."""
    return np.array([0, length], np.intp)
