"""The passes over the data that Gaussian emissions make, in the steps of ``engine.steps``.

They subtract the mean before they square, so no digits are lost on data far from zero.
"""

from collections.abc import Callable
from functools import reduce
from typing import Any, Literal

import numpy as np

from hmmref.arrays import Floats
from hmmref.engine import backend_for
from hmmref.engine.steps import (
    add_products,
    combination,
    copy_in,
    copy_out,
    exp,
    get,
    keep,
    log,
    maximum,
    total,
    zeros,
)

COPY = 4  # multiplications that take as long as moving one number into or out of a block
EXP = 20  # and as one exponential
LOWEST = float(np.finfo(float).min)

Sums = tuple[Floats, Floats, Floats]


def log_densities(
    x: Floats, means: Floats, whiteners: Floats, peaks: Floats, order: Literal["C", "F"] = "C"
) -> Floats:
    """T × K: peak_k − |W_k (x_t − mean_k)|² / 2, for diagonal or lower triangular W_k."""
    (K, D), out = means.shape, np.empty((len(x), len(means)), order=order)
    inputs = map(as_input, (x, means, np.atleast_3d(whiteners), peaks))
    over_blocks(_densities, 2 * D + K, whiteners.size, (), *inputs, out)
    return out


def centred_sums(x: Floats, weights: Floats, centres: Floats, full: bool) -> Sums:
    """Σ_t w_tk, Σ_t w_tk d, and Σ_t w_tk d dᵀ or only its diagonal, for d = x_t − centre_k."""
    K, D = centres.shape
    inputs = as_input(x), as_weights(weights, len(x), K), as_input(centres)
    columns = 2 + (D if full else 1)
    return unpacked(over_blocks(_sums, 2 * D + K, K * D * columns, (K, D, columns), *inputs), full)


def unpacked(sums: Floats, full: bool) -> Sums:
    """Those three, from the table that ``add_moments`` fills."""
    lower = sums[:, :, 2:]
    second = np.where(lower == 0, lower.mT, lower) if full else lower[:, :, 0]
    return sums[:, 0, 0], sums[:, :, 1], second


def mixed(log_c: Floats, log_g: Floats) -> Floats:
    """T × N: log Σ_k c_jk g_jk(x_t), from the T × N K log densities of the components."""
    (N, K), out = log_c.shape, np.empty((len(log_g), len(log_c)))
    over_blocks(_mix, N * K + N, N * K * EXP, (), log_g, log_c, out)
    return out


def shared_out(weights: Floats, log_c: Floats, log_g: Floats) -> Floats:
    """Each component's share of the T × N ``weights``, written over ``log_g``."""
    N, K = log_c.shape
    over_blocks(
        _share, N * K + N, N * K * EXP, (), log_g, log_c, as_weights(weights, len(log_g), N)
    )
    return log_g


def over_blocks(
    kernel: Callable[..., None], height: int, work: int, shape: tuple[int, ...], *arrays: Any
) -> Floats:
    """Run the kernel over the steps of ``arrays[0]``, and total the sums of this ``shape``."""
    steps = len(arrays[0])
    runner = backend_for(work * (steps + 1000) / 5000)  # NumPy too takes whole rows at a time
    width, ready = runner.block_width(steps), runner.prepared(kernel, allocates=False)

    def piece(first: int, last: int) -> Floats:
        sums = np.zeros(shape)
        ready(first * width, last * width, runner.zeros((height, width)), sums, *arrays)
        return sums

    blocks = -(-steps // width)
    return reduce(np.add, runner.spread(piece, blocks, width * (work + COPY * height)))


def as_weights(weights: Floats, steps: int, states: int) -> Floats:
    if weights.shape != (steps, states):
        raise ValueError(f"weights has shape {weights.shape}, not steps × states, {steps, states}")
    return as_input(weights)


def as_input(array: Floats) -> Floats:
    """Contiguous and read-only: each other kind of array would be compiled for afresh."""
    view = np.asarray(array, np.float64, "F" if array.flags.fnc else "C").view()
    view.setflags(write=False)
    return view


# A block has D rows for x, D for its deviations, and K for the results or the weights.


def _densities(
    first: int,
    last: int,
    block: Floats,
    _: Floats,
    x: Floats,
    means: Floats,
    W: Floats,
    peaks: Floats,
    out: Floats,
) -> None:
    K, D = means.shape
    for start in range(first, last, block.shape[1]):
        copy_in(x, start, block, 0)
        for k in range(K):
            keep(squared_distances(block, means[k], W[k]) * -0.5 + peaks[k], block, 2 * D + k)
        copy_out(out, start, block, 2 * D)


def squared_distances(block: Floats, mean: Floats, W: Floats) -> Floats:
    """|W (x − mean)|². ``W[i]`` is a row of a triangle, or its diagonal entry alone."""
    D, squares = len(mean), zeros(block)
    for i in range(D):
        d = get(block, i) - mean[i]
        if W.shape[1] > 1:
            keep(d, block, D + i)
            z = combination(W[i, : i + 1], block, D)
        else:
            z = d * W[i, 0]
        squares = squares + z * z
    return squares


def _sums(
    first: int, last: int, block: Floats, sums: Floats, x: Floats, weights: Floats, centres: Floats
) -> None:
    K, D = centres.shape
    for start in range(first, last, block.shape[1]):
        copy_in(x, start, block, 0)
        copy_in(weights, start, block, 2 * D)
        for k in range(K):
            add_moments(block, get(block, 2 * D + k), centres[k], sums[k])


def add_moments(block: Floats, w: Floats, centre: Floats, sums: Floats) -> None:
    """``sums[i]`` is Σ w (if i is 0), Σ w d_i, then Σ w d_i d_j for j ≤ i or for j = i alone."""
    D = len(centre)
    sums[0, 0] += total(w)
    for i in range(D):
        d = get(block, i) - centre[i]
        weighted = w * d
        sums[i, 1] += total(weighted)
        if sums.shape[1] > 3:
            keep(d, block, D + i)
            add_products(weighted, block, D, sums[i, 2 : 3 + i])
        else:
            sums[i, 2] += total(weighted * d)


def _relative(block: Floats, log_c: Floats, j: int) -> tuple[Floats, Floats]:
    """Turn state j's log densities into weighted densities, over the largest.

    Returns the log of that largest, and their sum; or −inf and 1 where all are zero.
    """
    K = log_c.shape[1]
    best = get(block, j * K) + log_c[j, 0]
    for k in range(1, K):
        best = maximum(best, get(block, j * K + k) + log_c[j, k])
    shift, mass = maximum(best, LOWEST), zeros(block)
    for k in range(K):
        term = exp(get(block, j * K + k) + log_c[j, k] - shift)
        keep(term, block, j * K + k)
        mass = mass + term
    return best, maximum(mass, 1.0)


def _mix(
    first: int, last: int, block: Floats, _: Floats, table: Floats, log_c: Floats, out: Floats
) -> None:
    N, K = log_c.shape
    for start in range(first, last, block.shape[1]):
        copy_in(table, start, block, 0)
        for j in range(N):
            best, mass = _relative(block, log_c, j)
            keep(best + log(mass), block, N * K + j)
        copy_out(out, start, block, N * K)


def _share(
    first: int, last: int, block: Floats, _: Floats, table: Floats, log_c: Floats, w: Floats
) -> None:
    N, K = log_c.shape
    for start in range(first, last, block.shape[1]):
        copy_in(table, start, block, 0)
        copy_in(w, start, block, N * K)
        for j in range(N):
            scale = get(block, N * K + j) / _relative(block, log_c, j)[1]
            for k in range(K):
                keep(get(block, j * K + k) * scale, block, j * K + k)
        copy_out(table, start, block, 0)
