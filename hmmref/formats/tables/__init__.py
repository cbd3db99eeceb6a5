"""Columns of a CSV file as a spreadsheet saves it, with a row for each time step.

The text is cut into ``rows``; ``headers`` and ``first_row`` find where the data starts; ``columns``
and ``steps`` choose from it; and ``numerals`` reads the numbers.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, dropwhile, islice
from typing import NamedTuple
from unicodedata import normalize

from hmmref.arrays import Floats
from hmmref.errors import InvalidObservation
from hmmref.formats.files import Source, invalid
from hmmref.formats.tables.columns import (
    column_names,
    find_column,
    is_position,
    only_column,
    used_columns,
)
from hmmref.formats.tables.first_row import refuse_names, without_units
from hmmref.formats.tables.headers import find_header
from hmmref.formats.tables.numerals import parse_numbers
from hmmref.formats.tables.rows import (
    HEAD,
    Row,
    complete_rows,
    find_delimiter,
    split_rows,
    usual_width,
)
from hmmref.formats.tables.steps import collect_steps, refuse_total

MAX_ROWS = 5_000_000

# Excel's way to state the delimiter, and the fence round text that was pasted from Markdown.
_DECLARED = re.compile(r'"?sep=([^"\n])"?(?=\n)')
_FENCE = re.compile(r"^```.*", re.MULTILINE)


@dataclass(frozen=True)
class Layout:
    """What the user has said about a file. What is ``None`` is worked out from it."""

    delimiter: str | None = None
    decimal: str | None = None
    header_line: int | None = None  # 0 if there is no header
    data_line: int | None = None
    missing: tuple[str, ...] = ()


class Table(NamedTuple):
    """The chosen columns: a name and a list of cells for each, and the line of each row.

    Unless the file ``has_header``, the names are positions.
    """

    source: Source
    layout: Layout
    delimiter: str
    names: list[str]
    cells: list[list[str]]
    lines: list[int]
    has_header: bool

    def numbers(self, column: int) -> Floats:
        """A column as floats, with NaN for missing values."""
        try:
            values = parse_numbers(self._blanked(column), self.layout.decimal, self.delimiter)
            refuse_total(values)
        except InvalidObservation as error:
            cause = f"in column {self.names[column]!r:.60}, {error.cause}"
            raise invalid(self.source, cause, self.lines[error.step or 0]) from None
        return values

    def symbols(self, column: int) -> list[str | None]:
        """A column as names, with ``None`` for missing values."""
        cells = self._blanked(column)
        doubtful = sorted({"NA", "N/A", "#N/A", "NaN", "nan", "NULL"}.intersection(cells))
        if doubtful and not self.layout.missing:
            cause = (
                f"{doubtful[0]!r} is a symbol or a missing value: pass --missing '{doubtful[0]}', "
                "or --missing= to keep it as a symbol"
            )
            raise invalid(self.source, cause, self.lines[cells.index(doubtful[0])])
        return [normalize("NFC", cell) or None for cell in cells]

    def _blanked(self, column: int) -> list[str]:
        missing = set(self.layout.missing)
        return ["" if cell in missing else cell for cell in self.cells[column]]


def parse_table(
    source: Source,
    text: str,
    columns: Sequence[str],
    layout: Layout,
    numeric: bool = True,
    time: str | None = None,
) -> Table:
    """The ``columns``, each a name or a position from 1; if none is given, the only one there is.

    The column ``time`` comes after them. Asking for it does not change which rows are steps.
    Without ``numeric`` the header cannot be told from the data, so it must be named or placed.
    """
    if text.count("\n") > MAX_ROWS:
        raise invalid(source, f"the file is over the limit of {MAX_ROWS:,} lines")
    labels = [] if time is None else [time]
    names = [column for column in [*columns, *labels] if not is_position(column)]
    delimiter, head, rest = _split(source, text, names, layout)
    first, header = find_header(source, head, names, layout.header_line, numeric)
    body = head[first:]
    if (start := layout.data_line) is not None:
        if header and start <= head[first - 1][0]:
            cause = "this is taken for the header, so --data-line must be later: see --header-line"
            raise invalid(source, cause, head[first - 1][0])
        rest = dropwhile(lambda row: row[0] < start, chain(body, rest))
        body = list(islice(rest, HEAD))
    header = header or [""] * usual_width(cells for _, cells in body)
    if delimiter == " ":
        if header[0] == "#" and header[1:]:  # as NumPy writes it
            header = header[1:]
        body = list(complete_rows(source, body, len(header)))
        rest = complete_rows(source, rest, len(header))

    used = used_columns(header, body)
    chosen = [find_column(source, column, header) for column in columns]
    chosen = chosen or [only_column(source, header, used)]
    if layout.data_line is None:
        header_is_sure = any(header) and (names or not body or any(body[0][1]))  # or it is a title
        if layout.header_line is None and not header_is_sure:
            refuse_names(source, body)
        if any(header):
            body = without_units(source, body, layout.missing)
    others = used - set(chosen)
    chosen += [find_column(source, column, header) for column in labels]
    lines, cells = collect_steps(source, chain(body, rest), header, chosen, others)
    if not lines:
        raise invalid(source, "there is no data below the header")
    titles = column_names(header)
    return Table(source, layout, delimiter, [titles[k] for k in chosen], cells, lines, any(header))


def _split(
    source: Source, text: str, names: list[str], layout: Layout
) -> tuple[str, list[Row], Iterator[Row]]:
    """The delimiter, the first rows, from which the layout is worked out, and the rest."""
    if "```" in text:  # much quicker than the pattern
        text = _FENCE.sub("", text)
    delimiter = layout.delimiter
    if declared := _DECLARED.match(text):
        text, delimiter = text[declared.end() :], delimiter or declared[1]
    titles_end = max((layout.header_line or 0) - 1, 0)
    sample = text.split("\n", titles_end + HEAD)[titles_end : titles_end + HEAD]
    delimiter = delimiter or find_delimiter(source, sample, names, layout.decimal)
    rows = split_rows(source, text, delimiter)
    head = list(islice(rows, titles_end + HEAD))
    if not any(any(cells) for _, cells in head):
        raise invalid(source, "there is no data")
    return delimiter, head, rows
