"""Cutting a CSV file's text into rows of cells, and finding what separates them."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from io import StringIO

from hmmref.formats.files import Source, invalid
from hmmref.formats.tables.numerals import starts_as_number

HEAD = 200  # the lines in which the delimiter and the header are looked for
DELIMITERS = "\t;|,，"
ONE_COLUMN = "\x1f"  # a delimiter that does not occur

Row = tuple[int, list[str]]  # the number of its line, and its cells


def split_rows(source: Source, text: str, delimiter: str, strict: bool = True) -> Iterator[Row]:
    """Every row, with the spaces round its cells removed."""
    lines = ("\n" if line.isspace() and "\t" not in line else line for line in StringIO(text))
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)
    line = 1
    try:
        for cells in reader:
            cells = list(map(str.strip, cells))
            yield line, list(filter(None, cells)) if delimiter == " " else cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise invalid(source, f"this is not valid CSV ({error}): check the quotes", line) from None


def usual_width(rows: Iterable[list[str]]) -> int:
    """The number of cells that most rows have."""
    widths = Counter(len(cells) for cells in rows if any(cells))
    return max(widths, key=lambda width: (widths[width], width), default=1)


def find_delimiter(source: Source, lines: list[str], names: list[str], decimal: str | None) -> str:
    """The first of ``DELIMITERS`` that splits most of ``lines``; or else spaces, or nothing."""
    lines = [line for line in lines if line.strip() and not line.startswith("#")]
    numerals = [line for line in lines if starts_as_number(line.lstrip())]
    above = lines[: lines.index(numerals[0])] if numerals else []
    heading = above[-1].strip() if above else ""
    if numerals and all(re.fullmatch(r"[-+−\d.,eE]*\d", line.strip()) for line in numerals):
        # Either one column with decimal commas, or several columns of numbers.
        if decimal == "," or heading.strip('"').casefold() in map(str.casefold, names):
            return ONE_COLUMN
        if above and "," not in "".join(above) and "," in "".join(numerals):
            cause = "the commas are decimal marks or separate columns"
            raise invalid(source, f"{cause}: pass --decimal , or --delimiter ,")
    sample = numerals if 3 * len(numerals) > len(lines) else lines  # leave a title out if we can
    for delimiter in DELIMITERS:
        rows = split_rows(source, "\n".join(sample), delimiter, strict=False)
        if usual_width(cells for _, cells in rows) > 1:
            return delimiter
    words = (list(filter(starts_as_number, line.split())) for line in numerals)
    return " " if usual_width(words) > 1 and len(heading.split()) != 1 else ONE_COLUMN


def complete_rows(source: Source, rows: Iterable[Row], width: int) -> Iterator[Row]:
    """With spaces between columns, an empty cell or a name of two words would shift the rest."""
    for line, cells in rows:
        if any(cells) and cells[0] != "#":
            if len(cells) != width:
                cause = f"expected {width} cells between spaces: write NA for an empty cell"
                raise invalid(source, f"{cause}, and quote a name of several words", line)
            yield line, cells
