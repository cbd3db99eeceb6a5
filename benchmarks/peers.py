"""The four operations on one model, as hmmref, hmmlearn and dynamax each do them best.

Packing the sequences is left out for all: hmmref gets a ``Batch``, hmmlearn a concatenated array
with lengths, and dynamax a padded array. Each takes NumPy arrays and gives NumPy arrays.
"""

import logging
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from benchmarks.harness import OURS, Entrant
from hmmref import HMM, Batch, baum_welch

OPERATIONS = ("likelihood", "Viterbi", "smoothing", "Baum-Welch")
UPDATES = 5
Entrants = dict[str, Entrant]

logging.getLogger("hmmlearn").setLevel(logging.ERROR)  # it warns of small data at each fit


def hmmref(model: HMM, sequences: list[Any], operation: str) -> Entrants:
    """The answers are the total log-likelihood, the paths, γ, and the new transition matrix."""
    data: Any = Batch(sequences) if len(sequences) > 1 else sequences[0]

    def listed(result: Any) -> list[Any]:
        return result if isinstance(result, list) else [result]

    choices = {
        "likelihood": Entrant(lambda: model.log_likelihood(data), np.sum),
        "Viterbi": Entrant(
            lambda: model.viterbi(data), lambda best: np.hstack([b.path for b in listed(best)])
        ),
        "smoothing": Entrant(lambda: model.smooth(data), lambda rows: np.vstack(listed(rows))),
        "Baum-Welch": Entrant(
            lambda: baum_welch(model, data, max_iter=UPDATES, tol=None, progress=False),
            lambda fit: fit.model.transition,
        ),
    }
    return {OURS: choices[operation]}


def estimator(kind: Callable[..., Any], model: HMM, mode: str, updates: int, **fitted: Any) -> Any:
    """hmmlearn's ``kind`` with the start and moves of ``model``, and the attributes ``fitted``."""
    twin = kind(model.n_states, n_iter=updates, tol=-np.inf, init_params="", implementation=mode)
    twin.startprob_, twin.transmat_ = model.start, model.transition
    for name, value in fitted.items():
        setattr(twin, name, value)
    return twin


def hmmlearn(
    kind: Callable[..., Any], model: HMM, sequences: list[Any], operation: str, **fitted: Any
) -> Entrants:
    """Both modes of the estimator ``kind``, whose emission attributes are set to ``fitted``."""
    lengths = list(map(len, sequences))
    X = np.concatenate(sequences).reshape(sum(lengths), -1)

    def entrant(mode: str) -> Entrant:
        build = partial(estimator, kind, model, mode, UPDATES, **fitted)
        twin = build()
        runs = {
            "likelihood": lambda: twin.score(X, lengths),
            "Viterbi": lambda: twin.decode(X, lengths)[1],
            "smoothing": lambda: twin.predict_proba(X, lengths),
            "Baum-Welch": lambda: build().fit(X, lengths).transmat_,
        }
        return Entrant(runs[operation], warm=True)

    # Its Viterbi has only the log form.
    modes = ["log"] if operation == "Viterbi" else ["log", "scaling"]
    return {f"hmmlearn {mode}": entrant(mode) for mode in modes}


def dynamax(
    model: HMM,
    sequences: list[Any],
    operation: str,
    emission: Any,
    log_density: Callable[[Any, Any], Any],
    updated: Callable[[Any, Any, Any], Any],
) -> Entrants:
    """Its bare recursions in one jitted float64 function, which is quicker than its model classes.

    ``log_density(emission, x)`` and ``updated(emission, x, gamma)`` are written in JAX, for steps
    ``x`` laid end to end. A batch is padded and vmapped.
    """
    import jax
    import jax.numpy as jnp

    jax.config.update("jax_enable_x64", True)
    from dynamax.hidden_markov_model import hmm_filter, hmm_posterior_mode, hmm_smoother

    N, lengths = model.n_states, np.array(list(map(len, sequences)))
    real = np.arange(lengths.max()) < lengths[:, None]
    padded = np.zeros(real.shape + sequences[0].shape[1:], sequences[0].dtype)
    padded[real] = np.concatenate(sequences)
    steps = padded.reshape(real.size, *padded.shape[2:])

    def each(recursion: Any, parameters: Any, x: Any, with_moves: bool = False) -> Any:
        start, A, emission = parameters
        scores = log_density(emission, x).reshape(*real.shape, N)
        if with_moves and not real.all():  # padding must make no moves: it waits in an extra state
            start, A = jnp.append(start, 0), jnp.pad(A, (0, 1)).at[:, N].set(1)
            scores = jnp.pad(scores, ((0, 0), (0, 0), (0, 1)), constant_values=-np.inf)
            scores = jnp.where(real[..., None], scores, jnp.full(N + 1, -np.inf).at[N].set(0))
        elif not real.all():
            scores = jnp.where(real[..., None], scores, 0)
        if len(sequences) == 1:
            return jax.tree.map(lambda part: part[None], recursion(start, A, scores[0]))
        return jax.vmap(recursion, (None, None, 0))(start, A, scores)

    def update(parameters: Any, x: Any) -> Any:
        posterior = each(hmm_smoother, parameters, x, with_moves=True)
        gamma, moves = posterior.smoothed_probs[..., :N], posterior.trans_probs.sum(0)[:N, :N]
        emission = updated(parameters[2], x, gamma.reshape(-1, N))
        return gamma[:, 0].mean(0), moves / moves.sum(1, keepdims=True), emission

    functions = {
        "likelihood": lambda p, x: each(hmm_filter, p, x).marginal_loglik.sum(),
        "Viterbi": lambda p, x: each(hmm_posterior_mode, p, x, with_moves=True),
        "smoothing": lambda p, x: each(hmm_smoother, p, x).smoothed_probs,
        "Baum-Welch": lambda p, x: jax.lax.fori_loop(0, UPDATES, lambda _, p: update(p, x), p)[1],
    }
    function = jax.jit(functions[operation])
    parameters = jax.device_put((model.start, model.transition, emission))
    has_steps = operation in ("Viterbi", "smoothing")
    entrant = Entrant(
        lambda: np.asarray(function(parameters, steps)),
        lambda result: result[real] if has_steps else result,
    )
    return {"dynamax": entrant}
