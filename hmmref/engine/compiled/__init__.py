"""The same recursions, compiled by Numba and spread over the cores.

Nothing here changes an answer or knows an algorithm, and nothing outside this folder knows Numba.
``layout`` arranges a matrix for the processor's vector instructions, ``overloads`` gives each step
a compiled body made of ``vectors`` (``varying`` adds those for covariates), and ``jit`` compiles
whatever is written in those steps, and keeps it in ``cache``. Whatever fails runs on NumPy.
"""

import functools
from _thread import start_new_thread  # Thread.start would wait until the thread is running
from collections.abc import Callable
from itertools import pairwise
from queue import SimpleQueue
from typing import Any

import numba
import numpy as np

from hmmref.arrays import Indices
from hmmref.engine.compiled import overloads, varying  # noqa: F401  (they define the steps)
from hmmref.engine.compiled.jit import NotCompiled, jit
from hmmref.engine.compiled.layout import BLOCK, aligned, lay_out, lay_out_logits
from hmmref.engine.plain import Backend, Kernel, Result, quietly

# Work is counted in multiplications, of which a core does very roughly 2e10 a second.
STEP = 100  # for what every step does, however small the model
PIECE = 3 * 10**6
LONG = 10**9
MAX_PIECES = 16

# Until a large block has been freed, glibc hands every freed table back to the system, and each
# update then spends a third of its time on page faults. This one is never touched.
np.empty(3 * 10**6)


def enabled() -> bool:
    """False where the user has set ``NUMBA_DISABLE_JIT``."""
    return not numba.config.DISABLE_JIT


class Compiled(Backend):
    zeros = staticmethod(aligned)
    lay_out = staticmethod(lay_out)
    lay_out_logits = staticmethod(lay_out_logits)

    def block_width(self, steps: int) -> int:
        return BLOCK

    def prepared(self, kernel: Kernel, allocates: bool = True) -> Kernel:
        return _compiled_or_plain(kernel, allocates)  # type: ignore[return-value]

    def spread(
        self, task: Callable[[int, int], Result], extent: Indices | int, work: int
    ) -> list[Result]:
        """The pieces depend on the data alone, so no result depends on the number of threads."""
        steps = extent if isinstance(extent, int) else extent.item(-1)
        all_work = steps * (STEP + work)
        if all_work < 2 * PIECE:
            return super().spread(task, extent, work)
        count = min(all_work // PIECE // 2 * 2, MAX_PIECES)
        cuts = [steps * k // count for k in range(count + 1)]
        cuts = cuts if isinstance(extent, int) else extent.searchsorted(cuts).tolist()
        # Compiled code cannot hear Ctrl-C, so during a long job the caller only waits.
        return _share(task, list(pairwise(sorted(set(cuts)))), joins_in=all_work < LONG)


@functools.cache
def _compiled_or_plain(kernel: Callable[..., Any], allocates: bool) -> Callable[..., Any]:
    compiled, plain = jit(kernel, allocates), quietly(kernel)

    def run(*arguments: Any) -> Any:
        try:
            return compiled(*arguments)
        except NotCompiled:
            pass
        return plain(*arguments)

    return run


def _share(task: Callable[..., Result], pieces: list[Any], joins_in: bool) -> list[Result]:
    """Do the pieces on plain threads, since compiled code releases the GIL.

    Threads last for one call: there is no pool for ``fork`` to break or for callers to share, and a
    ``ThreadPoolExecutor`` for each call would take as long to start as many calls take in all.
    """
    waiting, finished = iter(range(len(pieces))), SimpleQueue[BaseException | None]()
    results: list[Any] = [None] * len(pieces)

    def serve() -> None:
        for k in waiting:
            try:
                results[k] = task(*pieces[k])
                finished.put(None)
            except BaseException as error:  # whatever it is, the caller is waiting to hear
                finished.put(error)
                return

    try:
        for _ in range(min(numba.config.NUMBA_NUM_THREADS, len(pieces)) - joins_in):
            start_new_thread(serve, ())
        if joins_in:
            serve()
        for _ in pieces:
            if error := finished.get():
                raise error
    finally:
        list(waiting)  # after an error or Ctrl-C, each thread stops with the piece in hand
    return results
