"""``--plot``. Matplotlib is slow to import and optional, so it is loaded only for a picture."""

from io import BytesIO
from pathlib import Path

import click
import numpy as np

from hmmref.cli.common import OUTPUT, note
from hmmref.cli.series.data import Data
from hmmref.formats.files import write_bytes
from hmmref.model import HMM

PICTURES = (".png", ".svg", ".pdf")

plot_option = click.option(
    "--plot", type=OUTPUT, help="Draw the states over time, as a .png, .svg or .pdf file."
)


def check_plot(path: str | None, n_states: int) -> None:
    """Find out before the work, not after it, that there can be no picture."""
    if path is None:
        return
    if Path(path).suffix.lower() not in PICTURES:
        raise ValueError(f"{path}: the name of the plot must end in {', '.join(PICTURES)}")
    from hmmref.plot import posterior_bands  # noqa: F401 (it names the extra to install)
    from hmmref.plot.charts import MAX_BANDS

    if n_states > MAX_BANDS:
        raise ValueError(f"--plot shows at most {MAX_BANDS} states")


def draw(model: HMM, data: Data, path: str) -> None:
    """Save a picture of the first sequence's best path and state probabilities."""
    import matplotlib.pyplot as plt

    from hmmref.plot import posterior_bands, style

    if len(data.batch) > 1:
        note(f"The plot shows the first of the {len(data.batch):,} sequences.")
    obs = data.batch[0]
    x, label = data.axis()
    gamma, best = model.smooth(obs), model.viterbi(obs).path
    shown = obs if np.ndim(obs[0]) == 0 and (data.numeric or len(obs) <= 100) else None
    names = model.states or [f"state {state}" for state in range(model.n_states)]
    picture = BytesIO()
    plt.switch_backend("agg")  # no window, whatever the user's settings
    with style.styled(), plt.rc_context({"date.converter": "concise"}):
        ax = posterior_bands(gamma, names, shown, best, x, xlabel=style.plain(label))
        plt.savefig(picture, format=Path(path).suffix[1:].lower())
        plt.close(ax.figure)  # type: ignore[arg-type]
    write_bytes(path, picture.getvalue())
