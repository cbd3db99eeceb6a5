"""The format of a corpus, from a sample of its lines. Where two are plausible, the user chooses."""

import re

from hmmref.formats.corpora.columns import common_width, find_delimiter, split_fields
from hmmref.formats.corpora.conllu import is_conllu
from hmmref.formats.corpora.inline import SEPARATORS
from hmmref.formats.corpora.lines import mostly
from hmmref.formats.files import Source, invalid

_END_OF_FIELD = re.compile(r"[\s,;](?<=..)")  # a line's first character may itself be a comma


def recognise(source: Source, sample: list[str]) -> str:
    """The format of a corpus that should have tags; "words" if it has none."""
    if is_conllu(sample):
        return "conllu"
    tokens = [token for line in sample for token in line.split()]
    first_fields = [_END_OF_FIELD.split(line.strip())[0] for line in sample]
    marked = {
        name: sum(mark in token for token in tokens)
        for name, mark in SEPARATORS.items()
        if mostly(mark in token for token in tokens)
        and mostly(mark in field for field in first_fields)
    }
    if len(marked) == 2 and marked["slash"] == marked["underscore"]:
        raise invalid(
            source, "this could be word/TAG or word_TAG: pass --format slash or underscore"
        )
    if marked:
        return max(marked, key=marked.__getitem__)
    return "columns" if common_width(split_fields(sample)) > 1 else "words"


def recognise_for_words(source: Source, sample: list[str]) -> str:
    """The format of a corpus that needs no tags, where short sentences also look like columns."""
    format = recognise(source, sample)
    if format == "columns":
        return _columns_or_words(source, sample)
    if format == "words" and mostly(len(line.split()) == 1 for line in sample):
        if mostly(len(line) > 8 for line in sample):
            raise invalid(source, "most lines have no spaces: put spaces between the words")
        if common_width(split_fields(sample)) == 1:
            return "columns"
    if format in SEPARATORS:
        tokens = (token for line in sample for token in line.split())
        if mostly(token.count(SEPARATORS[format]) > 1 for token in tokens):
            raise invalid(source, f"put spaces between the words, or pass --format {format}")
    return format


def _columns_or_words(source: Source, sample: list[str]) -> str:
    rows = [row for row in split_fields(sample) if row]
    are_pairs = common_width(rows) == 2
    ascii_words = mostly(row[0].isascii() for row in rows)
    ascii_tags = mostly(row[-1].isascii() for row in rows)
    if (ascii_tags and not ascii_words) or (are_pairs and find_delimiter(sample)):
        return "columns"
    if ascii_tags or (are_pairs and len(rows) > 20):
        cause = "a line could be a sentence or one word: pass --format words or columns"
        raise invalid(source, cause)
    return "words"
