"""Applying a rule to every character of a text, at the speed of ``str.translate``."""

from collections.abc import Callable


class Translation(dict[int, str]):
    """A table for ``str.translate`` that works out each character the first time it is met."""

    def __init__(self, rule: Callable[[str], str]) -> None:
        self.rule = rule

    def __missing__(self, code: int) -> str:
        self[code] = self.rule(chr(code))
        return self[code]
