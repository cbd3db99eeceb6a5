"""Counting in pieces. Sequences are independent, so the counts of the pieces simply add."""

from collections.abc import Callable
from concurrent.futures import Executor
from functools import partial, reduce
from operator import add
from typing import TypeVar

from hmmref.errors import ImpossibleSequence
from hmmref.learning.counts import Counts
from hmmref.learning.data import Data
from hmmref.model import HMM

Sum = TypeVar("Sum", Counts, float)
#: A way to count a piece of data under a model, such as ``counts.expect``.
Counting = Callable[[HMM, Data], Sum]

#: For an executor. It does not depend on the number of workers, so nor does the result.
PIECES = 32


def summed(
    counter: Counting[Sum], model: HMM, pieces: list[Data], executor: Executor | None
) -> Sum:
    """The sum of each piece's counts or log-likelihood, taken in order."""
    task = partial(_count_piece, counter, model)
    return reduce(add, (map if executor is None else executor.map)(task, pieces))


def _count_piece(counter: Counting[Sum], model: HMM, piece: Data) -> Sum:
    try:
        return counter(model, piece)
    except ImpossibleSequence as error:
        cause = error.cause + ("" if piece.known is None else ", given the known states")
        sequence = piece.first_sequence + (error.sequence or 0)
        raise ImpossibleSequence(cause, error.step, sequence) from None
