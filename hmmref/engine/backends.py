"""Which back end runs the recursions: NumPy at first, and the compiler once it would pay.

Loading Numba takes most of a second, and compiling for the first time several. So a process
stays on NumPy until it has been asked for a little over a second's work. That is counted in steps
and not timed, so a program takes the same course on every run.
"""

from functools import cache

from hmmref.engine.plain import Backend, suppress_failure

WAITING = Backend()
PATIENCE = 200_000  # steps of forward and backward on NumPy
CALL = 10  # what a call costs, in such steps
VARYING = 15  # and what a step costs if it has a matrix of its own

_spent = 0.0


@cache
def backend() -> Backend:
    """The fastest back end that works. Once it has been asked for, all work goes to it."""
    global _spent
    _spent = PATIENCE
    with suppress_failure():
        from hmmref.engine import compiled

        if compiled.enabled():
            return compiled.Compiled()
    return Backend()


def backend_for(steps: float) -> Backend:
    """The back end for work that would take NumPy as long as this many steps of a recursion."""
    global _spent
    if _spent < PATIENCE:
        _spent += steps + CALL
    return WAITING if _spent < PATIENCE else backend()


def foresee(steps: float, varies: bool) -> None:
    """Go to the compiler now, if work that is likely to come would take us there anyway."""
    if _spent + steps * (VARYING if varies else 1) >= PATIENCE:
        backend()
