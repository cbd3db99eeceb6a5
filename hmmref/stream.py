"""Filtering observations as they arrive."""

from typing import Any

from hmmref.arrays import Floats
from hmmref.emissions.base import Emission
from hmmref.engine import Chain, Trellis
from hmmref.errors import SequenceError
from hmmref.sequences import NESTED


class Stream:
    """A filter that is fed one observation at a time, in constant memory; see ``HMM.stream``.

    ``log_likelihood`` is log P(o_1 … o_t) after ``steps`` observations. Like ``HMM.filter`` it
    leaves open whether the sequence ends here.
    """

    def __init__(self, chain: Chain, emission: Emission) -> None:
        self.log_likelihood, self.steps = 0.0, 0
        self._chain, self._emission = chain, emission
        self._state: Floats | None = None

    def update(self, observation: Any) -> Floats:
        """P(q_t | o_1 … o_t) with this as o_t. After an error the stream is as it was before."""
        try:
            scores = self._emission.scores(self._emission.encode([observation]))
            filtered, gain, self._state = Trellis(self._chain, scores, 1).resume(self._state)
        except SequenceError as error:
            cause = error.cause.replace(NESTED, "update takes one observation: call it in a loop")
            raise type(error)(cause, self.steps) from None
        self.log_likelihood += gain
        self.steps += 1
        return filtered

    def __repr__(self) -> str:
        return f"<Stream: {self.steps} steps, log-likelihood {self.log_likelihood:.6g}>"
