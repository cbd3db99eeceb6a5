"""The recursions: arrays in, arrays out. The engine knows no model, name or file.

``trellis`` is the way in, given one of the ``chains``. It calls the recursions in ``scaled``,
``logspace`` and ``viterbi``, which are written in the small operations of ``steps``; ``paths`` adds
the n best paths and random ones, and ``logit`` a matrix for each step. ``plain`` runs all of that
as it stands, on NumPy. ``compiled`` does the same job faster, and the engine is whole without it.

These names serve the rest of hmmref, which has checked the probabilities and the data already.

Examples
--------
>>> import numpy as np
>>> from hmmref import engine
>>> chain = engine.Chain(np.array([0.6, 0.4]), np.array([[0.7, 0.3], [0.0, 1.0]]))
>>> table = np.array([[0.9, 0.2], [0.1, 0.8]])  # a row for each symbol
>>> trellis = engine.Trellis(chain, engine.Scores(np.log(table), np.array([0, 1, 1]), table), 3)
>>> np.exp(trellis.log_likelihoods()).round(4)
array([0.1666])
>>> trellis.viterbi()[0]
array([0, 1, 1])
>>> [path.tolist() for path, _ in engine.n_best(trellis, 2)]
[[0, 1, 1], [1, 1, 1]]
"""

from hmmref.engine.backends import backend, backend_for, foresee
from hmmref.engine.chains import Chain, VaryingChain
from hmmref.engine.logit import Logits
from hmmref.engine.paths import n_best, sample_chain, sample_paths, sample_rows
from hmmref.engine.trellis import Scores, Trellis

__all__ = [
    "Chain",
    "Logits",
    "Scores",
    "Trellis",
    "VaryingChain",
    "backend",
    "backend_for",
    "foresee",
    "n_best",
    "sample_chain",
    "sample_paths",
    "sample_rows",
]
