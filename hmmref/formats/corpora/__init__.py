"""Corpora: sentences of words, with or without tags.

``conllu``, ``columns`` and ``inline`` parse a format each, and ``recognition`` chooses among them.
"""

import re
from collections.abc import Iterable
from typing import TypeVar

from hmmref.formats.corpora.columns import LAST, parse_columns
from hmmref.formats.corpora.conllu import TAG_COLUMNS, is_conllu, parse_conllu
from hmmref.formats.corpora.inline import SEPARATORS, parse_inline
from hmmref.formats.corpora.lines import Sentence, corpus_lines, mostly, sample_of
from hmmref.formats.corpora.recognition import recognise, recognise_for_words
from hmmref.formats.files import Source, invalid

__all__ = ["FORMATS", "SEPARATORS", "Sentence", "read_sentences", "read_tagged", "read_words"]

FORMATS = ("conllu", "columns", "slash", "underscore", "words")
_EMPTY = "there are no sentences"

Item = TypeVar("Item")


def read_tagged(
    source: Source,
    format: str | None = None,
    column: int | str | None = None,
    encoding: str | None = None,
) -> list[Sentence]:
    """The sentences of a tagged corpus, each a list of ``(word, tag)``.

    Parameters
    ----------
    format
        "conllu", "columns" (a word a line), "slash" (``word/TAG``) or "underscore"
        (``word_TAG``). By default it is recognised.
    column
        The column of the tags, counting from 1; in CoNLL-U also "upos", the default, or "xpos".
    """
    lines = _checked_lines(source, format, encoding)
    format = format or recognise(source, sample_of(lines))
    if format == "words":
        raise invalid(
            source, "no tags found: expected CoNLL-U, a word and a tag a line, or word/TAG"
        )
    if format == "conllu":
        number = _column_number(source, column or "upos", TAG_COLUMNS)
        return _filled(source, parse_conllu(source, lines, number))
    if format == "columns":
        chosen = None if column is None else _column_number(source, column, {})
        return _filled(source, parse_columns(source, lines, chosen))
    mark = SEPARATORS[format]
    if column is not None:
        raise invalid(source, f"a file of word{mark}TAG has no columns: leave out --column")
    return _filled(source, parse_inline(source, lines, mark))


def read_words(
    source: Source, format: str | None = None, encoding: str | None = None
) -> list[list[str]]:
    """The sentences of a corpus, each a list of words.

    It takes the formats of ``read_tagged``, and "words": a sentence a line, with spaces between
    words. Characters labelled B, M, E and S (or B and I) are put together into their words.
    """
    lines = _checked_lines(source, format, encoding)
    format = format or recognise_for_words(source, sample_of(lines))
    if format == "words":
        return _filled(source, map(str.split, lines))
    if format == "conllu":
        return _filled(source, map(_words, parse_conllu(source, lines)))
    if format == "columns":
        sentences = parse_columns(source, lines, LAST)
    else:
        sentences = parse_inline(source, lines, SEPARATORS[format])
    return _filled(source, map(_joined if _are_characters(sentences) else _words, sentences))


def read_sentences(source: Source, encoding: str | None = None) -> list[list[str]]:
    """Text to be tagged: the words of each line, blank ones too, or each sentence of CoNLL-U."""
    lines = corpus_lines(source, encoding)
    if is_conllu(sample_of(lines)):
        return list(map(_words, parse_conllu(source, lines)))
    return [line.split() for line in lines]


def _checked_lines(source: Source, format: str | None, encoding: str | None) -> list[str]:
    if format not in (None, *FORMATS):
        raise ValueError(f"format must be one of {', '.join(FORMATS)}, not {format!r}")
    lines = corpus_lines(source, encoding)
    if not any(map(str.strip, lines)):
        raise invalid(source, _EMPTY)
    return lines


def _filled(source: Source, sentences: Iterable[list[Item]]) -> list[list[Item]]:
    if filled := list(filter(None, sentences)):
        return filled
    raise invalid(source, _EMPTY)


def _column_number(source: Source, column: int | str, names: dict[str, int]) -> int:
    number = str(names.get(str(column).lower(), column))
    if not re.fullmatch("[1-9][0-9]?", number):
        raise invalid(source, f"--column must be {', '.join([*names, 'a number from 1'])}")
    return int(number)


def _words(sentence: Sentence) -> list[str]:
    return [word for word, _ in sentence]


def _are_characters(sentences: list[Sentence]) -> bool:
    """Whether the "words" are characters, and the "tags" their places in the real words."""
    labels = {tag.upper() for sentence in sentences for _, tag in sentence}
    if "B" not in labels or not labels <= set("BMESI"):
        return False
    return mostly(len(word) == 1 for sentence in sentences for word, _ in sentence)


def _joined(characters: Sentence) -> list[str]:
    words: list[list[str]] = []
    for character, label in characters:
        if label.upper() in "BS" or not words:
            words.append([])
        words[-1].append(character)
    return list(map("".join, words))
