"""A convolution by Winograd's minimal filtering F(4, 3), down the columns.

Four rows of output from three rows of a filter take six products, the terms, in place of twelve. A
filter is cut into such bands of three rows, whose terms are summed before they are transformed
back. The coefficients are in Lavin and Gray, "Fast Algorithms for Convolutional Neural Networks".
"""

import math
from collections.abc import Callable

import numpy as np

from stretchnet.backends.cpu.patch_products import TILE, TILE_WIDTH, filled_spans, offsets, product
from stretchnet.backends.cpu.simd import (
    CACHE_BOUND,
    LANES,
    compiled,
    empty,
    full,
    inlined,
    load,
    store,
    use_whole_registers,
)
from stretchnet.common import Array

ROWS = 4
BAND = 3
TERMS = 6
CHUNK = 8 * TILE * LANES  # Outputs in a row whose terms stay in the L1 cache.
BAND_VALUES = 140_000  # Outputs that are handed on together, while they are in the L2 cache.
_FILTER = np.array([[6, 0, 0], [-4, -4, -4], [-4, 4, -4], [1, 2, 4], [1, -2, 4], [0, 0, 24]]) / 24


def filter_terms(bank: Array) -> Array:
    """Turn (dy, dx, inputs, maps) into (blocks of maps, terms, taps, maps in a block)."""
    block = math.gcd(bank.shape[3], TILE_WIDTH)
    bands = np.pad(bank, [(0, -len(bank) % BAND), *3 * [(0, 0)]])
    bands = bands.reshape(len(bands) // BAND, BAND, -1, bank.shape[3] // block, block)
    terms = empty((bands.shape[3], TERMS, len(bands) * bands.shape[2], block))
    terms[:] = np.einsum("tr,brkvl->vtbkl", _FILTER, bands).reshape(terms.shape)
    return terms


@inlined
def _input_terms(rows: Array, terms: Array) -> None:
    """Fill `terms` (terms, bands times row) for the outputs that start at the first of `rows`."""
    use_whole_registers()
    two = np.float32(2)
    four = np.float32(4)
    five = np.float32(5)
    length = rows.shape[1]
    for band in range(terms.shape[1] // length):
        d = rows[BAND * band :]
        first = np.uintp(band * length)
        for i in range(np.uintp(length)):
            d0 = d[0, i]
            d1 = d[1, i]
            d2 = d[2, i]
            d3 = d[3, i]
            d4 = d[4, i]
            d5 = d[5, i]
            terms[0, first + i] = four * d0 - five * d2 + d4
            terms[1, first + i] = d4 + d3 - four * (d2 + d1)
            terms[2, first + i] = d4 - d3 - four * (d2 - d1)
            terms[3, first + i] = d4 - d2 + two * (d3 - d1)
            terms[4, first + i] = d4 - d2 - two * (d3 - d1)
            terms[5, first + i] = four * d1 - five * d3 + d5


@inlined
def _outputs(sums: Array, start: int, end: int, first: int, lines: Array) -> None:
    """Fill one block of maps, from the `first`, in those pixels of four `lines`."""
    block = sums.shape[2] if TILE_WIDTH > LANES else LANES  # A constant spares AVX2 the loop.
    for i in range(np.uintp(end - start)):
        for c in range(0, block, LANES):
            pixel = np.uintp(start) + i
            place = np.uintp(first + c)
            m0 = load(sums, (0, i, c))
            m1 = load(sums, (1, i, c))
            m2 = load(sums, (2, i, c))
            m3 = load(sums, (3, i, c))
            m4 = load(sums, (4, i, c))
            m5 = load(sums, (5, i, c))
            store(lines, (0, pixel, place), m1 + m2 + (m3 + m4) + m0)
            store(lines, (1, pixel, place), m1 - m2 + 2 * (m3 - m4))
            store(lines, (2, pixel, place), m1 + m2 + 4 * (m3 + m4))
            store(lines, (3, pixel, place), m1 - m2 + 8 * (m3 - m4) + m5)


@inlined
def _clear(line: Array, start: int, end: int) -> None:
    for i in range(start, end):
        for c in range(0, line.shape[1], LANES):
            store(line, (i, c), full(0))


@compiled
def _fill(
    rows: Array,
    spans: Array,
    pixels: Array,
    taps: Array,
    filters: Array,
    terms: Array,
    sums: Array,
    lines: Array,
    ahead: Array,
) -> None:
    """`terms` and `sums` are room to work in. `ahead` is the output, flat, from the next strip."""
    _, chunk, maps = sums.shape
    for top in range(0, len(lines), ROWS):
        strip_spans = spans[top : top + ROWS]
        strip = lines[top : top + ROWS]
        _input_terms(rows[top:], terms)
        first = lines.shape[1]
        last = 0
        for y in range(len(strip_spans)):
            first = min(first, strip_spans[y, 0])
            last = max(last, strip_spans[y, 1])
        for start in range(first, last, chunk):
            end = min(start + chunk, last)
            at = (top * lines.shape[1] + ROWS * start) * lines.shape[2]
            share = ROWS * (end - start) * maps // TERMS
            for block in range(len(filters)):
                for term in range(TERMS):
                    bank = filters[block, term]
                    soon = ahead[at : at + share]
                    product(terms[term], pixels[start:end], taps, bank, sums[term], soon)
                    at += share
                _outputs(sums, start, end, block * maps, strip)
        for y in range(len(strip_spans)):
            _clear(strip[y], 0, strip_spans[y, 0])
            _clear(strip[y], strip_spans[y, 1], lines.shape[1])


def correlate(
    maps: Array, size: int, filters: Array, finish: Callable[[Array, int], None]
) -> Array:
    """Apply a bank, given its `filter_terms`, to (height, width, images, inputs) in C order.

    It calls `finish` with each few rows of output that it has made, and the number of the first.
    """
    height, width = (length - size + 1 for length in maps.shape[:2])
    block = filters.shape[3]
    out = empty((height + -height % ROWS, width, maps.shape[2], len(filters) * block))
    lines = out.reshape(len(out), -1, out.shape[3])
    bands = -(-size // BAND)
    spans = filled_spans(maps, size) * maps.shape[2]
    rows = np.zeros((len(out) + BAND * bands - 1, maps[0].size), np.float32)
    rows[: len(maps)] = maps.reshape(len(maps), -1)
    terms = empty((TERMS, bands * rows.shape[1]))
    sums = empty((TERMS, CHUNK // block, block))
    work = *offsets(maps.shape, bands, size), filters, terms, sums
    step = ROWS * max(BAND_VALUES // out[:ROWS].size, 1) if CACHE_BOUND else len(out)
    for top in range(0, height, step):
        ahead = out[top + ROWS :].reshape(-1)
        _fill(rows[top:], spans[top:], *work, lines[top : top + step], ahead)
        finish(out[top : min(top + step, height)], top)
    return out[:height]
