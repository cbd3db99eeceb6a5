"""Warnings of two ways in which a fit goes wrong without failing (chapters 9 and 10)."""

import warnings
from itertools import combinations

import numpy as np

from hmmref.learning.arguments import Settings
from hmmref.learning.counts import expect, maximise
from hmmref.learning.data import Data
from hmmref.model import HMM

TRIAL_UPDATES = 2
USER = 4  # the stack level of the caller of a public function, which calls these through one more


def warn_of_collapse(states: tuple[int, ...]) -> None:
    """Warn if any state's emission has shrunk onto a few values."""
    if states:
        warnings.warn(
            f"the variance of state {', '.join(map(str, states))} has collapsed onto a few "
            "values, so the likelihood means little: pass pseudocount=1, or use fewer states",
            stacklevel=USER,
        )


def warn_of_symmetry(model: HMM, data: Data, settings: Settings) -> None:
    """Warn if Baum-Welch can never separate two states of ``model``."""
    if twins := _inseparable(model, data, settings):
        warnings.warn(
            f"states {twins[0]} and {twins[1]} are symmetric, so Baum-Welch can never "
            "separate them: start them with different emissions",
            stacklevel=USER,
        )


def _inseparable(model: HMM, data: Data, settings: Settings) -> tuple[int, int] | None:
    """Two states that emit alike and whose posteriors are, and stay, in a fixed ratio.

    Both then weight the data in the same way, so every update gives them the same emission. That
    happens if swapping them leaves the model unchanged, and also if all states emit alike and the
    chain starts in its stationary distribution. Alike emissions alone are fine: left to right, the
    order of the states tells them apart.
    """
    groups: dict[bytes, list[int]] = {}
    for state, column in enumerate(model.emission.scores(data.values[:200]).log_table.T):
        groups.setdefault(column.tobytes(), []).append(state)
    pairs = [pair for group in groups.values() for pair in combinations(group, 2)]
    for trial in range(TRIAL_UPDATES + 1):
        if not pairs:
            return None
        if trial:
            model = maximise(model, expect(model, data), settings.pseudocount, settings.frozen)
        gamma = data.trellis(model).smoothed().T
        totals = gamma.sum(axis=1)
        pairs = [
            (i, j)
            for i, j in pairs
            if min(totals[i], totals[j]) > 0
            and np.abs(gamma[i] / totals[i] - gamma[j] / totals[j]).sum() < 1e-9
        ]
    return pairs[0] if pairs else None
