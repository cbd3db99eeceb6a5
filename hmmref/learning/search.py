"""Fitting with no model to start from: many short runs, of which the best go on (chapter 9)."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from hmmref.arrays import Indices, Seed
from hmmref.checks import whole_number
from hmmref.data import as_batch
from hmmref.emissions import Categorical
from hmmref.engine import foresee
from hmmref.errors import InvalidObservation
from hmmref.learning.baum_welch import Settings, log_likelihood, warn_of_fit
from hmmref.learning.counting import Data, free_parameters
from hmmref.learning.momentum import MomentumRun
from hmmref.learning.progress import Report, progress_bar
from hmmref.learning.race import SAME, STAGES, agree, distinct, race, rank, stands_out, winner
from hmmref.learning.results import Fit
from hmmref.learning.starts import Starts
from hmmref.learning.supervised import uniform_model
from hmmref.model import HMM, Fitted
from hmmref.transitions import LogitTransitions

#: The most rounds of variations that may fail in a row.
PATIENCE = 3
RESTARTS = 20
#: If all but one of this many starts reach one optimum, no more need be tried.
PROBES = 9
#: Long data is searched in a part of at least this many steps, made of windows of this length.
PART, WINDOW, STEPS_A_PARAMETER = 20_000, 250, 200
#: But first in windows this many times shorter, which are enough if they leave no doubt.
GLANCE = 8
#: Two models whose states each share this much of their weight are at one optimum.
ALIKE = 0.9


def fit(
    data: Iterable[Any],
    n_states: int,
    emission: type[Fitted] | Fitted | Mapping[Any, Any] = Categorical,  # type: ignore[assignment]
    restarts: int | None = None,
    rng: Seed = 0,
    *,
    covariates: Iterable[str] = (),
    max_iter: int = 1000,
    tol: float | None = 1e-6,
    pseudocount: float | None = None,
    progress: bool | None = None,
    **options: Any,
) -> Fit[Fitted]:
    """Fit a model to unlabelled data, with no start of your own (chapter 9).

    Parameters
    ----------
    data : sequence, frame or Batch
        The observations. Symbols are labels, whatever their type.
    n_states : int
        N.
    emission : class, Emission or dict
        A kind of emission, or an instance whose symbols and zeros to keep. A dict gives one for
        each column of a frame, or for each tuple of columns, and the others are ignored.
    restarts : int, optional
        How many starting models to try. Half as many variations of the best follow, in rounds.
        By default there are 20, but the search ends early if eight of the first nine agree.
    rng : int or Generator
        A seed, or a NumPy generator. By default the same data always gives the same model.
    covariates : sequence of str
        Columns of the frame on which the transitions depend (chapter 12). Row t governs the move
        into step t. They must be numbers, with none missing.
    max_iter, tol, progress
        As for ``baum_welch``.
    pseudocount : float, optional
        By default, each row of start, transition and symbol probabilities gets 0.1 of an
        observation, so that the model is safe on new data. A number takes the place of that
        prior, as in ``baum_welch``: 0 is plain maximum likelihood.
    **options
        For a Gaussian or a mixture, ``covariance="full"`` (the default) or ``"diagonal"``; for
        a mixture also ``components=2``.

    Returns
    -------
    Fit
        The best that was found. ``Emission.ordered`` sorts its states, usually by their means.

    Examples
    --------
    >>> from hmmref import Poisson, datasets, fit
    >>> model = fit(datasets.earthquakes().values, 3, Poisson).model
    >>> model.emission.rates.round(1), model.start.round(2)
    (array([13.1, 19.7, 29.7]), array([0.94, 0.03, 0.03]))
    """
    N, may_end_early = whole_number(n_states, "n_states"), restarts is None
    restarts = whole_number(RESTARTS if restarts is None else restarts, "restarts")
    settings = Settings.checked(max_iter, tol, 0 if pseudocount is None else pseudocount, (), None)
    settings, batch = replace(settings, weak_prior=pseudocount is None), as_batch(data)
    _require_enough(int(batch.bounds[-1]), N)
    covariates = (covariates,) if isinstance(covariates, str) else tuple(map(str, covariates))
    if covariates and not batch._frames:
        raise InvalidObservation("covariates are named columns, so the data must be in a frame")
    if len(set(covariates)) < len(covariates):
        raise ValueError(f"a covariate is named twice in {covariates}")
    uniform = uniform_model(batch, N, emission, options, ignored=covariates)
    steps = Data.of(batch, _with_covariates(uniform, covariates)).standardised()
    _require_enough(steps.observed(uniform), N)
    updates = min(restarts, PROBES) * STAGES[0] * (N - 1) ** 2  # very roughly
    foresee(len(steps.values) * updates, varies=bool(covariates))
    uniform = uniform._replaced(emission=uniform.emission.adapted(steps.values))
    with progress_bar(progress, "Fitting") as report:
        rng = np.random.default_rng(rng)
        search = Search(uniform, covariates, restarts, may_end_early, rng, report)
        best = search.best(steps, settings)
    result: Fit[Any] = best.result(_in_order)
    if best.settings != settings:
        note = f"; pseudocount={best.settings.pseudocount:g} keeps a variance from collapsing"
        result = replace(result, reason=result.reason + note)
    warn_of_fit(result.model, (), stacklevel=2)
    return result


def _with_covariates(model: HMM, covariates: tuple[str, ...]) -> HMM:
    """The same model, with a slope of 0 on each of these."""
    if not covariates:
        return model
    moves = LogitTransitions._constant(model.transition, covariates)
    return HMM(model.start, moves, model.emission, columns=model.columns)


@dataclass(frozen=True)
class Search:
    """The race of ``restarts`` runs, each of which starts from counts under ``uniform``."""

    uniform: HMM
    covariates: tuple[str, ...]
    restarts: int
    may_end_early: bool
    rng: np.random.Generator
    report: Report

    def best(self, data: Data, settings: Settings) -> MomentumRun:
        """The winner, chosen on no more of the data than that needs, and finished on all of it."""
        size = max(PART, STEPS_A_PARAMETER * (free_parameters(self.uniform, ()) or 0))
        # Two states need variations only on a part, which on middling data outweigh the saving.
        pays = self.may_end_early and (self.uniform.n_states > 2 or len(data.values) > size)
        if pays and (best := self._by_parts(data, settings, size // GLANCE, glance=True)):
            return best
        return self._by_parts(data, settings, size, glance=False) or self._whole(data, settings)

    def _whole(self, data: Data, settings: Settings) -> MomentumRun:
        starts = Starts(self.uniform, data, self.rng)
        probes, agreed = self._probes(starts, data, settings)
        best = self._first_winner(starts, probes, settings, agreed)
        patience = int(self.uniform.n_states > 2)  # with two, a variation is a fresh start
        return self._improved(best, starts, settings, patience if agreed else PATIENCE)

    def _by_parts(
        self, data: Data, settings: Settings, size: int, glance: bool
    ) -> MomentumRun | None:
        """On long data: search in windows that add up to about ``size``, and finish on it all.

        All the windows choose among the optima that are found. A rare state may be in none of the
        part, so variations are tried with the windows added that this choice explains worst.
        ``None`` if the data is too short, or the windows mislead.
        """
        if len(data.values) < 3 * size:
            return None
        windows = data.cut(WINDOW // GLANCE if glance else WINDOW)
        lengths, safe = np.diff(windows.bounds), replace(settings, weak_prior=True)
        chosen = np.flatnonzero(self.rng.random(len(lengths)) < size / len(data.values))
        part = windows.chosen(chosen)
        if part.observed(self.uniform) < size / 4:
            return None
        starts = Starts(self.uniform, part, self.rng)
        probes, agreed = self._probes(starts, part, safe)
        if glance and not agreed:  # a clear winner does as well as agreement
            probes = race(probes, STAGES[2], self.report)
            if not (agreed := stands_out(probes, windows)):
                return None
        ranked = sorted([self._first_winner(starts, probes, safe, agreed), *probes], key=rank)
        judged = [(r, windows.trellis(r.model).log_likelihoods()) for r in distinct(ranked, gap=1)]
        first, fits = max(judged, key=lambda pair: (not pair[0].collapsed, pair[1].sum()))
        if fits.min() == -np.inf:
            return None
        worst = (fits / lengths).argsort(kind="stable")[: len(chosen) // 8]
        part = windows.chosen(np.union1d(chosen, worst))
        starts = Starts(self.uniform, part, self.rng)
        again = winner([MomentumRun(first.model, part, safe)], self.report)
        second = self._improved(again, starts, safe, 1 if agreed else PATIENCE)
        is_repeat = second is again and _have_same_states(first, second)
        finalists = [first] if is_repeat else [first, second]
        models = [run.model for run in finalists if log_likelihood(run.model, data) > -np.inf]
        return (
            winner([MomentumRun(m, data, settings) for m in models], self.report)
            if models
            else None
        )

    def _probes(
        self, starts: Starts, data: Data, settings: Settings
    ) -> tuple[list[MomentumRun], bool]:
        """The first few runs, and whether the search may end with them."""
        probes = self._fresh(starts, data, settings, min(PROBES, self.restarts))
        return probes, self.may_end_early and agree(probes, self.report)

    def _begin(self, model: HMM, data: Data, settings: Settings) -> MomentumRun:
        return MomentumRun(data.converted(_with_covariates(model, self.covariates)), data, settings)

    def _fresh(
        self, starts: Starts, data: Data, settings: Settings, count: int
    ) -> list[MomentumRun]:
        """This many new runs, ranked after the first stage."""
        runs = [self._begin(starts.fresh(), data, settings) for _ in range(count)]
        return race(runs, STAGES[0], self.report)

    def _first_winner(
        self, starts: Starts, probes: list[MomentumRun], settings: Settings, agreed: bool
    ) -> MomentumRun:
        """The best of the probes and, unless they ``agreed``, of the other fresh starts."""
        if agreed:
            return winner(probes[:1], self.report)
        others = self._fresh(starts, probes[0].data, settings, self.restarts - len(probes))
        return winner(sorted(probes + others, key=rank), self.report, raced=True)

    def _improved(
        self, best: MomentumRun, starts: Starts, settings: Settings, patience: int
    ) -> MomentumRun:
        """Race variations of the best model until they keep losing to it."""
        N, losses = self.uniform.n_states, 0
        for _ in range(2 * N if self.restarts > 1 else 0):
            if losses >= min(N - 1, patience):
                break
            models = [starts.variation(best.model) for _ in range(self.restarts // 2)]
            runs = [self._begin(model, best.data, settings) for model in models]
            rival = winner(runs, self.report, None if best.collapsed else best)
            if rank(rival) < rank(best, lead=SAME):
                best, losses, patience = rival, 0, PATIENCE
            else:
                losses += 1
        return best


def _have_same_states(first: MomentumRun, second: MomentumRun) -> bool:
    """Whether each state takes much the same steps of the second's data under either model."""
    one, other = (second.data.trellis(run.model).smoothed() for run in (first, second))
    return bool(np.all(np.minimum(one, other).sum(0) >= ALIKE * np.maximum(one, other).sum(0)))


def _in_order(model: HMM) -> tuple[Indices, HMM]:
    (order, emission), moves = model.emission.ordered(), model.transition
    moves = moves._reordered(order) if model.covariates else moves[np.ix_(order, order)]
    return order, model._with(model.start[order], moves, emission, None)


def _require_enough(observed: int, n_states: int) -> None:
    if observed < n_states:
        raise InvalidObservation(
            f"there are fewer observations ({observed}) than states ({n_states}): use fewer states"
        )
