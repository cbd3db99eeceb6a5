"""Checks on the sentences and the counts that the tagger and the segmenter are given."""

from collections.abc import Iterable, Mapping, Set
from typing import Any

import numpy as np

from hmmref.arrays import Floats
from hmmref.errors import InvalidModel, InvalidObservation

MAX_COUNT = 2**53


def as_list(items: Any, expected: str, sequence: int | None = None) -> list[Any]:
    """A list of ``items``. A string would pass for a list of its letters, so it is refused."""
    if type(items) is list:
        return items
    if isinstance(items, str | bytes | Set | Mapping) or not isinstance(items, Iterable):
        raise InvalidObservation(f"expected {expected}, not {items!r:.60}", sequence=sequence)
    return list(items)


def as_counts(counts: list[Any]) -> Floats:
    """At least one count, each a positive whole number."""
    if not counts:
        raise InvalidModel("there are no counts")
    if set(map(type, counts)) != {int} or min(counts) < 1 or max(counts) > MAX_COUNT:
        raise InvalidModel(f"every count must be a whole number from 1 to {MAX_COUNT}")
    return np.array(counts, float)
