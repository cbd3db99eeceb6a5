"""``fit`` and ``decode``, on columns of a CSV file or on FASTA sequences."""

from collections.abc import Iterator
from io import BytesIO
from pathlib import Path
from typing import Any

import click
import numpy as np

from hmmref import learning
from hmmref.cli.common import INPUT, OUTPUT, check_size, note, print_lines
from hmmref.cli.inputs import Data, data_options, read_data
from hmmref.cli.models import max_iter_option, outcome, pseudocount_option
from hmmref.emissions import Categorical, Emission, Gaussian, GaussianMixture, Poisson
from hmmref.formats.files import Source, invalid, write_bytes
from hmmref.formats.model_json import COLUMNS, load_hmm, save
from hmmref.model import HMM

KINDS: dict[str, type[Emission]] = {
    "gaussian": Gaussian,
    "poisson": Poisson,
    "mixture": GaussianMixture,
    "categorical": Categorical,
}
PICTURES = (".png", ".svg", ".pdf")
MAX_STATES = 100
FILES = """FILE is CSV with a row for each step, or FASTA; - is standard input.
Empty cells and N bases are missing observations."""

plot_option = click.option(
    "--plot", type=OUTPUT, help="Draw the states over time, as a .png, .svg or .pdf file."
)


@click.command(epilog=FILES)
@click.option(
    "-n",
    "--states",
    type=click.IntRange(1, MAX_STATES),
    required=True,
    help="The number of hidden states.",
)
@click.option(
    "-e",
    "--emission",
    type=click.Choice(list(KINDS)),
    help="What a state emits. By default gaussian for CSV and categorical for FASTA.",
)
@click.option("-o", "--output", type=OUTPUT, help="Where to save the model.")
@plot_option
@click.option(
    "--restarts",
    type=click.IntRange(1, 10_000),
    default=20,
    show_default=True,
    help="How many starting points to try.",
)
@click.option("--seed", type=click.IntRange(min=0), default=0, help="Chooses the starting points.")
@max_iter_option
@pseudocount_option
@data_options
def fit(
    states: int,
    emission: str | None,
    output: str | None,
    plot: str | None,
    restarts: int,
    seed: int,
    max_iter: int,
    pseudocount: float,
    **reading: Any,
) -> None:
    """Fit a model to a CSV column or to DNA, and describe it."""
    _check_plot(plot, states)
    data = read_data(KINDS.get(emission or ""), **reading)
    check_size(data.source, len(data.batch.items), states)
    kind = KINDS[emission or ("gaussian" if data.numeric else "categorical")]
    with data.locating_faults():
        result = learning.fit(
            data.batch, states, kind, restarts, seed, max_iter=max_iter, pseudocount=pseudocount
        )
    if output is not None:
        if data.coordinates:
            COLUMNS[result.model] = list(data.coordinates)
        save(result.model, output)
    if plot is not None:
        _draw(result.model, data, plot)
    print_lines(_report(result, data))


@click.command(epilog=FILES)
@data_options
@click.argument("model_file", type=INPUT, metavar="MODEL")
@plot_option
def decode(model_file: Source, plot: str | None, **reading: Any) -> None:
    """Print the best path through a CSV column or DNA.

    For CSV the output is CSV: each step, its state on the best path, and the probability of that
    state given all the data. For FASTA it is BED: name, start, end and state of each segment.
    """
    model = load_hmm(model_file)
    _check_plot(plot, model.n_states)
    data = read_data(model.emission, **reading)
    _check_order(data, COLUMNS.get(model, []))
    check_size(data.source, len(data.batch.items), model.n_states)
    with data.locating_faults():
        if plot is not None:
            _draw(model, data, plot)
        print_lines(data.decoded(model))


def _check_order(data: Data, fitted: list[str]) -> None:
    """Columns in another order than the model's would give wrong states, and no sign of it."""
    given, expected = ([name.casefold() for name in names] for names in (data.coordinates, fitted))
    if given == expected:
        return
    if not fitted:
        note("Warning: the model names no columns; yours are its coordinates in the order given.")
        return
    cause = f"the model was fitted to the columns {', '.join(f'{name!r:.40}' for name in fitted)}"
    if any(name != own and name in expected for name, own in zip(given, expected)):
        raise invalid(data.source, f"{cause}: pass --column in that order")
    note(f"Warning: {cause}; yours are taken for these, in the order given.")


def _report(result: learning.Fit, data: Data) -> Iterator[str]:
    model = result.model
    yield f"data            {data.description}"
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


def _check_plot(path: str | None, n_states: int) -> None:
    """Find out before the work, not after it, that there can be no picture."""
    if path is None:
        return
    if Path(path).suffix.lower() not in PICTURES:
        raise ValueError(f"{path}: the name of the plot must end in {', '.join(PICTURES)}")
    from hmmref.plot import posterior_bands  # noqa: F401 (it names the extra to install)
    from hmmref.plot.charts import MAX_BANDS

    if n_states > MAX_BANDS:
        raise ValueError(f"--plot shows at most {MAX_BANDS} states")


def _draw(model: HMM, data: Data, path: str) -> None:
    import matplotlib.pyplot as plt

    from hmmref.plot import posterior_bands, style

    if len(data.batch) > 1:
        note(f"The plot shows the first of the {len(data.batch):,} sequences.")
    obs, (x, label), picture = data.batch[0], data.axis(), BytesIO()
    gamma, best = model.smooth(obs), model.viterbi(obs).path
    shown = obs if np.ndim(obs[0]) == 0 and (data.numeric or len(obs) <= 100) else None
    names = model.states or [f"state {state}" for state in range(model.n_states)]
    plt.switch_backend("agg")  # no window, whatever the user's settings
    with style.styled(), plt.rc_context({"date.converter": "concise"}):
        ax = posterior_bands(gamma, names, shown, best, x, xlabel=style.plain(label))
        plt.savefig(picture, format=Path(path).suffix[1:].lower())
        plt.close(ax.figure)  # type: ignore[arg-type]
    write_bytes(path, picture.getvalue())
