"""Choosing among many runs on the same data, with few updates spent on those that lose."""

from dataclasses import replace
from functools import partial
from itertools import pairwise

import numpy as np

from hmmref.learning.counting import Data
from hmmref.learning.momentum import MomentumRun
from hmmref.learning.progress import Report

#: Updates in each stage. Half of the runs go on to the next; the best at the end finishes.
STAGES = (10, 20, 40, 80, 160)
#: Runs this close in log-likelihood are taken to be at the same optimum, or to be arriving there.
SAME, NEAR = 1e-3, 0.01
#: A run is beaten if this many more updates, at its recent pace, would not take it past the best.
HORIZON = 100
#: A lead of this many standard errors is not the luck of the sample.
SURE = 2.5


def agree(ranked: list[MomentumRun], report: Report) -> bool:
    """Whether the first of these runs soon reaches an optimum, and all others but one join it."""
    top, strays = ranked[0], 0
    top.advance(STAGES[2], report)
    if np.ptp(top.objective[-2:]) > NEAR:
        return False
    for run in reversed(ranked):
        run.advance(STAGES[2], report, partial(_is_beaten, top))
        strays += run.objective[-1] < top.objective[-1] - NEAR
        if strays > 1 or run.collapsed or run.objective[-1] > top.objective[-1] + NEAR:
            return False
    return True


def stands_out(ranked: list[MomentumRun], windows: Data) -> bool:
    """Whether the best optimum on a sample of the ``windows`` would be best on any such sample.

    This is Vuong's (1989) test, on the lead in each window. Near ties fail it, and so do outliers.
    """
    optima = distinct(ranked, 10 * NEAR)
    top, *rivals = (windows.trellis(run.model).log_likelihoods() for run in optima)
    if not np.isfinite([top, *rivals]).all() or optima[0].collapsed:
        return False
    leads, sampled = top - np.reshape(rivals, (-1, len(top))), len(ranked[0].data.bounds) - 1
    return bool(np.all(leads.mean(axis=1) > SURE * leads.std(axis=1) / np.sqrt(sampled)))


def winner(
    runs: list[MomentumRun], report: Report, best: MomentumRun | None = None, raced: bool = False
) -> MomentumRun:
    """The best of the runs, run to its end unless it is beaten by the ``best`` so far."""
    for stage, updates in enumerate(STAGES):
        if len(runs) > 1:
            ranked = runs if raced and not stage else race(runs, updates, report, best)
            runs = distinct(ranked, SAME)[: (len(runs) + 1) // 2]
    limit = runs[0].settings.max_iter
    return race(runs[:1], limit, report, best)[0]


def distinct(ranked: list[MomentumRun], gap: float) -> list[MomentumRun]:
    """The first run, and each that is more than ``gap`` behind the one before it."""
    return [ranked[0], *(b for a, b in pairwise(ranked) if a.history[-1] - b.history[-1] > gap)]


def rank(run: MomentumRun, lead: float = 0) -> tuple[bool, float]:
    """A key that sorts the best run first, and collapsed ones last."""
    return bool(run.collapsed), -run.history[-1] - lead


def race(
    runs: list[MomentumRun], updates: int, report: Report, best: MomentumRun | None = None
) -> list[MomentumRun]:
    """Advance each run until it is beaten by ``best`` or by an earlier one. Rank them."""
    for k, run in enumerate(runs):
        run.advance(updates, report, partial(_is_beaten, best))
        if run.collapsed and run.settings.pseudocount < 1:
            run = runs[k] = run.restarted(replace(run.settings, pseudocount=1, weak_prior=False))
            run.advance(updates, report, partial(_is_beaten, best))
        if (best is None or run.history[-1] > best.history[-1]) and not run.collapsed:
            best = run
    return sorted(runs, key=rank)


def _is_beaten(best: MomentumRun | None, run: MomentumRun) -> bool:
    """Whether ``run`` is coming to rest beside ``best``, or at its recent pace will stay behind."""
    if best is None or len(run.history) < 3 or run.history[-1] > best.history[-1]:
        return False
    gap, gain = best.history[-1] - run.history[-1], run.objective[-1] - run.objective[-2]
    pace = (run.objective[-1] - run.objective[-3]) / 2
    has_joined = max(gap, gain) < NEAR and gain < pace / 2
    return has_joined or HORIZON * pace < gap + NEAR
