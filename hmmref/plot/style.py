"""The book's matplotlib style."""

import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from io import BytesIO
from typing import Any

import matplotlib as mpl
from cycler import cycler
from pylopdf_fonts_zh_cn import sans_path

from hmmref.plot.labels import COLORS

# On a new machine, importing the font manager logs that it is building a cache. In a notebook
# that would be an output which the next run lacks.
logging.getLogger("matplotlib.font_manager").setLevel(logging.ERROR)

import matplotlib.pyplot as plt  # noqa: E402
from matplotlib.axes import Axes  # noqa: E402
from matplotlib.figure import Figure  # noqa: E402
from matplotlib.font_manager import fontManager  # noqa: E402
from PIL import Image  # noqa: E402

INK, MUTED, FAINT = "#22272E", "#5B6570", "#C9CFD6"
DASHES = ["-", (0, (2.6, 1.2)), (0, (1, 1)), (0, (4, 1, 1, 1))]
FONTS = ["Noto Sans SC", "DejaVu Sans"]  # Chinese first, or labels that also hold $…$ lose it

STYLE: dict[Any, Any] = {
    "font.family": FONTS,
    "font.size": 12,
    "text.color": INK,
    "figure.figsize": (7, 3),
    "figure.dpi": 100,
    "figure.facecolor": "white",
    "figure.constrained_layout.use": True,
    "figure.constrained_layout.h_pad": 0.08,
    "figure.constrained_layout.w_pad": 0.08,
    "savefig.dpi": 200,
    "axes.prop_cycle": cycler(color=COLORS),
    "axes.facecolor": "white",
    "axes.edgecolor": MUTED,
    "axes.labelcolor": INK,
    "axes.titlesize": 12.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "grid.color": "#E6E9ED",
    "lines.linewidth": 2,
    "legend.frameon": False,
    "legend.fontsize": 11,
    **{f"{axis}tick.color": MUTED for axis in "xy"},
    **{f"{axis}tick.labelcolor": INK for axis in "xy"},
    **{f"{axis}tick.labelsize": 11 for axis in "xy"},
}


@cache
def _prepare() -> None:
    fontManager.addfont(sans_path())
    # Load the backend now: a notebook's backend changes settings as it starts.
    plt.draw_if_interactive()  # type: ignore[no-untyped-call]


def install() -> None:
    """Make the style the default, and have notebooks show figures as small, sharp PNGs."""
    _prepare()
    mpl.rcParams.update(STYLE)
    ipython: Any = sys.modules.get("IPython")
    if ipython is not None and (shell := ipython.get_ipython()) is not None:
        shell.display_formatter.formatters["image/png"].for_type(Figure, _notebook_png)


def _notebook_png(figure: Figure) -> tuple[bytes, dict[str, int]]:
    """Twice the screen's resolution, in a palette of 256 colours: a third of the bytes."""
    full, small = BytesIO(), BytesIO()
    figure.savefig(full, format="png", dpi=2 * figure.dpi, bbox_inches="tight")
    image = Image.open(full).convert("RGB")
    image.quantize(256).save(small, format="png", optimize=True)
    # With no height given, a narrow page shrinks the image without distorting it.
    return small.getvalue(), {"width": image.width // 2}


@contextmanager
def styled() -> Iterator[None]:
    """Draw in the book's style, leaving the caller's settings as they were."""
    _prepare()
    in_force = mpl.rcParams["font.family"] == FONTS
    with mpl.rc_context({} if in_force else STYLE):
        yield


def axes(ax: Axes | None, size: tuple[float, float] | None = None) -> Axes:
    """``ax`` or a new Axes, able to show Chinese even if it was made outside the style."""
    if ax is None:
        ax = plt.subplots(figsize=size)[1]
    ax.tick_params(labelfontfamily=FONTS)
    for text in (ax.title, ax.xaxis.label, ax.yaxis.label):
        text.set_fontfamily(FONTS)
    return ax


def plain(name: object) -> str:
    """A name that matplotlib will not read as mathematics."""
    return str(name).replace("$", r"\$")


def tint(color: str, strength: float) -> tuple[float, float, float]:
    """``color`` mixed with white; a strength of 1 leaves it as it is."""
    red, green, blue = (1 - strength * (1 - part) for part in mpl.colors.to_rgb(color))
    return red, green, blue
