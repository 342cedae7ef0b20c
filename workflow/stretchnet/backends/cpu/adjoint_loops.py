"""The backward counterparts of `loops.py`, whose layout and letters they share.

The gradient before pooling is as large as the maps, and these loops wait mostly for memory. So it
is made a line at a time, in the cache, each time that it is needed.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from stretchnet.backends.cpu.loops import rectified
from stretchnet.backends.cpu.simd import (
    LANES,
    compiled,
    empty,
    full,
    if_above,
    inlined,
    load,
    prefetch,
    store,
    total,
    zeros,
)
from stretchnet.common import Array

AHEAD = 1024  # Values. The processor's own fetching stops at the end of each page.


class Pooled(NamedTuple):
    """The gradient of pooled sums or maxima, and what spreads it to the pixels."""

    grad: Array  # (rows, places, images times maps)
    winners: Array  # Like it: the number of the pixel with each first maximum. Sums have no rows.
    down: Array  # For each line of pixels, the first window that holds it, and the end of those.
    across: Array  # The same for each column.


@lru_cache
def _holders(length: int, size: int, stride: int) -> Array:
    starts = np.arange(0, length - size + 1, stride)
    at = np.arange(length)
    return np.stack([np.searchsorted(starts, at - back, "right") for back in (size, 0)], axis=1)


def pooled_gradient(
    normalised: tuple[Array, Array, np.float32, Array, Array],
    size: int,
    stride: int,
    maximum: bool,
    grad: Array,
) -> Pooled:
    """Return a `Pooled`, from the arguments of `loops.scale_and_pool` with `grad` for `out`."""
    winners = empty((maximum * len(grad), *grad.shape[1:]))
    _find_winners(*normalised, size, stride, winners)
    down, across = (_holders(length, size, stride) for length in normalised[0].shape[:2])
    shape = -1, grad.shape[1], grad[0, 0].size
    return Pooled(grad.reshape(shape), winners.reshape(shape), down, across)


@compiled
def _find_winners(
    maps: Array,
    gain: Array,
    slope: np.float32,
    shift: Array,
    scale: Array,
    size: int,
    stride: int,
    winners: Array,
) -> None:
    for row, place, image in np.ndindex(winners.shape[:3]):
        for c in range(0, maps.shape[3], LANES):
            best = full(-np.inf)
            winner = full(0)
            g = load(gain, (c,))
            for y in range(np.uintp(row * stride), np.uintp(row * stride + size)):
                for x in range(np.uintp(place * stride), np.uintp(place * stride + size)):
                    value = rectified(load(maps, (y, x, image, c)), g, slope)
                    value = (value - shift[y, x, image]) * scale[y, x, image]
                    winner = if_above(value, best, np.intp(y) * maps.shape[1] + np.intp(x), winner)
                    best = if_above(value, best, value, best)
            store(winners, (row, place, image, c), winner)


@inlined
def _spread(pooled: Pooled, y: int, line: Array) -> None:
    """Fill the flat `line` with the gradient of line y. It must hold that of the line before."""
    grad, winners, down, across = pooled
    first = down[y, 0]
    end = down[y, 1]
    values = grad.shape[2]
    if y and not len(winners) and first == down[y - 1, 0] and end == down[y - 1, 1]:
        return
    for x in range(len(across)):
        for c in range(0, values, LANES):
            store(line, (x * values + c,), full(0))
        for row in range(first, end):
            for place in range(across[x, 0], across[x, 1]):
                for c in range(0, values, LANES):
                    share = load(grad, (row, place, c))
                    at = (x * values + c,)
                    if len(winners):
                        miss = load(winners, (row, place, c)) - (y * len(across) + x)
                        share = if_above(miss * miss, 0, 0, share)
                    store(line, at, load(line, at) + share)


def gradient_sums(
    maps: Array, gain: Array, slope: np.float32, shift: Array, pooled: Pooled, out: Array
) -> None:
    """Sum the gradient, and it times x - shift, over maps into (2, height, width, images)."""
    height = len(maps)
    line = empty((maps[0].size,))
    shifts = shift.reshape(height, -1)
    sums = out.reshape(2, height, -1, copy=False)
    _gradient_sums(maps.reshape(height, -1), gain, slope, shifts, pooled, line, sums)


@compiled
def _gradient_sums(
    lines: Array,
    gain: Array,
    slope: np.float32,
    shifts: Array,
    pooled: Pooled,
    line: Array,
    sums: Array,
) -> None:
    for y in range(len(lines)):
        _spread(pooled, y, line)
        for i in range(shifts.shape[1]):
            plain = full(0)
            weighted = full(0)
            centre = shifts[y, i]
            for c in range(0, len(gain), LANES):
                at = i * len(gain) + c
                prefetch(lines, (y, at + AHEAD))
                d = load(line, (at,))
                x = rectified(load(lines, (y, at)), load(gain, (c,)), slope)
                plain = plain + d
                weighted = weighted + d * (x - centre)
            sums[0, y, i] = total(plain)
            sums[1, y, i] = total(weighted)


def pull_back(
    maps: Array, gain: Array, slope: np.float32, squashed: bool, terms: Array, pooled: Pooled
) -> Array:
    """Overwrite `maps` with the gradient before tanh, and return the gain's and offset's.

    `terms` holds shift, scale, a and b, and x's gradient is scale grad + a (x - shift) + b.
    """
    height = len(maps)
    line = empty((maps[0].size,))
    sums = zeros((len(maps), 2, len(gain)))
    lines = maps.reshape(height, -1, copy=False)
    _pull_back(lines, gain, slope, squashed, terms.reshape(4, height, -1), pooled, line, sums)
    return sums.sum(axis=0)


@compiled
def _pull_back(
    lines: Array,
    gain: Array,
    slope: np.float32,
    squashed: bool,
    terms: Array,
    pooled: Pooled,
    line: Array,
    sums: Array,
) -> None:
    for y in range(len(lines)):
        _spread(pooled, y, line)
        for i in range(terms.shape[2]):
            shift = terms[0, y, i]
            scale = terms[1, y, i]
            a = terms[2, y, i]
            b = terms[3, y, i]
            for c in range(0, len(gain), LANES):
                at = i * len(gain) + c
                prefetch(lines, (y, at + AHEAD))
                t = load(lines, (y, at))
                g = load(gain, (c,))
                d = scale * load(line, (at,)) + a * (rectified(t, g, slope) - shift) + b
                d = if_above(t * g, 0, d, slope * d)
                store(sums, (y, 0, c), load(sums, (y, 0, c)) + d * t)
                d = d * g * (1 - t * t) if squashed else d * g
                store(sums, (y, 1, c), load(sums, (y, 1, c)) + d)
                store(lines, (y, at), d)
