"""A column of numbers as people write them: 1234.5, 1,234.5, 1.234,5 or 1 234,5."""

import re
from contextlib import suppress
from typing import NamedTuple
from unicodedata import normalize

import numpy as np

from hmmref.arrays import Floats
from hmmref.errors import InvalidObservation

MISSING = frozenset(["", "na", "n/a", "#n/a", "<na>", "nan", "null", "none", "-", "—", "?", "."])


class Convention(NamedTuple):
    """What a number looks like, and how to turn it into Python's spelling."""

    pattern: re.Pattern[str]
    to_python: dict[int, int | None]


def _convention(decimal: str, group: str) -> Convention:
    whole = rf"\d+|[1-9]\d{{0,2}}(?:[{group} '’]\d{{3}})+"
    pattern = rf"[-+]?(?:(?:{whole})(?:[{decimal}]\d*)?|[{decimal}]\d+)(?:[eE][-+]?\d+)?"
    return Convention(re.compile(pattern), str.maketrans(decimal, ".", group + " '’"))


CONVENTIONS = {".": _convention(".", ","), ",": _convention(",", ".")}


def starts_as_number(cell: str) -> bool:
    """Whether a cell looks like data rather than a heading. Dates and mistyped numbers do."""
    return re.match(r"[-+−]?[.,]?\d", cell) is not None


def is_word(cell: str) -> bool:
    """Whether a cell is neither a number nor a mark for a missing one."""
    return cell.lower() not in MISSING and not starts_as_number(cell)


def parse_numbers(cells: list[str], decimal: str | None, delimiter: str) -> Floats:
    """The value of each cell, NaN where it is missing. One decimal mark serves the whole column.

    Raises ``InvalidObservation`` at a cell that is no number, or that could be two numbers.
    """
    values = _plain_numbers(cells) if decimal != "," else None
    if values is None or (decimal is None and _points_may_group(cells, delimiter)):
        values = _written_numbers(cells, decimal, delimiter)
    if np.isinf(values).any():
        step = int(np.isinf(values).argmax())
        raise InvalidObservation(f"{cells[step]!r:.60} is not a finite number", step)
    return values


def _plain_numbers(cells: list[str]) -> Floats | None:
    with suppress(ValueError):
        if "_" not in "".join(cells):  # Python reads 1_0 as ten
            return np.array([float(cell or "nan") for cell in cells])
    return None


def _points_may_group(cells: list[str], delimiter: str) -> bool:
    """Whether 1.234 may be a thousand and more: beside semicolons, or among whole numbers."""
    if delimiter == "," or not all(
        cell.lower() in MISSING or CONVENTIONS[","].pattern.fullmatch(cell) for cell in cells
    ):
        return False
    return any("." in cell for cell in cells) and (
        delimiter == ";" or any(cell.isdecimal() for cell in cells)
    )


def _written_numbers(cells: list[str], decimal: str | None, delimiter: str) -> Floats:
    texts = [normalize("NFKC", cell).replace("−", "-") for cell in cells]
    readings = [_read(texts, CONVENTIONS[mark]) for mark in decimal or ".,"]
    longest = max(readings, key=len)
    if (step := len(longest)) < len(cells):
        raise InvalidObservation(f"{cells[step]!r:.60} {_why_unread(texts, step, decimal)}", step)
    fits_both = decimal is None and len(readings[0]) == len(readings[1])
    if fits_both and (any("," in text for text in texts) or _points_may_group(texts, delimiter)):
        for step, (one, other) in enumerate(zip(*readings)):
            if one != other and texts[step].lower() not in MISSING:
                cause = f"is {one:.15g} or {other:.15g}: pass --decimal . or --decimal ,"
                raise InvalidObservation(f"{cells[step]!r:.60} {cause}", step)
    return np.array(longest)


def _why_unread(texts: list[str], step: int, decimal: str | None) -> str:
    if any(convention.pattern.fullmatch(texts[step]) for convention in CONVENTIONS.values()):
        return f"has another decimal mark than {'--decimal' if decimal else 'the rows above'}"
    if starts_as_number(texts[step]):
        return "is not a plain number: remove any unit or other sign from the column"
    if not any(map(starts_as_number, texts)):
        return "is not a number; a column of names needs a categorical emission"
    if step == 0:
        return "is not a number; pass it to --missing, or see --header-line and --data-line"
    return "is not a number; if it marks a missing value, pass it to --missing"


def _read(texts: list[str], convention: Convention) -> list[float]:
    """The values, as far as the first text that does not follow the convention."""
    values = []
    for text in texts:
        if convention.pattern.fullmatch(text):
            values.append(float(text.translate(convention.to_python)))
        elif text.lower() in MISSING:
            values.append(np.nan)
        else:
            break
    return values
