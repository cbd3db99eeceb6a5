"""The three model files of the HMM homework in CMU's course 10-601.

TRANS and EMIT have a row ``STATE key:value key:value …`` for each state, and PRIOR has rows
``STATE value``. An absent key is probability 0.
"""

import math
import re
from collections.abc import Callable, Collection
from typing import NamedTuple

import numpy as np

from hmmref.arrays import Floats
from hmmref.checks import SUM_TOLERANCE
from hmmref.emissions import Categorical
from hmmref.formats.files import Source, invalid, name_of, read_lines
from hmmref.model import HMM

MAX_STATES = 2_000
MAX_CELLS = 50_000_000  # states × words: the emission table is dense

_ORDER = "the order of the files is TRANS EMIT PRIOR"
_ENTRY = re.compile(r"(.+)[:：](.+)")  # the last colon, since a word may hold others
_NOT_ZERO = re.compile(r"[^eE]*[1-9]")


class Row(NamedTuple):
    """The probabilities on one line of a file."""

    line: int
    entries: dict[str, float]


def read_model(trans: Source, emit: Source, prior: Source, encoding: str | None = None) -> HMM:
    """The model that the files describe, with states and words sorted.

    Sorting makes the order of rows and keys irrelevant, even to how ties are broken.
    """
    moves = _read_rows(trans, encoding, _entries)
    words = _read_rows(emit, encoding, _entries)
    starts = _read_rows(prior, encoding, _prior_entry)
    for row in moves.values():
        _require_rows(trans, row.line, row.entries, moves, trans)
    for source, rows, other, other_rows in [
        (trans, moves, emit, words),
        (emit, words, trans, moves),
        (prior, starts, trans, moves),
    ]:
        for state, row in rows.items():
            _require_rows(source, row.line, [state], other_rows, other)

    states = sorted(moves)
    symbols = sorted(set().union(*(row.entries for row in words.values())))
    if len(states) * len(symbols) > MAX_CELLS:
        size = f"{len(states):,} states × {len(symbols):,} words"
        raise invalid(emit, f"{size} is over the limit of {MAX_CELLS:,} probabilities")
    start = np.array([starts[state].entries[state] if state in starts else 0.0 for state in states])
    _require_sum(prior, None, "the priors", start)
    transition = _table(trans, moves, states, states)
    emission = _table(emit, words, states, symbols)
    return HMM(start, transition, Categorical(emission, symbols), states)


def _read_rows(
    source: Source, encoding: str | None, parse: Callable[[str, list[str]], dict[str, float]]
) -> dict[str, Row]:
    rows: dict[str, Row] = {}
    for line, text in enumerate(read_lines(source, encoding), 1):
        if not (fields := text.split()):
            continue
        state = fields[0]
        try:
            entries = parse(state, fields[1:])
        except ValueError as error:
            raise invalid(source, str(error), line) from None
        if state in rows:
            cause = f"the state {state!r:.60} already has a row, on line {rows[state].line}"
            raise invalid(source, cause, line)
        if len(rows) == MAX_STATES:
            raise invalid(source, f"there are more states than the limit of {MAX_STATES:,}", line)
        rows[state] = Row(line, entries)
    if not rows:
        raise invalid(source, "the file is empty")
    return rows


def _entries(state: str, fields: list[str]) -> dict[str, float]:
    if not fields:
        raise _unexpected("key:value …", state)
    entries = {}
    for field in fields:
        if not (match := _ENTRY.fullmatch(field)):
            raise _unexpected("key:value …", field)
        key, value = match.groups()
        if key in entries:
            raise ValueError(f"the key {key!r:.60} appears twice")
        entries[key] = _probability(key, value)
    return entries


def _prior_entry(state: str, fields: list[str]) -> dict[str, float]:
    if len(fields) != 1 or ":" in fields[0]:
        raise _unexpected("value", " ".join([state, *fields[:2]]))
    return {state: _probability(state, fields[0])}


def _unexpected(expected: str, found: str) -> ValueError:
    return ValueError(f"expected STATE {expected}, but found {found!r:.60}; {_ORDER}")


def _probability(key: str, text: str) -> float:
    try:
        value = float(text.replace(",", "."))  # no probability needs a thousands separator
    except ValueError:
        value = math.nan
    if not 0 <= value <= 1 + SUM_TOLERANCE or "_" in text:
        hint = " (is it a logarithm?)" if value < 0 else ""
        raise ValueError(f"{key!r:.60} has {text!r:.60}, not a probability from 0 to 1{hint}")
    if value == 0 and _NOT_ZERO.match(text):
        raise ValueError(f"{key!r:.60} has {text!r:.60}, which is too small for a 64-bit float")
    return value


def _require_rows(
    source: Source, line: int, states: Collection[str], rows: dict[str, Row], holder: Source
) -> None:
    absent = [state for state in states if state not in rows]
    if absent:
        hint = f"; {_ORDER}" if len(absent) > 1 or len(absent) == len(states) else ""
        cause = f"the state {absent[0]!r:.60} has no row in {name_of(holder)}{hint}"
        raise invalid(source, cause, line)


def _table(source: Source, rows: dict[str, Row], states: list[str], keys: list[str]) -> Floats:
    column = {key: k for k, key in enumerate(keys)}
    table = np.zeros((len(states), len(keys)))
    for values, state in zip(table, states):
        entries = rows[state].entries
        values[[column[key] for key in entries]] = list(entries.values())
    transposed = np.all(np.abs(table.sum(axis=0) - 1) <= SUM_TOLERANCE)
    hint = "; the columns do, is the table transposed?" if transposed else ""
    for values, state in zip(table, states):
        _require_sum(source, rows[state].line, f"the probabilities of {state!r:.60}", values, hint)
    return table


def _require_sum(
    source: Source, line: int | None, what: str, values: Floats, hint: str = ""
) -> None:
    if abs(values.sum() - 1) > SUM_TOLERANCE:
        cause = f"{what} sum to {values.sum():.9g}, not to 1 within {SUM_TOLERANCE:g}{hint}"
        raise invalid(source, cause, line)
