"""The choice between running the recursions compiled and running them as they stand."""

from functools import cache

from hmmref.engine.plain import Backend


@cache
def backend() -> Backend:
    """Chosen on first use, because importing Numba takes longer than all of hmmref."""
    try:
        import numba
    except ImportError:
        return Backend()
    from hmmref.engine.compiled import Compiled

    return Backend() if numba.config.DISABLE_JIT else Compiled()
