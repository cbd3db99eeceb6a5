"""Argument checks, kept out of the way so that each algorithm shows only its equations."""

from collections.abc import Callable
from fractions import Fraction
from functools import wraps
from inspect import signature
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from hmmref.alphabet import Alphabet
from hmmref.checks import check_sums, dynamics, probabilities
from hmmref.errors import ImpossibleSequence, Underflow

Table = NDArray[Any]  # of floats, Fractions or indices
Result = TypeVar("Result")

_to_fractions = np.frompyfunc(lambda x: Fraction(str(x)), 1, 1)  # 0.1 means 1/10


def product_form(function: Callable[..., Result]) -> Callable[..., Result]:
    """Check the arguments, keep Fractions exact, and turn underflow into an error."""
    return _checked(function, products=True)


def log_form(function: Callable[..., Result]) -> Callable[..., Result]:
    """Check the arguments, and let log 0 be −inf without a warning."""
    return _checked(function, products=False)


def _checked(function: Callable[..., Result], products: bool) -> Callable[..., Result]:
    parameters = signature(function)

    @wraps(function)
    def checked_function(*args: Any, **kwargs: Any) -> Result:
        pi, A, B, obs, *paths = parameters.bind(*args, **kwargs).args
        pi, A, B = _model(pi, A, B, allow_fractions=products)
        obs = Alphabet(B.shape[1], None, "symbol").encode(obs)
        paths = [Alphabet(len(pi), None, "state").encode_path(path, len(obs)) for path in paths]
        try:
            with np.errstate(divide="ignore", under="raise" if products else "ignore"):
                return function(pi, A, B, obs, *paths)
        except FloatingPointError:
            raise Underflow(
                "underflow: a product fell below the smallest normal float, 2.2e-308; "
                "use a log form such as log_viterbi, Fractions, or hmmref.HMM"
            ) from None

    return checked_function


def _model(pi: Any, A: Any, B: Any, allow_fractions: bool) -> list[Table]:
    start, transition, _ = dynamics(pi, A)
    emission = probabilities(B, "B", (len(start), None))
    check_sums(emission, "B")
    given = [np.asarray(table) for table in (pi, A, B)]
    objects = (x for table in given if table.dtype == object for x in table.flat)
    if allow_fractions and any(isinstance(x, Fraction) for x in objects):
        return [_to_fractions(table) for table in given]
    return [start, transition, emission]


def require_possible(table: Table, zero: float = 0) -> None:
    """Raise at the first row of a forward or Viterbi table that no path reaches."""
    dead = np.flatnonzero((table == zero).all(axis=1))
    if dead.size:
        raise ImpossibleSequence("no path can produce the observations so far", int(dead[0]))
