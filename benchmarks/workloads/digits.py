"""Spoken digits.

Ten models of 5 states are trained by 10 updates on 2,400 utterances (13 MFCCs and their deltas),
and then classify 600 more. A peer counts only if hmmref is at least as accurate. hmmref's time
includes making its left-to-right start; hmmlearn is handed that start.
"""

import operator
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from benchmarks.harness import OURS, Cell, Entrant
from benchmarks.peers import estimator
from hmmref import HMM, Batch, Gaussian, baum_welch, datasets, left_to_right

STATES, UPDATES = 5, 10


def cells() -> Iterator[Cell]:
    for covariance in ("diagonal", "full"):
        setup = partial(entrants, covariance)
        workload = f"{covariance}, N={STATES} D=26"
        yield Cell(workload, "train and classify", setup, operator.ge, "{:.1%} right")


def entrants(covariance: str) -> dict[str, Entrant]:
    train, test = datasets.spoken_digits()
    frames = with_deltas(train.features)
    words = [Batch(frames[k] for k in np.flatnonzero(train.digits == d)) for d in range(10)]
    unheard = Batch(with_deltas(test.features))

    def start(word: Batch) -> HMM:
        return left_to_right(word, STATES, Gaussian, covariance=covariance)

    def ours() -> Any:
        fits = (baum_welch(start(w), w, max_iter=UPDATES, tol=None, progress=False) for w in words)
        return [fit.model.log_likelihood(unheard) for fit in fits]

    def accuracy(scores: Any) -> float:
        return float(np.mean(np.argmax(scores, axis=0) == test.digits))

    starts = list(map(start, words))
    found = {OURS: Entrant(ours, accuracy)}
    for mode in ("log", "scaling"):
        run = hmmlearn(words, unheard, covariance, mode, starts)
        found[f"hmmlearn {mode}"] = Entrant(run, accuracy, warm=True)
    return found


def with_deltas(utterances: list[Any]) -> list[Any]:
    return [np.hstack([frames, np.gradient(frames, axis=0)]) for frames in utterances]


def hmmlearn(
    words: list[Batch], unheard: Batch, covariance: str, mode: str, starts: list[HMM]
) -> Callable[[], Any]:
    from hmmlearn.hmm import GaussianHMM

    kind = partial(GaussianHMM, covariance_type="full" if covariance == "full" else "diag")
    packed = [(np.concatenate(list(word)), np.diff(word.bounds)) for word in words]
    utterances = list(unheard)

    def scores(word: tuple[Any, Any], start: HMM) -> list[float]:
        assert isinstance(start.emission, Gaussian)
        fitted = {"means_": start.emission.means, "covars_": start.emission.covariances}
        twin = estimator(kind, start, mode, UPDATES, **fitted).fit(*word)
        return list(map(twin.score, utterances))  # it has no call that scores each of a batch

    return lambda: list(map(scores, packed, starts))
