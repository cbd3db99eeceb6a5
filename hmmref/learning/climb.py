"""The loop of every iterative fit: count under the model, divide, and repeat."""

import numpy as np

from hmmref.learning.arguments import Settings
from hmmref.learning.counts import (
    Counts,
    expect,
    free_parameters,
    log_likelihood,
    log_prior,
    maximise,
)
from hmmref.learning.data import Data
from hmmref.learning.parallel import PIECES, Counting, summed
from hmmref.learning.progress import Report
from hmmref.learning.result import Fit
from hmmref.model import HMM


class Climb:
    """One model on its way uphill. It can be paused, to compare it with others."""

    def __init__(
        self, model: HMM, data: Data, settings: Settings, counter: Counting[Counts] = expect
    ):
        self.data, self.settings, self._counter = data, settings, counter
        self._pieces = [data] if settings.executor is None else data.split(PIECES)
        self._first = model
        self.history: list[float] = []
        self.objective: list[float] = []
        self._arrive(model)

    def advance(self, updates: int, report: Report) -> None:
        """Make this many more updates, or fewer if the climb ends first."""
        settings = self.settings
        for _ in range(min(updates, settings.max_iter + 1 - len(self.history))):
            if self.converged:
                break
            self._arrive(maximise(self.model, self.counts, settings.pseudocount, settings.frozen))
            report(self.history[-1])

    def restarted(self, settings: Settings) -> "Climb":
        """A new climb, that begins one update from here under other settings."""
        first = self._first  # a zero that this climb has reached is not structural
        model = maximise(first, self.counts, settings.pseudocount, settings.frozen)
        return Climb(model, self.data, settings, self._counter)

    def _arrive(self, model: HMM) -> None:
        """Count under the new model, for the next update, and record how high it stands."""
        settings, self.model = self.settings, model
        all_paths = self._counter is expect  # Baum-Welch, whose counts come with log P(O)
        is_last = 0 < len(self.history) == settings.max_iter
        if all_paths and is_last:
            height = self._log_likelihood()
        else:
            self.counts: Counts = summed(self._counter, model, self._pieces, settings.executor)
            height = self.counts.log_probability
        self.history.append(height if all_paths else self._log_likelihood())
        if settings.pseudocount:
            height += settings.pseudocount * log_prior(model, settings.frozen)
        self.objective.append(height)

    def _log_likelihood(self) -> float:
        return summed(log_likelihood, self.model, self._pieces, self.settings.executor)

    @property
    def converged(self) -> bool:
        """Whether the last update changed the objective by at most ``tol``."""
        if self.settings.tol is None or len(self.objective) < 2:
            return False
        return abs(self.objective[-1] - self.objective[-2]) <= self.settings.tol

    @property
    def collapsed(self) -> tuple[int, ...]:
        """The states whose emission has shrunk onto a few values."""
        learned = self.data.learn_emission and len(self.history) > 1
        return self.model.emission.collapsed(self.counts.emission) if learned else ()

    def result(self) -> Fit:
        """Where the climb stands."""
        reason = f"stopped at max_iter={self.settings.max_iter}"
        if self.converged:
            reason = f"the last update gained at most tol={self.settings.tol:g}"
        observed = int(np.count_nonzero(self.model.emission.present(self.data.values)))
        course = tuple(self.history), tuple(self.objective), self.converged, reason
        free = free_parameters(self._first, self.settings.frozen)
        return Fit(self.model, *course, free, observed, self.collapsed)
