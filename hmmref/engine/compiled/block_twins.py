"""What each function of ``blocks`` becomes in compiled code, where a row is one ``Vector``."""

# mypy: allow-untyped-defs, allow-untyped-calls

import numpy as np

from hmmref.engine import blocks
from hmmref.engine.compiled.elementary import log
from hmmref.engine.compiled.jit import define
from hmmref.engine.compiled.vectors import full, load, store, sum_lanes, where_greater

WIDTH = 64
LANES = (0,) * WIDTH


def _get(block, i):
    return load(block, i * WIDTH, WIDTH, full(LANES, 0.0))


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


def _combination(coefficients, block, first):
    out = full(LANES, 0.0)
    for j in range(len(coefficients)):
        out = out + _get(block, first + j) * coefficients[j]
    return out


def _add_products(x, block, first, sums):
    for j in range(len(sums)):
        sums[j] += sum_lanes(x * _get(block, first + j))


define(blocks.get, _get)
define(blocks.keep, lambda x, block, i: store(block, i * WIDTH, WIDTH, x))
define(blocks.copy_in, _copy_in)
define(blocks.copy_out, _copy_out)
define(blocks.zeros, lambda block: full(LANES, 0.0))
define(blocks.combination, _combination)
define(blocks.add_products, _add_products)
define(blocks.maximum, lambda x, y: where_greater(x, y, x, y))
define(blocks.log, log)
