"""Seeded problems for pencil and paper, as Markdown, with worked answers in exact fractions."""

from collections.abc import Iterable
from itertools import count
from random import Random
from typing import NamedTuple

from hmmref.checks import whole_number
from hmmref.exercises.paper.kinds import KINDS
from hmmref.exercises.paper.phrases import PHRASES
from hmmref.plot.language import translator

__all__ = ["KINDS", "MAX_EACH", "Sheet", "problems"]

MAX_EACH = 20


class Sheet(NamedTuple):
    """Two Markdown documents, with the problems numbered alike."""

    questions: str
    answers: str


def problems(
    kinds: str | Iterable[str] = tuple(KINDS), *, seed: int = 0, each: int = 1, language: str = "en"
) -> Sheet:
    """Make ``each`` problems of each kind. The numbers do not depend on the language.

    The kinds are ``"joint"``, ``"forward"``, ``"posteriors"``, ``"viterbi"``, ``"count"`` and
    ``"reestimate"``. Only the answers show the seed, since it is all one needs to get them.
    """
    say = translator(PHRASES, language)
    chosen = [kinds] if isinstance(kinds, str) else list(dict.fromkeys(kinds))
    if not chosen or set(chosen) - set(KINDS):
        raise ValueError(f"kinds must be among {', '.join(KINDS)}, not {chosen}")
    if whole_number(each, "each") > MAX_EACH:
        raise ValueError(f"each must be at most {MAX_EACH}, not {each}")
    questions, answers = [say("questions"), say("notation")], [say("answers", seed=seed)]
    numbers = count(1)
    for kind in chosen:
        rng = Random(f"{kind} {seed}")  # so that asking for more kinds changes no problem
        made: dict[str, str] = {}
        while len(made) < each:
            question, answer = KINDS[kind](rng, say)
            made["\n\n".join(question)] = "\n\n".join(answer)
        for asked, answered in made.items():
            heading = f"## {next(numbers)}. {say(kind)}"
            questions += [heading, asked]
            answers += [heading, answered]
    return Sheet("\n\n".join(questions) + "\n", "\n\n".join(answers) + "\n")
