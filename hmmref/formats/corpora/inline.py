"""A sentence a line, as ``word/TAG`` or ``word_TAG``."""

import re
from collections.abc import Iterator

from hmmref.formats.corpora.lines import Sentence
from hmmref.formats.files import Source, invalid

SEPARATORS = {"slash": "/", "underscore": "_"}

# The People's Daily numbers each line, and brackets long names: [中央/n 电视台/n]nt
_LINE_NUMBER = re.compile(r"^\s*\d{8}-\d\d-\d{3}-\d{3}/m(?!\S)")
_BRACKETS = re.compile(r"(?<!\S)\[([^\s/\[][^\[\]]*/\w+)\]\w+(?!\S)")


def parse_inline(source: Source, lines: list[str], mark: str) -> list[Sentence]:
    """A sentence for each line. The last ``mark`` in a token ends its word."""

    def pairs(line: str, number: int) -> Iterator[tuple[str, str]]:
        line = _LINE_NUMBER.sub("", line)
        for token in (_BRACKETS.sub(r"\1", line) if "]" in line else line).split():
            word, _, tag = token.rpartition(mark)
            if not word or not tag:
                raise invalid(source, f"expected word{mark}TAG, not {token!r:.60}", number)
            yield word, tag

    return [list(pairs(line, number)) for number, line in enumerate(lines, 1)]
