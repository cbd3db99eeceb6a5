"""What the spelling of a word says about it, in any script."""

import unicodedata
from itertools import accumulate

from hmmref.text.translation import Translation

LONGEST_SUFFIX = 6
LONGEST_PREFIX = 3

_KIND_OF_CATEGORY = {"Lu": "X", "Ll": "x", "L": "c", "M": "", "S": "$"}


def _plain(character: str) -> str:
    return "0" if character.isdecimal() else unicodedata.normalize("NFKC", character).casefold()


def _kind(character: str) -> str:
    if character.isnumeric():
        return "0" if character.isdecimal() else "n"  # n for numerals such as 九
    category = unicodedata.category(character)
    return _KIND_OF_CATEGORY.get(category, _KIND_OF_CATEGORY.get(category[0], _plain(character)))


_PLAIN, _KINDS = Translation(_plain), Translation(_kind)


def clues(word: str) -> tuple[list[str], list[str], list[str]]:
    """Three lists of ever more specific descriptions: by ending, by beginning, and as a whole.

    They start from the word's shape, which is its kinds of character in order of appearance
    (``Xx-0`` for Covid-19), and go on to its letters without case, width or the value of digits.
    """
    letters = word.translate(_PLAIN)
    shape = "".join(dict.fromkeys(word.translate(_KINDS)))[:4]
    ending, beginning = f"<{shape} ", f">{shape[:1]} {min(len(letters), 5)}"
    endings = ["<" + shape[:1], *accumulate(letters[::-1][:LONGEST_SUFFIX], initial=ending)]
    beginnings = [">" + shape[:1], *accumulate(letters[:LONGEST_PREFIX], initial=beginning)]
    return endings, beginnings, ["=" + letters]
