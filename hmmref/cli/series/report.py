"""The description of a fitted model that ``fit`` prints."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from hmmref.cli.models import outcome
from hmmref.emissions import Categorical, GaussianMixture, Poisson
from hmmref.learning import Fit


def report(result: Fit, data: str) -> Iterator[str]:
    """The lines on the ``data`` and the fit, then a table with a row for each state."""
    model = result.model
    yield f"data            {data}"
    yield f"fit             {outcome(result)}"
    yield f"log-likelihood  {result.log_likelihood:.4f}"
    yield f"AIC, BIC        {result.aic:.4f}, {result.bic:.4f}"
    yield ""
    targets = [f"to {state}" for state in range(model.n_states)]
    rows = [["state", "start", *targets, "emits"]]
    for state, moves in enumerate(np.column_stack([model.start, model.transition])):
        rows.append([str(state), *map("{:.6f}".format, moves), _emits(model.emission, state)])
    for row in rows:
        yield "".join(cell.ljust(10) for cell in row[:-1]) + row[-1]


def _emits(emission: Any, state: int) -> str:
    if isinstance(emission, Categorical):
        row, symbols = emission.probabilities[state], emission.symbols or ()
        likeliest = sorted(np.argsort(-row, kind="stable")[:6].tolist())
        shown = ", ".join(f"{symbols[k]!r:.20} {row[k]:.4f}" for k in likeliest)
        return shown + (", …" if len(row) > 6 else "")
    if isinstance(emission, Poisson):
        return f"rate {_figures(emission.rates[state])}"
    means, spread = emission.means[state], emission.covariances[state]
    variances = spread if spread.ndim == means.ndim else spread.diagonal(0, -2, -1)
    normal = f"mean {_figures(means, np.sqrt(variances))}, sd {_figures(np.sqrt(variances))}"
    if isinstance(emission, GaussianMixture):
        return f"weight {_figures(emission.weights[state])}, {normal}"
    return normal


def _figures(values: Any, spread: Any = np.inf) -> str:
    """Five digits, and more for a mean that is far from zero beside its ``spread``."""
    if np.ndim(values):
        return f"[{' '.join(map(_figures, values, np.broadcast_to(spread, values.shape)))}]"
    return f"{values:.{5 + int(np.log10(max(1, abs(values) / spread)))}g}"
