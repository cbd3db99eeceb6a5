"""The two halves of every way to learn: get counts, then divide them.

With n_ij moves from state i to state j, the likeliest transition is a_ij = n_ij / Σ_k n_ik, and
likewise for the start and the symbols. A prior adds imaginary counts before the division.
"""

from collections.abc import Collection
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hmmref.arrays import Floats, Indices, from_counts, log, log_dot, log_of_positives
from hmmref.chain import count_moves
from hmmref.checks import normalize
from hmmref.data import Batch, Columns
from hmmref.emissions.base import Values
from hmmref.engine import Scores, Trellis
from hmmref.model import HMM, E
from hmmref.transitions import Units

WEAK_PRIOR = 0.1


class Data(NamedTuple):
    """Sequences end to end, encoded once however many updates follow.

    ``known`` holds each step's state, or N where it is not known. ``design`` holds any covariates,
    in standard ``units`` if those are given.
    """

    values: Values
    bounds: Indices
    known: Indices | None = None
    learn_emission: bool = True
    first_sequence: int = 0
    design: Floats | None = None
    units: Units | None = None

    @classmethod
    def of(cls, batch: Batch, model: HMM) -> "Data":
        """Encode ``batch`` for this model."""
        values, design = model._reader.read(batch)
        return cls(values, batch.bounds, design=design)

    @staticmethod
    def columns_for(batch: Batch, model: HMM) -> Columns:
        """The names that ``model`` is to remember, once it has been fitted to ``batch``."""
        others = tuple(name for name in batch._columns or () if name not in model.covariates)
        return model.columns or others or None

    def observed(self, model: HMM) -> int:
        """How many steps are not wholly missing."""
        return int(np.count_nonzero(model.emission.present(self.values)))

    def standardised(self) -> "Data":
        """With any covariates in standard units."""
        if self.design is None:
            return self
        units, design = Units.of(self.design)
        return self._replace(design=design, units=units)

    def converted(self, model: HMM) -> HMM:
        """A model in the user's units, in those of this data."""
        if self.units is None:
            return model
        return model._replaced(transition=self.units.standard(model.transition))

    def restored(self, model: HMM) -> HMM:
        """A model of this data, in the user's units."""
        if self.units is None:
            return model
        return model._replaced(transition=self.units.original(model.transition))

    def split(self, pieces: int) -> list["Data"]:
        """At most this many runs of whole sequences, about equal in steps."""
        cuts = np.unique(np.searchsorted(self.bounds, np.linspace(0, len(self.values), pieces + 1)))
        return [self._part(first, last) for first, last in pairwise(cuts.tolist())]

    def _part(self, first: int, last: int) -> "Data":
        bounds = self.bounds[first : last + 1]
        steps = slice(bounds[0], bounds[-1])
        known = None if self.known is None else self.known[steps]
        design = None if self.design is None else self.design[steps]
        part = Data(self.values[steps], bounds - bounds[0], known, self.learn_emission, first)
        return part._replace(design=design)

    def cut(self, length: int) -> "Data":
        """The same steps, as sequences of at most this length."""
        return self._replace(bounds=np.union1d(self.bounds, np.arange(0, len(self.values), length)))

    def chosen(self, sequences: Indices) -> "Data":
        """Only these sequences, of data with no known states."""
        lengths = np.diff(self.bounds)
        kept = np.repeat(np.isin(np.arange(len(lengths)), sequences), lengths)
        bounds = np.append(0, lengths[sequences].cumsum())
        design = None if self.design is None else self.design[kept]
        return self._replace(values=self.values[kept], bounds=bounds, design=design)

    def trellis(self, model: HMM, scores: Scores | None = None) -> Trellis:
        """The paths of ``model`` that fit the known states. Pass its ``scores`` if at hand."""
        scores = model.emission.scores(self.values) if scores is None else scores
        return Trellis(model._chain_for(self.design), self._constrained(scores), self.bounds)

    def statistics(self, model: HMM, weights: Floats) -> Any:
        """The emission's statistics, given a weight for each row of its scores and each state."""
        return model.emission.collect(self.values, weights) if self.learn_emission else 0

    def _constrained(self, scores: Scores) -> Scores:
        """Give each labelled step a row of its own, at the end, that only its state can emit."""
        if self.known is None:
            return scores
        log_table, rows = scores.log_table, scores.rows.copy()
        steps = np.flatnonzero(self.known < log_table.shape[1])
        allowed = self.known[steps, None] == np.arange(log_table.shape[1])
        labelled = np.where(allowed, log_table[rows[steps]], -np.inf)
        table = scores.table
        if table is not None:
            table = np.vstack([table, table[rows[steps]] * allowed])
        rows[steps] = len(log_table) + np.arange(len(steps))
        return Scores(np.vstack([log_table, labelled]), rows, table)

    def unconstrained(self, weights: Floats, scores: Scores) -> Floats:
        """Undo ``_constrained``: return the weights of the added rows to the rows of ``scores``."""
        if self.known is not None:
            weights, added = np.split(weights, [len(scores.log_table)])
            np.add.at(weights, scores.rows[self.known < weights.shape[1]], added)
        return weights


@dataclass(frozen=True)
class Counts:
    """Observed or expected counts. Those of two parts of the data combine with ``+``.

    ``emission`` holds that emission's own statistics, and with covariates ``transition`` holds the
    sums of ``engine.logit``. ``log_probability`` is that of the data
    together with the paths that were counted, so log P(O) for expected counts.
    """

    log_probability: float
    start: Floats
    transition: Floats
    end: Floats
    emission: Any

    def __add__(self, other: "Counts") -> "Counts":
        return Counts(*(a + b for a, b in zip(vars(self).values(), vars(other).values())))


def count(model: HMM, data: Data, path: Indices, scores: Scores | None = None) -> Counts:
    """The counts along a known path. Pass the model's ``scores`` if they are at hand."""
    scores = model.emission.scores(data.values) if scores is None else scores
    N, log_table = model.n_states, scores.log_table
    weights = np.bincount(scores.rows * N + path, minlength=log_table.size).astype(float)
    start, transition, end = count_moves(path, data.bounds, N)
    # log P(O, Q) is the sum, over the parameters, of times used × log value.
    pairs, total = [(weights, log_table.ravel())], 0.0
    if model.covariates:  # every move has its own probability: let only this path be possible
        only = Trellis(model._chain_for(data.design), Scores(log(np.eye(N)), path), data.bounds)
        total, _, transition, *_ = only.expected_counts()
    else:
        pairs += [*zip((start, end), model._chain.log_ends), (transition, log(model.transition))]
    total += sum(float(np.vdot(times, np.where(times > 0, logs, 0))) for times, logs in pairs)
    return Counts(total, start, transition, end, data.statistics(model, weights.reshape(-1, N)))


def maximise(
    model: HMM[E], counts: Counts, pseudocount: float = 0, frozen: Collection[str] = ()
) -> HMM[E]:
    """The M-step: divide each row of counts by its total."""
    start, transition, end, emission = model.start, model.transition, model.end, model.emission
    if "start" not in frozen:
        start = from_counts(counts.start, start, pseudocount)
    if "transition" not in frozen and model.covariates:
        transition = transition._updated(counts.transition, pseudocount)
    elif "transition" not in frozen and end is None:
        transition = from_counts(counts.transition, transition, pseudocount)
    elif "transition" not in frozen:  # ending is one more place to go
        moves = np.column_stack([counts.transition, counts.end])
        rows = from_counts(moves, _moves(model), pseudocount)
        transition, end = rows[:, :-1].copy(), rows[:, -1].copy()
    if "emission" not in frozen:
        emission = emission.updated(counts.emission, pseudocount)
    return model._with(start, transition, emission, end)


def log_prior(model: HMM, frozen: Collection[str]) -> float:
    """With pseudocount κ, ``maximise`` raises the log-likelihood plus κ times this."""
    total = 0 if "emission" in frozen else model.emission.log_prior()
    if "start" not in frozen:
        total += log_of_positives(model.start)
    if "transition" not in frozen:
        total += _log_likelihood_of_moves(model, _allowed(model).astype(float))
    return total


def free_parameters(model: HMM, frozen: Collection[str]) -> int | None:
    """How many numbers ``maximise`` can choose; ``None`` if the emission does not say."""
    moves = int(_allowed(model).sum()) - model.n_states
    counts = {
        "start": int(np.count_nonzero(model.start)) - 1,
        "transition": moves * (1 + len(model.covariates)),
        "emission": getattr(model.emission, "n_parameters", None),
    }
    free: list[Any] = [count for part, count in counts.items() if part not in frozen]
    return None if None in free else sum(free)


def _allowed(model: HMM) -> NDArray[np.bool_]:
    """The moves that are not structural zeros."""
    return np.asarray(model.transition._allowed if model.covariates else _moves(model) > 0)


def _log_likelihood_of_moves(model: HMM, counts: Floats) -> float:
    if model.covariates:
        return float(model.transition._log_likelihood_of(counts))
    return log_dot(counts, _moves(model))


def _moves(model: HMM) -> Floats:
    return model.transition if model.end is None else np.column_stack([model.transition, model.end])


class WeakPrior:
    """``WEAK_PRIOR`` imaginary observations in each row of start, transition and emission counts.

    A row's share is spread evenly over the entries that are not zero in ``model``.
    """

    def __init__(self, model: HMM) -> None:
        self._start = WEAK_PRIOR * normalize(model.start > 0)
        self._transition = WEAK_PRIOR * normalize(_allowed(model))
        self._emission = model.emission._imaginary_statistics(WEAK_PRIOR)

    def added_to(self, counts: Counts, model: HMM) -> Counts:
        """The real and the imaginary counts together."""
        emission = counts.emission if self._emission is None else counts.emission + self._emission
        moves = self._transition
        if model.covariates:
            moves = model.transition._imaginary_sums(moves)
        start, transition = counts.start + self._start, counts.transition + moves
        return Counts(counts.log_probability, start, transition, counts.end, emission)

    def log_density(self, model: HMM) -> float:
        """The log-likelihood of the imaginary counts."""
        chain = log_dot(self._start, model.start) + _log_likelihood_of_moves(
            model, self._transition
        )
        return chain + model.emission._log_likelihood_of(self._emission)
