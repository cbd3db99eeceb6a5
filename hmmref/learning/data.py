"""Training data: checked and encoded once, however many updates follow."""

from collections.abc import Iterable
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple, cast

import numpy as np

from hmmref.alphabet import Alphabet
from hmmref.distributions import Floats, Indices
from hmmref.emissions import Categorical
from hmmref.emissions.base import Emission, Values
from hmmref.engine import Scores, Trellis
from hmmref.errors import InvalidObservation
from hmmref.model import HMM
from hmmref.sequences import Batch, as_batch


class Data(NamedTuple):
    """Sequences end to end. ``known`` holds each step's state, or N where it is not known."""

    values: Values
    bounds: Indices
    known: Indices | None = None
    learn_emission: bool = True
    first_sequence: int = 0

    @classmethod
    def of(cls, batch: Batch, emission: Emission, known: Indices | None = None) -> "Data":
        """Encode ``batch`` for this emission."""
        return cls(batch.encode(emission.encode), batch.bounds, known)

    def split(self, pieces: int) -> list["Data"]:
        """At most this many runs of whole sequences, about equal in steps."""
        cuts = np.unique(np.searchsorted(self.bounds, np.linspace(0, len(self.values), pieces + 1)))
        return [self._part(first, last) for first, last in pairwise(cuts.tolist())]

    def _part(self, first: int, last: int) -> "Data":
        bounds = self.bounds[first : last + 1]
        steps = slice(bounds[0], bounds[-1])
        known = None if self.known is None else self.known[steps]
        return Data(self.values[steps], bounds - bounds[0], known, self.learn_emission, first)

    def trellis(self, model: HMM, scores: Scores | None = None) -> Trellis:
        """The paths of ``model`` that fit the known states. Pass its ``scores`` if at hand."""
        scores = model.emission.scores(self.values) if scores is None else scores
        return Trellis(model._chain, self._constrained(scores), self.bounds)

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

    def folded(self, weights: Floats, scores: Scores) -> Floats:
        """Undo ``_constrained``: return the weights of the added rows to the rows of ``scores``."""
        if self.known is not None:
            weights, added = np.split(weights, [len(scores.log_table)])
            np.add.at(weights, scores.rows[self.known < weights.shape[1]], added)
        return weights


def labels_for(batch: Batch, states: Iterable[Any]) -> Batch:
    """``states`` as a batch, checked to have one label for each observation."""
    labels = as_batch(states)
    if len(batch) != len(labels):
        raise InvalidObservation(
            f"there are {len(batch)} sequences but {len(labels)} paths; "
            "several of either must be wrapped in hmmref.Batch([...])"
        )
    lengths = np.diff(labels.bounds), np.diff(batch.bounds)
    for k in np.flatnonzero(lengths[0] != lengths[1])[:1].tolist():
        cause = f"the path has {lengths[0][k]} states for {lengths[1][k]} observations"
        raise InvalidObservation(cause, sequence=k)
    return labels


def partial_labels(batch: Batch, states: Iterable[Any] | None, names: Alphabet) -> Indices | None:
    """The index of each known state, and N for each ``None``."""
    if states is None:
        return None
    return labels_for(batch, states).encode(lambda items: names.encode(items, missing=True))


def emission_for(
    batch: Batch, emission: type[Emission] | Emission, n_states: int, options: dict[str, Any]
) -> Emission:
    """The user's instance, or a blank one of the kind that the user named."""
    if emission is Categorical and _has_fractions(batch):
        raise InvalidObservation(
            "these are measurements, not symbols: pass emission=hmmref.Gaussian"
        )
    if isinstance(emission, type) and issubclass(emission, Emission):
        blank: Any = partial(emission.blank, n_states=n_states, **options)
        return cast(Emission, batch.encode(blank))  # an error then names its sequence
    if not isinstance(emission, Emission):
        raise TypeError(f"emission must be a class such as hmmref.Gaussian, not {emission!r:.40}")
    if options:
        raise TypeError(f"{', '.join(options)} can go with an emission class, not with an instance")
    return emission


def _has_fractions(batch: Batch) -> bool:
    return any(isinstance(item, float | np.floating) and item % 1 > 0 for item in batch.items[:100])
