"""The tagger's states, and how neighbouring tags and words weigh on them.

A state is a tag t together with the tag u before it, which makes a second-order model first-order.
Only the commonest pairs get a state of their own. The others share one for each t, so the number
of states grows with the number of tags and not with its square.

At word w, after word v, the state (u, t) has the weight

    P(t | w) / P(t)  ×  [ P(u | w, t) / P(u | t)  ×  P(t | v, u) / P(t | u) ] ^ NEIGHBOUR_POWER.

By Bayes' rule the first factor is P(w | t), up to a constant, and the second turns it into
P(w | u, t). The third lets the word v have a say in the tag that follows it.
"""

from typing import Any

import numpy as np

from hmmref import engine
from hmmref.arrays import Floats, Indices
from hmmref.engine import backend
from hmmref.text.lexicon import NEGLIGIBLE, Lexicon, Records
from hmmref.text.smoothing import sparse_witten_bell, witten_bell

PAIR_STATES = 128
MOST_CANDIDATES = 32
TRIGRAM_CAUTION = 5.0
NEIGHBOUR_CAUTION = 4.0
NEIGHBOUR_POWER = 0.8


class Context:
    """Built from the ``count`` of each ``tag`` between ``before`` and ``after``.

    ``chain`` holds the transitions, and ``tag_of`` each state's tag. The last tag is the boundary.
    """

    def __init__(
        self, lexicon: Lexicon, before: Indices, tag: Indices, after: Indices, count: Floats
    ) -> None:
        n = int(before.max()) + 1
        pairs = np.zeros((n, n))
        np.add.at(pairs, (before, tag), count)
        np.add.at(pairs, (tag, after), count * (after == n - 1))
        seen = np.flatnonzero(pairs)
        commonest = np.sort(seen[np.argsort(-pairs.flat[seen], kind="stable")[:PAIR_STATES]])
        state_of = np.tile(np.arange(n), (n, 1))
        state_of.flat[commonest] = n + np.arange(len(commonest))
        self.tag_of = np.append(np.arange(n), commonest % n)

        prior = pairs.sum(axis=0) / pairs.sum()
        triples = np.zeros((len(self.tag_of), n))
        np.add.at(triples, (state_of[before, tag], after), count)
        following = witten_bell(triples, witten_bell(pairs, prior)[self.tag_of], TRIGRAM_CAUTION)
        transition = np.zeros((len(following), len(following)))
        np.put_along_axis(transition, state_of[self.tag_of], following, axis=1)
        self.chain = engine.Chain(transition[n - 1], transition)

        # Row 2e holds the tags before entry e of the lexicon, and row 2e + 1 those after it.
        rows = np.append(2 * lexicon.entry, 2 * lexicon.entry + 1)
        sides, cell = sparse_witten_bell(
            rows, np.append(before, after), np.tile(count, 2), NEIGHBOUR_CAUTION
        )
        usual = np.empty(len(sides.share))
        usual[cell] = np.append(_given(tag, before, count, n), _given(tag, after, count, n))
        seen_lift = sides.share / usual + np.repeat(sides.rest, np.diff(sides.first))
        self._lexicon = lexicon
        self._tables: tuple[Any, ...] = (
            lexicon.entries.first,
            lexicon.entries.column,
            sides.first,
            sides.column,
            NEIGHBOUR_POWER * np.log(seen_lift),
            NEIGHBOUR_POWER * np.log(sides.rest),
            prior,
            state_of,
            len(transition),
        )

    def log_weights(self, records: Records) -> Floats:
        """The log weight of each state at each word; −inf where a tag is out of the question."""
        kernel = backend().prepared(_log_weights)
        return kernel(records, self._lexicon.probabilities(records), *self._tables)


def _given(tag: Indices, neighbour: Indices, count: Floats, n: int) -> Floats:
    """P(neighbour | tag), for each of the counts."""
    pair = tag * n + neighbour
    shares: Floats = np.bincount(pair, count)[pair] / np.bincount(tag, count)[tag]
    return shares


def _log_weights(
    records: Records,
    probabilities: Floats,
    entry_first: Indices,
    entry_tag: Indices,
    first: Indices,
    neighbour: Indices,
    seen_lift: Floats,
    unseen_lift: Floats,
    prior: Floats,
    state_of: Indices,
    n_states: int,
) -> Floats:
    n = len(prior)
    out = np.full((len(records), n_states), -np.inf)
    # The candidate tags of this word and the last, and their entries in the lexicon.
    tags, entries, sizes = np.full((2, n), n - 1), np.full((2, n), -1), np.ones(2, np.intp)

    def lift(entry: int, side: int, tag: int) -> float:
        if entry < 0:
            return 0.0
        for k in range(first[2 * entry + side], first[2 * entry + side + 1]):
            if neighbour[k] == tag:
                return float(seen_lift[k])
        return float(unseen_lift[2 * entry + side])

    for i in range(len(records)):
        now, last = i % 2, 1 - i % 2
        word, p = records[i, 3], probabilities[i]
        least, plausible = 0.0, 0
        for t in range(n):
            least = max(least, NEGLIGIBLE * p[t])
            entries[now, t] = -1
        for t in range(n):
            plausible += p[t] >= least
        if plausible > MOST_CANDIDATES:
            least = np.sort(p)[-MOST_CANDIDATES]
        if word >= 0:
            for k in range(entry_first[word], entry_first[word + 1]):
                entries[now, entry_tag[k]] = k
        sizes[now] = 0
        for t in range(n):
            if p[t] < least:
                continue
            tags[now, sizes[now]] = t
            sizes[now] += 1
            fit = np.log(p[t] / prior[t])
            for k in range(sizes[last]):
                u = tags[last, k]
                weight = fit + lift(entries[now, t], 0, u) + lift(entries[last, u], 1, t)
                out[i, state_of[u, t]] = max(out[i, state_of[u, t]], weight)
    return out
