"""P(tag | word), for words seen often, seldom or never.

The estimate is refined in turn by the word's shape and ending, its length and beginning, the words
that differ from it only in case, width or digits, and last its own counts. Each stage is a
Witten-Bell step, so the more a stage has seen, the less the earlier ones matter.
"""

from collections.abc import Sequence
from struct import Struct
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hmmref.arrays import Floats, Indices
from hmmref.engine import backend
from hmmref.errors import InvalidObservation
from hmmref.text.smoothing import sparse_witten_bell
from hmmref.text.spelling import clues

# Chosen on the development parts of English and Chinese corpora; none of them is delicate.
WORD_CAUTION = 0.5
CLUE_CAUTION = {"<": 3.0, ">": 2.0, "=": 0.7}
NEGLIGIBLE = 3e-3

# A record is a word's most specific clue of each kind, then its own number; −1 for none.
Records = NDArray[np.int32]
_pack = Struct("4i").pack
BOUNDARY = -2
END_OF_SENTENCE = _pack(-1, -1, -1, BOUNDARY)


class Index(dict[str, bytes]):
    """The packed record of any word. Those of the training words are stored."""

    def __init__(self, words: Sequence[str]) -> None:
        self.numbers: dict[str, int] = {}
        self.parents: list[int] = []
        for number, word in enumerate(words):
            self[word] = _pack(*map(self._add, clues(word)), number)

    def _add(self, chain: list[str]) -> int:
        parent = -1
        for clue in chain:
            if clue not in self.numbers:
                self.numbers[clue] = len(self.parents)
                self.parents.append(parent)
            parent = self.numbers[clue]
        return parent

    def __missing__(self, word: str) -> bytes:
        if not isinstance(word, str):
            raise InvalidObservation(f"a word must be a string, not {word!r:.60}")
        return _pack(*map(self._most_specific, clues(word)), -1)

    def _most_specific(self, chain: list[str]) -> int:
        for clue in reversed(chain):
            if clue in self.numbers:
                return self.numbers[clue]
        return -1


def unpack(packed: bytes) -> Records:
    """Records laid end to end, as one row each."""
    return np.ndarray((len(packed) // 16, 4), np.int32, packed)


class Lexicon:
    """Built from the ``count`` of each (``word``, ``tag``). The last tag is the boundary.

    ``entries`` has a cell for each tag of each word, and ``entry`` is the cell of each count.
    """

    def __init__(
        self, words: Sequence[str], word: Indices, tag: Indices, count: Floats, n_tags: int
    ) -> None:
        self.index = Index(words)
        self.entries, self.entry = sparse_witten_bell(word, tag, count, WORD_CAUTION)
        # New words resemble the vocabulary, not running text: each entry votes once.
        tags = self.entries.column
        self._new = np.bincount(tags, minlength=n_tags) / len(tags)
        self._parents = np.array(self.index.parents)
        records = unpack(b"".join(self.index.values()))
        clue = np.repeat(records[:, :3], np.diff(self.entries.first), axis=0).astype(np.intp)
        votes = np.ones(clue.shape)
        votes[:, 2] = np.sqrt(np.bincount(self.entry, count))
        ballots: list[tuple[NDArray[Any], ...]] = [
            (clue.ravel(), np.repeat(tags, 3), votes.ravel())
        ]
        while len(ballots[-1][0]):  # a vote for -ing is also one for -ng and -g
            parent = self._parents[ballots[-1][0]]
            ballots.append(tuple(part[parent >= 0] for part in (parent, *ballots[-1][1:])))
        clue, tags, votes = map(np.concatenate, zip(*ballots))
        caution = [CLUE_CAUTION[name[0]] for name in self.index.numbers]
        self._clues, _ = sparse_witten_bell(clue, tags, votes, caution)

    def probabilities(self, records: Records) -> Floats:
        """P(tag | word), a row for each record."""
        kernel = backend().prepared(_probabilities)
        return kernel(records, *self.entries, *self._clues, self._parents, self._new)


def _probabilities(
    records: Records,
    first: Indices,
    column: Indices,
    share: Floats,
    rest: Floats,
    clue_first: Indices,
    clue_column: Indices,
    clue_share: Floats,
    clue_rest: Floats,
    parents: Indices,
    new: Floats,
) -> Floats:
    out = np.zeros((len(records), len(new)))
    guess, specific, general = np.empty((3, len(new)))

    def refine(simpler: Floats, clue: int, into: Floats) -> int:
        """Smooth from ``clue`` back through its parents to ``simpler``; returns the last clue."""
        weight, last = 1.0, clue
        into.fill(0.0)
        while clue >= 0:
            for k in range(clue_first[clue], clue_first[clue + 1]):
                into[clue_column[k]] += weight * clue_share[k]
            weight *= clue_rest[clue]
            last, clue = clue, parents[clue]
        for t in range(len(new)):
            into[t] += weight * simpler[t]
        return last

    for i in range(len(records)):
        word = records[i, 3]
        if word == BOUNDARY:
            out[i, -1] = 1.0
            continue
        left = rest[word] if word >= 0 else 1.0
        if left > NEGLIGIBLE:
            refine(new, records[i, 0], guess)
            refine(new, refine(new, records[i, 1], specific), general)
            total = 0.0
            for t in range(len(new) - 1):
                # To the power 3/4, because the beginning partly repeats what the ending says.
                ratio = specific[t] / general[t]
                guess[t] *= np.sqrt(ratio * np.sqrt(ratio))
                total += guess[t]
            for t in range(len(new)):
                guess[t] /= total
            refine(guess, records[i, 2], specific)
            for t in range(len(new)):
                out[i, t] = left * specific[t]
        if word >= 0:
            for k in range(first[word], first[word + 1]):
                out[i, column[k]] += share[k] if left > NEGLIGIBLE else share[k] / (1 - left)
    return out
