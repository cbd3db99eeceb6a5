"""Taggers and segmenters as JSON. Both are saved as counts, which any later release can smooth."""

from collections.abc import Callable

from hmmref.errors import InvalidModel
from hmmref.formats.envelope import Fields, check_fields
from hmmref.text import Segmenter, Tagger


def describe(model: Tagger | Segmenter) -> Fields:
    """The fields of the model's file, its kind among them."""
    if isinstance(model, Segmenter):
        return {"kind": "segmenter", "join_letters": model.join_letters, "counts": model.counts}
    by_word: dict[str, list[object]] = {}
    for (word, *tags), count in model.counts.items():
        by_word.setdefault(word, []).append((*tags, count))
    return {"kind": "tagger", "counts": {word: tuple(rows) for word, rows in by_word.items()}}


def build_tagger(fields: Fields) -> Tagger:
    """The tagger that the fields of a file of kind "tagger" describe."""
    check_fields(fields, ["counts"])
    try:
        rows = [
            ((word, before, tag, after), count)
            for word, listed in fields["counts"].items()
            for before, tag, after, count in listed
        ]
        counts = dict(rows)
    except (AttributeError, TypeError, ValueError):
        cause = "counts must give each word a list of [tag before, tag, tag after, count]"
        raise InvalidModel(cause) from None
    if len(counts) < len(rows):
        raise InvalidModel("a word has two counts for the same three tags")
    return Tagger(counts)


def build_segmenter(fields: Fields) -> Segmenter:
    """The segmenter that the fields of a file of kind "segmenter" describe."""
    check_fields(fields, ["join_letters", "counts"])
    return Segmenter(fields["counts"], fields["join_letters"])


BUILDERS: dict[str, Callable[[Fields], Tagger | Segmenter]] = {
    "tagger": build_tagger,
    "segmenter": build_segmenter,
}
