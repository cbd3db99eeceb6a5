"""Which of a table's columns the user means."""

import re

from hmmref.formats.files import Source, invalid, warn
from hmmref.formats.tables.rows import Row


def is_position(column: str) -> bool:
    """Whether a column is given by position: 2 is one, but 2020 is a name."""
    return re.fullmatch(r"[1-9][0-9]{0,2}", column) is not None


def find_column(source: Source, column: str, header: list[str]) -> int:
    """The index of a column that is given by name, or by position from 1."""
    matches = [k for k, cell in enumerate(header) if cell == column]
    matches = matches or [
        k for k, cell in enumerate(header) if cell.casefold() == column.casefold()
    ]
    if is_position(column) and int(column) <= len(header):
        if matches and int(column) - 1 not in matches:
            advice = f"for the column named {column!r}, pass {matches[0] + 1}"
            warn(source, f"{column} is taken as a position; {advice}")
        return int(column) - 1
    if len(matches) > 1:
        positions = " or ".join(str(k + 1) for k in matches[:5])
        raise invalid(source, f"several columns are named {column!r:.60}: pass {positions}")
    if not matches:
        raise invalid(source, f"there is no column {column!r:.60}; {_listing(header)}")
    return matches[0]


def only_column(source: Source, header: list[str], used: set[int]) -> int:
    """The one column in use, not counting an index that pandas wrote with no name."""
    candidates = [k for k in used if header[k] or not any(header)]
    if len(candidates) != 1:
        raise invalid(source, f"choose a column with --column; {_listing(header)}")
    return candidates[0]


def used_columns(header: list[str], body: list[Row]) -> set[int]:
    """The columns that have a name or a value."""
    rows = [header, *(cells[: len(header)] for _, cells in body)]
    return {k for cells in rows for k, cell in enumerate(cells) if cell}


def column_names(header: list[str]) -> list[str]:
    """What to call each column: its name, or else its position."""
    return [name or str(k + 1) for k, name in enumerate(header)]


def _listing(header: list[str]) -> str:
    titles = column_names(header)
    shown = ", ".join(f"{title!r:.40}" for title in titles[:12])
    return f"the file has {shown}{', …' if len(titles) > 12 else ''}"
