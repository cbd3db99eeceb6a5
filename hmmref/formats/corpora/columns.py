"""A word and its tag on each line, and a blank line after each sentence."""

import csv
import re
from collections import Counter

from hmmref.formats.corpora.lines import Sentence, mostly, sample_of
from hmmref.formats.files import Source, invalid

LAST = -1  # for the column of the tags, when only the words matter

_HEADER = re.compile(r"(?i)(word|token|form|词语?|单词)s? ([ux]?pos|(pos.?)?tag|label|词性|标签)s?")
_REMARK = re.compile(r"# ?[\w ]+( =|:) |# newdoc|# newpar|-DOCSTART-")
_QUOTED = re.compile(r'"((?:[^"]|"")+)"')


def parse_columns(source: Source, lines: list[str], column: int | None) -> list[Sentence]:
    """The sentences, tagged from ``column``: a number from 1, ``LAST``, or the second of two."""
    rows, first = _without_header(split_fields(lines))
    width = common_width(rows) or max(column or 2, 2)
    if column is None and width > 2:
        cause = f"the lines have {width} fields: if one of them is the tag, pass --column N"
        raise invalid(source, cause)
    tag_column = width if column == LAST else column or 2
    word_column = 2 if column == 1 else 1
    if tag_column > width:
        raise invalid(source, f"there is no column {tag_column} to take the tags from")
    if word_column > width:
        raise invalid(source, f"there is no column {word_column} to take the words from")
    sentences: list[Sentence] = [[]]
    for number, row in enumerate(rows, first + 1):
        if not row:
            sentences.append([])
        elif len(row) == width and row[word_column - 1] and row[tag_column - 1]:
            sentences[-1].append((row[word_column - 1], row[tag_column - 1]))
        else:
            found = lines[number - 1].strip()
            cause = f"expected a word and its tag in {width} columns: {found!r:.60}"
            raise invalid(source, cause, number)
    if column in (None, LAST) and width == 2 and _tags_come_first(rows):
        advice = "swap the columns" if column == LAST else "pass --column 1, or 2 if they do not"
        raise invalid(source, f"the tags seem to come before the words: {advice}")
    return sentences


def find_delimiter(sample: list[str]) -> str | None:
    """A tab or a spreadsheet's separator; ``None`` for spaces."""
    if mostly("\t" in line.strip() for line in sample):
        return "\t"
    for mark in ",;":
        if mostly(mark in line.strip()[1:-1] or line.count(mark) > 1 for line in sample):
            fields = [field for line in sample for field in line.split(mark) if field.strip()]
            if mostly(len(field.split()) == 1 for field in fields):
                return mark
    return None


def split_fields(lines: list[str]) -> list[list[str]]:
    """The fields of each line; none for a blank line or a comment."""
    delimiter = find_delimiter(sample_of(lines))
    rows = [_fields(line, delimiter) for line in lines]
    if delimiter != "\t":
        return rows
    # A space may have been typed for a tab, if what follows it is one of the file's tags.
    tags = {row[-1] for row in rows if len(row) > 1}
    return [r[0].split() if len(r) == 1 and r[0].split()[-1] in tags else r for r in rows]


def common_width(rows: list[list[str]]) -> int:
    """The number of fields that three quarters of the rows have, or 0."""
    widths = Counter(len(row) for row in rows if row)
    return next((width for width, n in widths.items() if 4 * n >= 3 * widths.total()), 0)


def _fields(line: str, delimiter: str | None) -> list[str]:
    if _REMARK.match(line):
        return []
    if delimiter is None:
        fields = line.split()
    elif delimiter == "\t":
        fields = list(map(_unquoted, line.split("\t")))
    else:
        try:
            fields = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
        except csv.Error:
            fields = [line]
    fields = [field.strip() for field in fields]
    while fields and not fields[-1]:
        fields.pop()
    return fields


def _unquoted(field: str) -> str:
    """A lone quotation mark is a word, which the csv module would take for an opening one."""
    quoted = _QUOTED.fullmatch(field)
    return quoted[1].replace('""', '"') if quoted else field


def _without_header(rows: list[list[str]]) -> tuple[list[list[str]], int]:
    """The rows below the header and any title, with the word first; and how many were left out."""
    for first, row in enumerate(rows[:6], 1):
        for order in (1, -1):
            if _HEADER.fullmatch(" ".join(row[::order])):
                return [fields[::order] for fields in rows[first:]], first
    return rows, 0


def _tags_come_first(rows: list[list[str]]) -> bool:
    """Tags are fewer than words: far fewer, unless capitals give them away too."""
    left, right = ({row[k] for row in rows if row} for k in (0, 1))
    in_capitals = all(map(str.isupper, left)) and not all(map(str.isupper, right))
    threshold = len(left) if in_capitals else 3 * len(left)
    return len(left) > 1 and len(right) > threshold
