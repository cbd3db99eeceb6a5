"""CoNLL-U, the format of Universal Dependencies."""

import math
import re

from hmmref.formats.corpora.lines import Sentence, mostly
from hmmref.formats.files import Source, invalid

TAG_COLUMNS = {"upos": 4, "xpos": 5}

_LINE = re.compile(r"\s*\d+(?:[-.]\d+)?(?:(?:\t[^\t]*){9}|(?: +\S+){9})\s*")
_ID = re.compile(r"([0-9]{1,9})([-.][0-9]+)?")


def is_conllu(sample: list[str]) -> bool:
    """Whether most of the lines have its ten fields."""
    rows = [line for line in sample if not line.startswith("#")]
    # Ten words of which the first is a number could be an ordinary sentence.
    return mostly(_LINE.fullmatch(row) and ("\t" in row or " _" in row) for row in rows)


def parse_conllu(source: Source, lines: list[str], column: int | None = None) -> list[Sentence]:
    """The syntactic words, tagged from any ``column``. Ranges and empty nodes are left out."""
    from conllu.exceptions import ParseException  # not installed in a browser
    from conllu.parser import DEFAULT_FIELDS, parse_line

    if column is not None and not 2 < column <= len(DEFAULT_FIELDS):
        raise invalid(source, f"there is no column {column} to take the tags from")
    as_written = {"id": lambda fields, i: fields[i].strip()}
    sentences: list[Sentence] = []
    last = math.inf
    for number, line in enumerate(map(str.strip, lines), 1):
        if not line or line.startswith("#"):
            continue
        try:
            tabbed = line if "\t" in line else "\t".join(line.split())
            fields = list(parse_line(tabbed, DEFAULT_FIELDS, as_written).values())
        except ParseException:
            fields = []
        index = _ID.fullmatch(fields[0]) if len(fields) == len(DEFAULT_FIELDS) else None
        if index is None or not (word := fields[1].strip()):
            raise invalid(source, f"expected the 10 fields of CoNLL-U, not {line!r:.60}", number)
        if index[2]:
            continue
        # The numbers mark the sentences, even where blank lines were lost or doubled.
        if int(index[1]) <= last:
            sentences.append([])
        last = int(index[1])
        tag = fields[column - 1].strip() if column else ""
        # In another column, such as the features, having none is a value.
        if tag in ("_", "") and column in TAG_COLUMNS.values():
            raise invalid(
                source, f"{word!r:.60} has no tag in column {column}: see --column", number
            )
        sentences[-1].append((word, tag or "_"))
    return sentences
