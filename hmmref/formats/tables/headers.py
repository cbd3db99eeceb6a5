"""Which of a table's first rows is its header."""

from hmmref.formats.files import Source, invalid
from hmmref.formats.tables.numerals import is_word, starts_as_number
from hmmref.formats.tables.rows import Row, usual_width


def find_header(
    source: Source, head: list[Row], names: list[str], line: int | None, numeric: bool
) -> tuple[int, list[str]]:
    """The index of the first row after the header, and the header's cells; none if it has none."""
    if line == 0:
        return 0, []
    if line is not None:
        for k, (number, cells) in enumerate(head):
            if number == line and any(cells):
                return k + 1, cells
        raise invalid(source, "--header-line names a line that holds no header", line)
    rows = [cells for _, cells in head]
    width = usual_width(rows)
    full = [k for k, cells in enumerate(rows) if len(cells) >= width and any(cells)]
    wanted = {name.casefold() for name in names}
    if named := [k for k in full if wanted and wanted <= set(map(str.casefold, rows[k]))]:
        k = max(named, key=lambda k: _filled(rows[k]))  # a title may be a column's name too
        return k + 1, rows[k]
    candidates = [k for k in full if width > 1 and any(rows[k][1:])] or full
    if not numeric:
        absent = f"there is no column {names[0]!r:.60}; " if names else ""
        advice = "name the column with --column, or pass --header-line 0 if there is no header"
        start = ", ".join(rows[candidates[0]])
        raise invalid(source, f"{absent}{advice}; the table starts {start!r:.100}")
    header = _header_above_numbers(rows, candidates)
    if header is not None:
        return header + 1, rows[header]
    return next((k for k, cells in enumerate(rows) if any(cells) and not _is_title(cells)), 0), []


def _header_above_numbers(rows: list[list[str]], candidates: list[int]) -> int | None:
    """The fullest row of the last block of text above the numbers; the first, among equals.

    Taking the last row instead would let a mistyped first value pass for the header.
    """
    header = None
    for k, following in zip(candidates, [*candidates[1:], candidates[-1]]):
        cells = rows[k]
        if any(map(starts_as_number, cells)):
            return k if header is None and _names_numbers(cells, rows[following]) else header
        if any(map(is_word, cells)) and (
            header is None
            or _filled(cells) > _filled(rows[header])
            or not any(rows[k - 1])
            or rows[k - 1][0].startswith("#")
        ):
            header = k
    return header


def _names_numbers(cells: list[str], below: list[str]) -> bool:
    """Whether a row that holds numbers is a header: pandas' own, or with a word over a number."""
    if cells == ["", *map(str, range(len(cells) - 1))]:
        return True
    return any(is_word(top) and starts_as_number(cell) for top, cell in zip(cells, below))


def _is_title(cells: list[str]) -> bool:
    return is_word(cells[0]) and not any(cells[1:])


def _filled(cells: list[str]) -> int:
    return sum(map(bool, cells))
