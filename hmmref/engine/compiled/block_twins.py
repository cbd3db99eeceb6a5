"""What each function of ``blocks`` becomes in compiled code, where a row is one ``Vector``."""

# mypy: allow-untyped-defs, allow-untyped-calls

import numpy as np

from hmmref.engine import blocks
from hmmref.engine.compiled.elementary import log
from hmmref.engine.compiled.jit import define
from hmmref.engine.compiled.vectors import full, load, store, where_greater

WIDTH = 64
LANES = (0,) * WIDTH


def _copy_in(table, start, block, first):
    steps = min(WIDTH, len(table) - start)
    for i in range(table.shape[1]):
        if steps < WIDTH:
            store(block, (first + i) * WIDTH, WIDTH, full(LANES, 0.0))
        for t in range(steps):
            block[first + i, t] = table[np.uintp(start + t), i]  # unsigned, so it cannot wrap


def _copy_out(table, start, block, first):
    for i in range(table.shape[1]):
        for t in range(min(WIDTH, len(table) - start)):
            table[np.uintp(start + t), i] = block[first + i, t]


define(blocks.get, lambda block, i: load(block, i * WIDTH, WIDTH, full(LANES, 0.0)))
define(blocks.keep, lambda x, block, i: store(block, i * WIDTH, WIDTH, x))
define(blocks.copy_in, _copy_in)
define(blocks.copy_out, _copy_out)
define(blocks.maximum, lambda x, y: where_greater(x, y, x, y))
define(blocks.log, log)
