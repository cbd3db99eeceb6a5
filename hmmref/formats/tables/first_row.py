"""Whether the row that seems to open a table's data holds units or names instead.

Each cell is compared with the cells below it. Where they disagree, the user is asked.
"""

import re
from collections import Counter
from collections.abc import Collection, Iterator
from itertools import pairwise
from typing import Literal

from hmmref.formats.files import Source, invalid, warn
from hmmref.formats.tables.numerals import is_word, starts_as_number
from hmmref.formats.tables.rows import Row

Verdict = Literal["data", "units", "doubt"]

_DASHES = frozenset(["-", "--", "–", "—", "/"])  # no unit, or no value
_BRACKETED = re.compile(r"[(\[（【].*[)\]）】]")
_UNIT_WITH_DIGITS = re.compile(r"10+ ?(\^.*|[^\W\de]\D*)|10[⁰¹²³⁴-⁹⁻].*|1/\D+")  # 10^8 m³, 1/s
_AMOUNT = re.compile(r"\([\d.,]+\)")  # an accountant's negative number
_PLAIN = re.compile(r"[-+]?\d+([.,]\d+)?([eE][-+]?\d+)?")
_YEAR = re.compile(r"(19|20)\d\d(?![\d.,])")  # also at the start of 2024-01, 2024Q1 or 2024年


def without_units(source: Source, body: list[Row], missing: tuple[str, ...]) -> list[Row]:
    """The rows under a header, less any rows of units at their top."""
    while filled := _filled_rows(body):
        line, cells = filled[0]
        verdict = _judge_units([cells for _, cells in filled], missing)
        if verdict == "data":
            break
        if verdict == "doubt":
            cause = f"{', '.join(cells)!r:.60} is the first step or a row of units"
            advice = f"pass --data-line {line} to keep it, or --data-line {line + 1} to skip it"
            raise invalid(source, f"{cause}: {advice}", line)
        if not _is_bracketed(cells):
            warn(source, f"this row is left out, as units; --data-line {line} keeps it", line)
        body = [row for row in body if row[0] > line]
    return body


def refuse_names(source: Source, body: list[Row]) -> None:
    """In a file that seems to have no header, ask if the first numbers may be one after all."""
    if (filled := _filled_rows(body)) and _may_be_names([cells for _, cells in filled]):
        line, cells = filled[0]
        cause = f"{', '.join(cells)!r:.60} is the first step or a header"
        advice = f"pass --data-line {line} or --header-line {line}"
        raise invalid(source, f"{cause}: {advice}", line)


def _filled_rows(body: list[Row]) -> list[Row]:
    return [(line, cells) for line, cells in body if any(cells) and not cells[0].startswith("# ")]


def _judge_units(rows: list[list[str]], missing: Collection[str]) -> Verdict:
    """What the first of the ``rows`` under a header is."""
    columns = [(top, below) for top, below in _columns(rows) if top or below]
    votes = Counter(_vote(top, below, missing) for top, below in columns if top)
    if votes["data"] > votes["units"] or not votes:
        return "data"
    if votes["units"] and votes.keys() <= {"units", "doubt"}:
        # With no other column to agree, a bare word may as well be a mistyped value.
        return "units" if len(columns) > 1 or _is_bracketed(rows[0]) else "doubt"
    unlabelled = not columns[0][0] and _are_numbers(columns[0][1])
    return "doubt" if votes["units"] or votes["doubt"] or unlabelled else "data"


def _is_bracketed(cells: list[str]) -> bool:
    """Whether all that the row says is in brackets, as units usually are."""
    return all(map(_BRACKETED.fullmatch, filter(None, cells)))


def _vote(top: str, below: list[str], missing: Collection[str]) -> Verdict | None:
    numeric = _are_numbers(below)
    if top in missing or _AMOUNT.fullmatch(top):
        return "data"
    if top in _DASHES:
        return "data" if top in below and not numeric else "doubt"
    if top in below:
        return "data"
    if numeric:
        return "units" if is_word(top) or _UNIT_WITH_DIGITS.fullmatch(top) else "data"
    if _BRACKETED.fullmatch(top):
        return None if any(map(_BRACKETED.fullmatch, below)) else "doubt"
    if re.search(r"\d", top):
        return "data"  # a label such as "May 1"
    is_the_only_rare_symbol = len(below) >= 10 and min(Counter(below).values()) > 1
    return "doubt" if is_the_only_rare_symbol else None


def _may_be_names(rows: list[list[str]]) -> bool:
    """Whether the first of these rows could be a header, such as 0,1,2 or country,2020,2024."""
    if _is_series([cell for cell in rows[0] if cell and not is_word(cell)]):
        return True
    odd = [_stands_out(top, below) for top, below in _columns(rows) if starts_as_number(top)]
    return 2 * sum(odd) > len(odd)


def _is_series(cells: list[str]) -> bool:
    """Whole numbers that count up, or years at even intervals. A mere pair says little."""
    if len(cells) < 2 or not all(cell.isdecimal() and len(cell) < 10 for cell in cells):
        return False
    numbers = list(map(int, cells))
    gaps = {later - earlier for earlier, later in pairwise(numbers)}
    if gaps == {1}:
        return len(numbers) > 2 or numbers[0] == 0 or numbers[0] > 1000
    is_even = len(gaps) == 1 and gaps != {0}
    return is_even and len(numbers) > 2 and all(map(_YEAR.fullmatch, cells))


def _stands_out(top: str, below: list[str]) -> bool:
    """The only year, a whole number over fractions, or one that is ten ranges from all the rest."""
    below = list(filter(starts_as_number, below))
    if _YEAR.match(top) and below and not any(map(_YEAR.match, below)):
        return True
    below = list(filter(_PLAIN.fullmatch, below))
    if len(below) < 5 or not _PLAIN.fullmatch(top):
        return False
    if top.isdecimal() and not any(cell.lstrip("+-").isdecimal() for cell in below):
        return True
    first, *others = (float(cell.replace(",", ".")) for cell in [top, *below])
    low, high = min(others), max(others)
    return max(first - high, low - first) > 10 * (high - low) > 0


def _columns(rows: list[list[str]]) -> Iterator[tuple[str, list[str]]]:
    """Each cell of the first row, and the filled cells below it."""
    for k, top in enumerate(rows[0]):
        yield top, [cells[k] for cells in rows[1:] if any(cells[k : k + 1])]


def _are_numbers(cells: list[str]) -> bool:
    return sum(map(starts_as_number, cells)) > sum(map(is_word, cells))
