"""Seeded models and data for the workloads."""

import numpy as np

from hmmref import HMM, Categorical, normalize
from hmmref.arrays import Floats


def categorical(transition: Floats, n_symbols: int = 20, start: Floats | None = None) -> HMM:
    rng = np.random.default_rng(len(transition))
    start = rng.dirichlet(np.ones(len(transition))) if start is None else start
    return HMM(start, transition, Categorical(rng.dirichlet(np.ones(n_symbols), len(transition))))


def dense(n_states: int) -> Floats:
    """Every move is possible, and staying is likelier than leaving."""
    rows = np.random.default_rng(0).dirichlet(np.ones(n_states), n_states)
    return normalize(rows + np.eye(n_states))


def banded(n_states: int, reach: int = 2, ring: bool = False) -> Floats:
    """Each state stays, or moves up to ``reach`` states on; a ring wraps round."""
    ahead = np.arange(n_states) - np.arange(n_states)[:, None]
    ahead = ahead % n_states if ring else ahead
    return normalize(dense(n_states) * ((ahead >= 0) & (ahead <= reach)))
