"""Which rows of a table are time steps, and which are spacing, notes or totals."""

import re
from collections import deque
from collections.abc import Iterable, Sequence

import numpy as np

from hmmref.arrays import Floats
from hmmref.errors import InvalidObservation
from hmmref.formats.files import Source, invalid, warn
from hmmref.formats.tables.numerals import starts_as_number
from hmmref.formats.tables.rows import HEAD, Row

_SUMMARY = re.compile(r"(?i)((grand |sub)?totals?|sum|average|mean|[合总小]\s*计|平均值?)[:：]?")
_LEFT_OUT = "this row is left out, as a note or a total"


def collect_steps(
    source: Source, rows: Iterable[Row], header: list[str], chosen: list[int], others: set[int]
) -> tuple[list[int], list[list[str]]]:
    """The line and the chosen cells of each step. The ``others`` are columns that are not read."""
    lines: list[int] = []
    columns: list[list[str]] = [[] for _ in chosen]
    targets, width = list(zip(columns, chosen)), len(header)
    blank: set[int] = set()
    last: deque[list[str]] = deque(maxlen=HEAD)
    for line, cells in rows:
        if not any(cells):
            # Where other columns label the steps, a row without its labels is only a spacer.
            if others or (width > 1 and len(cells) < 2):
                continue
            if width == 1 and not cells:
                blank.add(line)
        elif cells[0].startswith("# ") or (cells == header and width > 1):
            continue  # a comment, or the header again where two files were joined
        elif cells[0][:1].isalpha() and 0 in others and _is_subtotal(cells, last):
            warn(source, _LEFT_OUT, line)
            continue
        if len(cells) != width:
            if any(cells[width:]):
                cause = f"the row has {len(cells)} cells, not {width}"
                raise invalid(source, f"{cause}: quote any cell that holds the delimiter", line)
            cells += [""] * (width - len(cells))
        lines.append(line)
        last.append(cells)
        for column, k in targets:
            column.append(cells[k])
    keep = _steps(source, lines, blank)
    while keep and last and _is_footer(last.pop(), last, others):
        warn(source, _LEFT_OUT, lines[keep[-1]])
        keep = keep[:-1]
    if len(keep) == len(lines):
        return lines, columns
    return [lines[k] for k in keep], [[column[k] for k in keep] for column in columns]


def _steps(source: Source, lines: list[int], blank: set[int]) -> Sequence[int]:
    """A blank line in a single column is a missing value, unless it is at an end or is spacing."""
    if not blank:
        return range(len(lines))
    filled = [k for k, line in enumerate(lines) if line not in blank]
    if not filled or (len(filled) > 2 and filled == list(range(filled[0], filled[-1] + 1, 2))):
        return filled
    steps = range(filled[0], filled[-1] + 1)
    if len(steps) > len(filled):
        cause = "blank lines among the values count as missing; delete any that are only spacing"
        warn(source, cause, next(lines[k] for k in steps if lines[k] in blank))
    return steps


def _is_subtotal(cells: list[str], above: deque[list[str]]) -> bool:
    """A total among rows that numbers or dates label."""
    return bool(_SUMMARY.fullmatch(cells[0]) and above and starts_as_number(above[-1][0]))


def _is_footer(cells: list[str], above: deque[list[str]], others: set[int]) -> bool:
    """A total, or words alone in their row, such as "Source: …", in a column that is not read."""
    k = min((k for k in others if cells[k]), default=None)
    if k is None or starts_as_number(cells[k]) or any(row[k] == cells[k] for row in above):
        return False
    is_prose = re.search(r"[:：]|\w \w+ \w", cells[0]) or (above and starts_as_number(above[0][0]))
    return bool(_SUMMARY.fullmatch(cells[k]) or (k == 0 and is_prose and not any(cells[1:])))


def refuse_total(values: Floats) -> None:
    """A spreadsheet's sum under a column often has no label. Few real steps match it by chance."""
    above = values[:-1][~np.isnan(values[:-1])]
    with np.errstate(all="ignore"):  # the sum may overflow
        is_sum = np.isclose(above.sum(), values[-1], rtol=1e-9, atol=0)
    if is_sum and np.count_nonzero(above) > 5 and (above >= 0).all():
        advice = "delete it if it is a total, or else add a row with NA after it"
        raise InvalidObservation(f"this is the sum of the rows above: {advice}", len(values) - 1)
