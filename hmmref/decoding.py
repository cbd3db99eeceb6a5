"""What a decoder returns."""

from typing import Any

from hmmref.alphabet import Alphabet
from hmmref.arrays import Indices


class Decoding:
    """A ``path`` of state indices, its ``labels``, and ``log_probability`` = log P(O, Q)."""

    __slots__ = ("_states", "log_probability", "path")

    def __init__(self, path: Indices, log_probability: float, states: Alphabet) -> None:
        self.path, self.log_probability, self._states = path, log_probability, states

    @property
    def labels(self) -> list[Any]:
        """The name of each state on the path; its index if the states have no names."""
        return self._states.decode(self.path)

    def __repr__(self) -> str:
        return f"Decoding(path={self.path}, log_probability={self.log_probability:.6g})"
