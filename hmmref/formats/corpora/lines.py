"""A corpus's lines, and the votes by which its layout is judged.

Most lines decide, so that a faulty line is reported and does not turn the file into another format.
"""

from collections import Counter
from collections.abc import Iterable

from hmmref.formats.files import Source, read_lines

SAMPLE_LINES = 2000

Sentence = list[tuple[str, str]]


def corpus_lines(source: Source, encoding: str | None) -> list[str]:
    """``read_lines``, less the byte order mark at each seam of files that were joined together."""
    return [line.removeprefix("\ufeff") for line in read_lines(source, encoding)]


def sample_of(lines: list[str]) -> list[str]:
    """Lines that are not blank, evenly spread over the file."""
    filled = [line for line in lines if line.strip()]
    return filled[:: len(filled) // SAMPLE_LINES + 1]


def mostly(votes: Iterable[object]) -> bool:
    """Whether more than half of the votes are true."""
    count = Counter(map(bool, votes))
    return count[True] > count[False]
