"""The state diagram of a Markov chain or an HMM."""

import numpy as np
from matplotlib.axes import Axes

from hmmref.arrays import Floats
from hmmref.chain import MarkovChain
from hmmref.model import HMM
from hmmref.plot.canvas import Canvas, Points, arc, extent
from hmmref.plot.labels import color, names_or_indices, probability, wrap
from hmmref.plot.language import say
from hmmref.plot.lattice import emission_table
from hmmref.plot.style import MUTED, styled, tint

MAX_STATES, MAX_SYMBOLS = 6, 12
NAME_SIZE, LABEL_SIZE = 13, 12


@styled()
def state_diagram(
    model: HMM | MarkovChain,
    emissions: bool = False,
    *,
    start: bool = False,
    end: bool = True,
    digits: int = 3,
    ax: Axes | None = None,
) -> Axes:
    """Draw the states, with an arrow for each possible transition; likelier ones are thicker.

    Parameters
    ----------
    model
        An HMM or a Markov chain of at most 6 states. Left-to-right models are drawn in a row.
    emissions
        Also show what each state emits, for categorical emissions of at most 12 symbols.
    start, end
        Show the start probabilities; show the end probabilities, if the model has any.
    digits
        Significant digits of the probabilities.
    ax
        Where to draw; by default a new figure of the right size.
    """
    transition = model.transition
    count = len(transition)
    if count > MAX_STATES:
        raise ValueError(
            f"a state diagram shows at most {MAX_STATES} states, not {count}; "
            "use heatmap(model.transition)"
        )
    names = [wrap(name, 10) for name in names_or_indices(model.states, count, "states")]
    radius = max(0.36, *(abs(extent(name, NAME_SIZE)) / 2 + 0.07 for name in names))
    cards = _Cards(model, digits) if emissions else None
    in_a_row = count <= 2 or not np.tril(transition, -1).any()
    centres: Points
    if in_a_row:
        pitch = max(2 * radius + (1.3 if count == 2 else 0.95), cards.pitch if cards else 0)
        centres = (pitch * np.arange(count)).astype(np.complex128)
        outward = np.full(count, 1j)
        if count == 2 and transition[1, 0] > 0:
            outward = np.array([-1, 1]) + 0j
    else:
        first = np.pi / 2 + (np.pi / count if count % 2 == 0 else 0)
        outward = np.exp(1j * (first - 2 * np.pi * np.arange(count) / count))
        # Leave room for the labels of all the arrows that cross the middle.
        side = 2 * radius + 1.35 + 0.035 * max(0, int(np.count_nonzero(transition)) - 9)
        centres = outward * side / (2 * np.sin(np.pi / count))

    canvas = Canvas()
    for i, centre in enumerate(centres):
        canvas.circle(centre, radius, fc=tint(color(i), 0.18), ec=color(i), lw=2)
        canvas.text(centre, names[i], NAME_SIZE)
        if transition[i, i] > 0:
            _loop(canvas, centre, radius, outward[i], color(i), transition[i, i], digits)
    _moves(canvas, transition, centres, radius, in_a_row, digits)

    doors = [("start", model.start, 1, 0)] if start else []
    if end and isinstance(model, HMM) and model.end is not None:
        doors.append(("end", model.end, -1, count - 1))
    for kind, chances, turn, outermost in doors:
        for i in np.flatnonzero(chances).tolist():
            if in_a_row and outward[i] == 1j:
                way = 1j * np.exp(1j * turn * (np.pi / 2 if i == outermost else 0.85))
            elif in_a_row:
                way = 1j * turn
            else:
                way = outward[i] * np.exp(1.2j * turn)
            label = f"{say(kind)}\n{probability(chances[i], digits)}"
            _door(canvas, centres[i] + radius * way, way, label, inward=kind == "start")
    if cards:
        cards.draw(canvas, names, centres.real if in_a_row else None)
    return canvas.finish(ax)


def _weight(p: float) -> float:
    return 1.0 + 2.2 * p


def _beyond(point: complex, way: complex, size: complex) -> complex:
    """The centre of a label of ``size`` that just clears ``point`` in the direction ``way``."""
    return point + way * (0.05 + (abs(way.real) * size.real + abs(way.imag) * size.imag) / 2)


def _loop(
    canvas: Canvas, centre: complex, radius: float, way: complex, ink: str, p: float, digits: int
) -> None:
    circle = centre + way * (radius + 0.15 - 0.22 * np.exp(-1j * np.linspace(0, 2 * np.pi, 161)))
    canvas.arrow(circle[abs(circle - centre) > radius + 0.02], ink, _weight(p))
    label = probability(p, digits)
    canvas.text(_beyond(centre + way * (radius + 0.39), way, extent(label, LABEL_SIZE)), label)


def _door(canvas: Canvas, edge: complex, way: complex, label: str, inward: bool) -> None:
    near, far = edge + 0.03 * way, edge + 0.4 * way
    canvas.arrow(arc(far, near) if inward else arc(near, far), MUTED, 1.2)
    canvas.text(_beyond(far, way, extent(label, 11)), label, 11, color=MUTED)


def _moves(
    canvas: Canvas, transition: Floats, centres: Points, radius: float, in_a_row: bool, digits: int
) -> None:
    curves = {}
    for i, j in np.argwhere(transition > 0):
        if i == j:
            continue
        bend = 0.21 if transition[j, i] > 0 else 0.0
        if in_a_row and j > i + 1:
            bend = -(radius + 0.36 * (j - i - 1))
        curve = arc(centres[i], centres[j], bend)
        clearance = np.minimum(abs(curve - centres[i]), abs(curve - centres[j]))
        curves[i, j] = curve[clearance > radius + 0.03]
        canvas.arrow(curves[i, j], color(i), _weight(transition[i, j]))

    # Each label sits on its own arrow, as near the middle as the other arrows and labels allow.
    taken: list[complex] = []
    for move, curve in curves.items():
        label = probability(transition[move], digits)
        half = extent(label, LABEL_SIZE) / 2
        others = [points for other, points in curves.items() if other != move]
        spots = curve[len(curve) // 5 : -len(curve) // 4]
        cost = 0.05 * abs(spots - curve[len(curve) // 2 - 3])
        for obstacles, room, weight in ((others, half, 1), ([np.array(taken)], 2 * half, 4)):
            offset = spots[:, None] - np.concatenate([[np.inf], *obstacles])
            gap = np.maximum(abs(offset.real) - room.real, abs(offset.imag) - room.imag)
            cost += weight * np.maximum(0.05 - gap.min(axis=1), 0)
        taken.append(spots[cost.round(9).argmin()])
        canvas.box(taken[-1], half + 0.03 - 0.01j, 0.07, fc="white", lw=0)
        canvas.text(taken[-1], label)


class _Cards:
    """One small bar chart of emission probabilities for each state."""

    BAR, LINE, PAD = 0.5, 0.23, 0.1

    def __init__(self, model: object, digits: int) -> None:
        self.table, self.symbols = emission_table(model)
        if len(self.symbols) > MAX_SYMBOLS:
            raise ValueError(
                f"a state diagram shows at most {MAX_SYMBOLS} symbols, not {len(self.symbols)}; "
                "use heatmap(model.emission.probabilities)"
            )
        self.labels = [[probability(p, digits, self.table.flat) for p in row] for row in self.table]
        self.symbol_width = max(extent(symbol, 11).real for symbol in self.symbols)
        number_width = max(extent(label, 11).real for row in self.labels for label in row)
        self.width = self.symbol_width + self.BAR + number_width + 4 * self.PAD
        self.pitch = self.width + 0.15

    def draw(self, canvas: Canvas, names: list[str], xs: Floats | None) -> None:
        """Below the diagram: under the states at ``xs``, or else in rows of two or three."""
        heading = max(extent(name, 12).imag for name in names) + self.PAD
        half = complex(self.width, heading + self.LINE * len(self.symbols) + self.PAD) / 2
        top = canvas.bounds()[0].imag - 0.2
        across = 2 if len(names) == 4 else 3
        for i, name in enumerate(names):
            row, column = divmod(i, across)
            corner = complex((column - (across - 1) / 2) * self.pitch, top)
            corner -= 1j * row * (2 * half.imag + 0.15)
            if xs is not None:
                corner = complex(xs[i], top)
            canvas.box(corner - 1j * half.imag, half, 0.08, fc=tint(color(i), 0.08), lw=0)
            canvas.text(corner - 0.5j * heading - 0.03j, name)
            left = corner - half.real + self.PAD + self.symbol_width
            for k, symbol in enumerate(self.symbols):
                at = left - 1j * (heading + self.LINE * (k + 0.5))
                length = self.BAR * self.table[i, k] / self.table.max()
                canvas.text(at, symbol, 11, align="right")
                canvas.box(at + self.PAD + length / 2, length / 2 + 0.06j, 0, fc=color(i), lw=0)
                canvas.text(at + 1.7 * self.PAD + length, self.labels[i][k], 11, align="left")
