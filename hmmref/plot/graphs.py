"""Models unrolled over time: the graphical model and the trellis."""

from collections.abc import Iterable, Mapping
from itertools import product
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike, NDArray

from hmmref.model import HMM
from hmmref.plot.canvas import Canvas, arc, extent
from hmmref.plot.labels import COLORS, color, number, state_indices, wrap
from hmmref.plot.language import say
from hmmref.plot.lattice import Lattice
from hmmref.plot.style import DASHES, FAINT, INK, MUTED, styled, tint

MAX_LENGTH, MAX_STATES, MAX_STEPS = 12, 12, 40
ALARM = COLORS[5]
PATH_COLORS = [INK, ALARM, COLORS[4], COLORS[3]]


@styled()
def graphical_model(
    length: int = 4,
    hidden: bool = True,
    highlight: Mapping[str, str | Iterable[str]] | str | Iterable[str] | None = None,
    *,
    times: Iterable[str] | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw which variables depend on which. Observed variables are grey.

    Parameters
    ----------
    length
        The number of time steps, at most 12.
    hidden
        ``False`` draws a plain Markov chain, with no row of observations.
    highlight
        Nodes to shade, named by letter and position from 1: ``"q2 o2"`` or ``["q2", "o2"]``.
        A dict shades up to four groups and names them in a legend:
        ``{"past": "o1 o2 q2", "future": "o3 o4"}``.
    times
        A subscript for each step, such as ``["1", "...", "t", "t+1", "...", "T"]``, where
        ``"..."`` is a gap. It replaces ``length``.
    ax
        Where to draw; by default a new figure of the right size.
    """
    subscripts = None if times is None else [str(time) for time in times]
    length = length if subscripts is None else len(subscripts)
    if not 1 <= length <= MAX_LENGTH:
        raise ValueError(f"length must be from 1 to {MAX_LENGTH}, not {length}")
    subscripts = subscripts or [str(t + 1) for t in range(length)]
    radius, pitch = 0.28, 1.0
    rows = {"q": 0j, "o": -1j * pitch} if hidden else {"q": 0j}
    nodes = {f"{row}{t + 1}": t * pitch + y for row, y in rows.items() for t in range(length)}

    canvas = Canvas()
    for t, subscript in enumerate(subscripts):
        here = complex(t * pitch)
        if t:
            canvas.arrow(arc(here - pitch + radius + 0.02, here - radius - 0.02), INK)
        for row, y in rows.items():
            if subscript in ("...", "…"):
                canvas.text(here + y, r"$\cdots$", 14, math=True)
                continue
            seen = row == "o" or not hidden
            canvas.circle(here + y, radius, fc="#DDE1E6" if seen else "white", ec=INK, lw=1.5)
            canvas.text(here + y, f"${row}_{{{subscript}}}$", 14, math=True)
            if row == "o":
                canvas.arrow(arc(here - 1j * (radius + 0.02), here + y + 1j * (radius + 0.02)), INK)
    if hidden:
        for key, y in zip(("hidden", "observed"), rows.values()):
            canvas.text(y - radius - 0.22, say(key), align="right", color=MUTED)

    groups = highlight if isinstance(highlight, Mapping) else {"": highlight or ()}
    _check_count(groups, "highlight")
    legend = _Legend(canvas, -radius, (length - 1) * pitch + radius, drop=0.45)
    for index, (label, members) in enumerate(groups.items()):
        names = members.split() if isinstance(members, str) else list(members)
        if unknown := [name for name in names if name not in nodes]:
            raise ValueError(f"cannot highlight {unknown[0]!r}; the nodes are {' '.join(nodes)}")
        look = {"fc": tint(color(index), 0.25), "ec": color(index), "ls": DASHES[index]}
        _shade(canvas, [nodes[name] for name in names], radius + 0.13 - 0.03 * index, pitch, look)
        if label:
            canvas.box(legend.add(label), 0.19 + 0.09j, 0.09, lw=1.5, **look)
    return canvas.finish(ax)


def _shade(
    canvas: Canvas, centres: list[complex], reach: float, pitch: float, look: dict[str, Any]
) -> None:
    """One outlined region over ``centres``: all the outlines first, then the fills over them."""
    outline = {"ec": look["ec"], "ls": look["ls"], "lw": 2.6, "fill": False}
    for first, stride in product(centres, (pitch, 1j * pitch)):
        if first - stride in centres:
            continue
        last = first
        while last + stride in centres:
            last += stride
        if last != first or not any(0 < abs(first - other) <= pitch for other in centres):
            middle, half = (first + last) / 2, (last - first) / 2 + reach * (1 + 1j)
            canvas.box(middle, half, reach, zorder=1 - reach, **outline)
            canvas.box(middle, half, reach, zorder=1.01 - reach, fc=look["fc"], lw=0)
    half = pitch * (1 + 1j) / 2
    for corner in centres:  # the rows and columns of a 2 × 2 block leave its middle uncovered
        if all(corner + step in centres for step in (pitch, 1j * pitch, 2 * half)):
            canvas.box(corner + half, half, 0, zorder=1.01 - reach, fc=look["fc"], lw=0)


def _check_count(items: Mapping[str, object], what: str) -> None:
    if len(items) > len(DASHES):
        raise ValueError(f"{what} can hold at most {len(DASHES)} entries, not {len(items)}")


class _Legend:
    """Entries that flow from left to right below a drawing."""

    SIZE = 12

    def __init__(self, canvas: Canvas, left: float, right: float, drop: float) -> None:
        self.canvas, self.left, self.right = canvas, left, right
        self.cursor = complex(left, canvas.bounds()[0].imag - drop)

    def add(self, label: str) -> complex:
        """Write ``label``, and return the centre of the space for its sample."""
        width = 0.55 + extent(str(label), self.SIZE).real
        if self.cursor.real > self.left and self.cursor.real + width > self.right:
            self.cursor = complex(self.left, self.cursor.imag - self.SIZE / 42)
        at, self.cursor = self.cursor, self.cursor + width + 0.25
        self.canvas.text(at + 0.55, str(label), self.SIZE, align="left")
        return at + 0.22


@styled()
def trellis(
    model: HMM,
    obs: Any,
    values: ArrayLike | None = None,
    paths: Mapping[str, ArrayLike] | None = None,
    *,
    pointers: ArrayLike | None = None,
    digits: int = 3,
    ax: Axes | None = None,
) -> Axes:
    """Draw every state at every step, joined by the transitions that the model allows.

    A state that cannot emit the step's observation is hollow and dashed.

    Parameters
    ----------
    model, obs
        An HMM with categorical emissions and at most 12 states, and at most 40 observations.
    values
        T x N numbers to write in the nodes, such as α or δ. NaN leaves a node empty.
    paths
        Up to four paths, as label -> state indices; a path may stop early. A cross marks each
        start, move, emission or end of probability 0 that a path uses.
    pointers
        Viterbi's T x N table ψ, drawn as arrows that point back.
    digits
        Significant digits of ``values``.
    ax
        Where to draw; by default a new figure of the right size.
    """
    lattice = Lattice.of(model, obs)
    lattice.check_size(MAX_STATES, MAX_STEPS, "a trellis")
    steps, states = shape = lattice.emitted.shape
    _check_count(paths or {}, "paths")
    routes = {label: state_indices(path, states, label) for label, path in (paths or {}).items()}
    for label, route in routes.items():
        if len(route) > steps:
            raise ValueError(f"path {label!r} has {len(route)} states for {steps} observations")

    labels = {}
    if values is not None:
        table = _table(np.asarray(values, dtype=float), shape, "values")
        labels = {at: number(v, digits) for at, v in np.ndenumerate(table) if not np.isnan(v)}
    widest = max((extent(label, 11.5).real for label in labels.values()), default=0)
    half = complex(max(0.2, widest / 2 + 0.07), 0.17) if labels else 0.12 + 0.12j
    rounding = 0.09 if labels else half.real
    observed = [wrap(name, 10) for name in lattice.observed]
    header = max((extent(name, 13) for name in observed), key=lambda size: size.real)
    snug = 2 * half.real + (0.3 if labels or pointers is not None else 0.1)
    pitch = max(snug, header.real + 0.12, min(2 * half.real + 0.75, 5.8 / steps))
    nodes = pitch * np.arange(steps)[:, None] - 1j * max(0.62, 0.55 * pitch) * np.arange(states)
    port = half.real if labels else 0  # edges meet boxes at their sides, and dots in the middle

    canvas = Canvas()
    height = max(extent(name, 13).imag for name in observed)
    margin, symbols_y = -half.real - 0.14, 0.3j + 0.5j * height
    times_y = symbols_y + 0.5j * height + 0.14j
    canvas.text(margin + times_y, "$t$", 11, align="right", math=True, color=MUTED)
    canvas.text(margin + symbols_y, "$o_t$", 13, align="right", math=True, color=MUTED)
    for t in range(steps):
        canvas.text(t * pitch + times_y, str(t + 1), 11, color=MUTED)
        canvas.text(t * pitch + symbols_y, observed[t], 13)
    for j, name in enumerate(lattice.states):
        canvas.text(nodes[0, j] + margin, wrap(name, 14), 13, align="right")
    for (t, j), node in np.ndenumerate(nodes):
        look: dict[str, Any] = {"fc": tint(color(j), 0.18), "ec": color(j), "lw": 1.5}
        if lattice.emitted[t, j] == 0:
            look = {"fc": "white", "ec": tint(MUTED, 0.6), "lw": 1, "ls": (0, (2, 2))}
        canvas.box(node, half, rounding, **look)
        if (t, j) in labels:
            canvas.text(node, labels[t, j], 11.5)
        for i in np.flatnonzero(lattice.transition[:, j]) if t else ():
            canvas.line([nodes[t - 1, i] + port, node - port], color=FAINT, lw=0.9, zorder=1)

    if pointers is not None:
        psi = _table(np.asarray(pointers), shape, "pointers")
        for t in range(1, steps):
            for j, i in enumerate(state_indices(psi[t], states, "pointers")):
                if lattice.emitted[t, j] > 0 and lattice.transition[i, j] > 0:
                    tail, tip = nodes[t, j] - port, nodes[t - 1, i] + port
                    # The head stays near the tail, where no other pointer can crowd it.
                    reach = (half.real - port + 0.22) * (tip - tail) / abs(tip - tail)
                    canvas.line([tail, tip], color=MUTED, lw=1.4, zorder=1.2)
                    canvas.head(tail + reach, -0.14 * reach / abs(reach), INK)

    legend = _Legend(canvas, -half.real, max(3, nodes[-1, 0].real + half.real), drop=0.35)
    crosses = []
    for index, ((label, route), ink) in enumerate(zip(routes.items(), PATH_COLORS)):
        # Paths that share an edge run side by side.
        visited = nodes[np.arange(len(route)), route] - 0.06j * (index - (len(routes) - 1) / 2)
        stroke = {"color": ink, "lw": 2.8, "ls": DASHES[index], "zorder": 1.5}
        canvas.line(
            np.column_stack([visited - port, visited + port]), solid_capstyle="butt", **stroke
        )
        if len(routes) == 1:
            for node in visited:
                canvas.box(node, half, rounding, fill=False, ec=ink, lw=2.2, zorder=5)
        sample = legend.add(label)
        canvas.line([sample - 0.2, sample + 0.2], **stroke)
        crosses += _impossible_points(lattice, route, visited, half)
    if crosses:
        crosses.append(legend.add(say("impossible")))
        cross = {"marker": "X", "ms": 13, "mfc": ALARM, "mec": "white", "mew": 1.2}
        canvas.line(crosses, ls="none", zorder=7, **cross)
    return canvas.finish(ax)


def _table(table: NDArray[Any], shape: tuple[int, ...], what: str) -> NDArray[Any]:
    if table.shape != shape:
        raise ValueError(f"{what} must be steps x states, {shape}, not {table.shape}")
    return table


def _impossible_points(
    lattice: Lattice, route: NDArray[np.intp], visited: NDArray[Any], half: complex
) -> list[complex]:
    """Where a path does something of probability 0."""
    bad_node = lattice.emitted[np.arange(len(route)), route] == 0
    bad_node[0] |= lattice.start[route[0]] == 0
    if lattice.end is not None and len(route) == len(lattice.emitted):
        bad_node[-1] |= lattice.end[route[-1]] == 0
    bad_move = lattice.transition[route[:-1], route[1:]] == 0
    midpoints = (visited[:-1] + visited[1:]) / 2
    return [*(visited[bad_node] + 0.9 * half), *midpoints[bad_move]]
