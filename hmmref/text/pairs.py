"""The segmenter's probabilities, estimated from counts of pairs of characters.

Each character has a label: it Begins a word, is in the Middle, Ends it, or is a Single. With c, s
for a character and its label, and c', s' for those before, a step has the probability

    P(s | c', s') × P(c | c', s', s).

Both factors depend on two labels, so the engine's states are the eight pairs that can occur.
"""

import numpy as np
from numpy.typing import NDArray

from hmmref import engine
from hmmref.arrays import Floats, Indices
from hmmref.text.smoothing import divisor_and_rest, witten_bell

# Grouped by the earlier label, each of which has two possible successors.
STATES = ("BM", "BE", "MM", "ME", "EB", "ES", "SB", "SS")
CAUTION = 1.5

OPENS = np.array([state[1] in "BS" for state in STATES])
_FOLLOWS = np.array([[old[1] == new[0] for new in STATES] for old in STATES], float)
CHAIN = engine.Chain(_FOLLOWS[-1], _FOLLOWS)
# Symbols are numbered with these first; the filler, number 0, never reaches the engine.
BREAK_NUMBER, UNKNOWN_NUMBER = 1, 2
_LAST_RESORT = -1e4

Codes = NDArray[np.uint32]
Marks = NDArray[np.bool_]
Tables = tuple[Indices, Indices, Floats, Floats, Floats]


def estimate(
    earlier: Indices, later: Indices, state: Indices, count: Floats, attached: Marks, aloof: Marks
) -> Tables:
    """The tables of ``log_weights``.

    An ``attached`` symbol starts no word, and an ``aloof`` one joins a neighbour only if the corpus
    has that very pair in a word. Those are penalties and not zeros, so that a path always exists.
    """
    n_symbols = len(attached)

    def by_state(rows: Indices, n_rows: int, weights: Floats | None = None) -> Floats:
        sums = np.bincount(rows * len(STATES) + state, weights, n_rows * len(STATES))
        return sums.reshape(n_rows, -1).astype(float)

    # P(s | c', s'), backing off to P(s | s').
    seen = by_state(earlier, n_symbols, count)
    usual = witten_bell(seen.sum(axis=0).reshape(4, 2), np.full(2, 0.5))
    moves = witten_bell(seen.reshape(-1, 4, 2), usual).reshape(seen.shape)

    # P(c | s', s), backing off to P(c | s) and P(c). It matters only after an unfamiliar c', so it
    # counts the different characters that c has followed, as Kneser and Ney do.
    novelty = by_state(later, n_symbols).T
    same_label = np.array([[one[1] == other[1] for other in STATES] for one in STATES])
    anywhere = (novelty.sum(axis=0) + 1) / (novelty.sum() + n_symbols)
    emitted = witten_bell(novelty, witten_bell(same_label @ novelty, anywhere)).T

    divisor, rest = divisor_and_rest(seen, by_state(earlier, n_symbols), CAUTION)
    keys, pair = np.unique(earlier * n_symbols + later, return_inverse=True)
    left, right = np.divmod(keys, n_symbols)
    together = by_state(pair, len(keys), count)
    familiar = np.log(moves[left] * (together / divisor[left] + rest[left] * emitted[right]))

    rules = _LAST_RESORT * np.outer(attached, OPENS)
    rules[BREAK_NUMBER] = [0 if name[1] == "S" else -np.inf for name in STATES]
    apart = _LAST_RESORT / 2 * np.outer(aloof, ~OPENS)
    familiar += rules[right] + (apart[left] + apart[right]) * (together @ ~OPENS == 0)[:, None]
    first = np.searchsorted(left, np.arange(n_symbols + 1))
    return first, right, familiar, np.log(moves * rest) + apart, np.log(emitted) + rules + apart


def log_weights(
    symbols: Codes, first: Indices, right: Indices, familiar: Floats, leave: Floats, arrive: Floats
) -> Floats:
    """A seen pair has its own row. Any other is the sum of a row for each of its two symbols."""
    out = np.empty((len(symbols), familiar.shape[1]))
    earlier = BREAK_NUMBER
    for t in range(len(symbols)):
        later, low, high = int(symbols[t]), first[earlier], first[earlier + 1]
        k = low + np.searchsorted(right[low:high], later)
        found = k < high and right[k] == later
        for j in range(out.shape[1]):
            out[t, j] = familiar[k, j] if found else leave[earlier, j] + arrive[later, j]
        earlier = later
    return out
