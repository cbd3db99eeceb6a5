"""Spreads a batch over the cores. Compiled code releases the GIL, so plain threads will do.

The pieces depend on the data alone, so the results do not depend on the number of threads. Threads
last for one call: there is no pool for ``fork`` to break or for callers to share, and a
``ThreadPoolExecutor`` for each call would take as long to start as many calls take in all.
"""

from _thread import start_new_thread  # Thread.start would wait until the thread is running
from collections.abc import Callable
from itertools import pairwise
from queue import SimpleQueue
from typing import Any

import numba

from hmmref.arrays import Indices
from hmmref.engine.plain import Result

# Work is counted in multiplications, of which a core does very roughly 2e10 a second.
STEP = 100  # for what every step does, however small the model
PIECE = 3 * 10**6
LONG = 10**9
MAX_PIECES = 16


def spread(task: Callable[[int, int], Result], bounds: Indices, work: int) -> list[Result]:
    """``task(first, last)`` for runs of sequences that make up the batch, in order."""
    steps = bounds.item(-1)
    all_work = steps * (STEP + work)
    if all_work < 2 * PIECE:
        return [task(0, len(bounds) - 1)]
    count = min(all_work // PIECE // 2 * 2, MAX_PIECES)
    cuts = bounds.searchsorted([steps * k // count for k in range(count + 1)])
    # Compiled code cannot hear Ctrl-C, so during a long job the caller only waits.
    return _share(task, list(pairwise(sorted(set(cuts.tolist())))), joins_in=all_work < LONG)


def _share(task: Callable[..., Result], pieces: list[Any], joins_in: bool) -> list[Result]:
    waiting, finished = iter(range(len(pieces))), SimpleQueue[Exception | None]()
    results: list[Any] = [None] * len(pieces)

    def serve() -> None:
        for k in waiting:
            try:
                results[k] = task(*pieces[k])
                finished.put(None)
            except Exception as error:
                finished.put(error)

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
