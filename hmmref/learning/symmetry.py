"""Starting points from which two states can never separate."""

from collections.abc import Collection
from itertools import combinations

import numpy as np

from hmmref.learning.counts import expect, maximise
from hmmref.learning.data import Data
from hmmref.model import HMM

TRIAL_UPDATES = 2


def inseparable(
    model: HMM, data: Data, pseudocount: float, frozen: Collection[str]
) -> tuple[int, int] | None:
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
            model = maximise(model, expect(model, data), pseudocount, frozen)
        gamma = data.trellis(model).smoothed().T
        totals = gamma.sum(axis=1)
        pairs = [
            (i, j)
            for i, j in pairs
            if min(totals[i], totals[j]) > 0
            and np.abs(gamma[i] / totals[i] - gamma[j] / totals[j]).sum() < 1e-9
        ]
    return pairs[0] if pairs else None
