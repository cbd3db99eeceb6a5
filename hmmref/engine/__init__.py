"""The recursions: arrays in, arrays out. The engine knows no model, name or file.

It checks only shapes, and compiled code checks no bounds, so callers validate first.

Read ``inputs`` and ``steps``, then the recursions in ``scaled``, ``logspace`` and ``paths``, then
``trellis``, which calls them. ``plain`` runs them as they stand. ``compiled`` does the same job
faster, and the engine is complete without it.
"""

from hmmref.engine.backends import backend
from hmmref.engine.inputs import Chain, Scores
from hmmref.engine.ranking import n_best
from hmmref.engine.sampling import sample_chain, sample_paths, sample_rows
from hmmref.engine.trellis import Trellis

__all__ = [
    "Chain",
    "Scores",
    "Trellis",
    "backend",
    "n_best",
    "sample_chain",
    "sample_paths",
    "sample_rows",
]
