"""A convolution and its bank's gradient, as products with a patch matrix that is never built.

Entry (pixel, tap) of that matrix is values[pixel's offset + tap's offset]. The convolution sums
over taps, and the gradient over pixels, so one loop serves both.
"""

import numpy as np

from stretchnet.common import Array
from stretchnet.network.simd import LANES, compiled, full, load, store

TILE = 6  # Rows of the result in registers at once. With AVX2, they take 12 of the 16.


@compiled
def _product(values: Array, outer: Array, inner: Array, matrix: Array, out: Array) -> None:
    """out[i] = the sum over k of values[outer[i] + inner[k]] matrix[k].

    The offsets are unsigned, which spares each read a test for a negative index.
    """
    last = len(outer) - 1
    for c in range(0, matrix.shape[1], LANES):
        for i0 in range(0, len(outer), TILE):
            # The last tile repeats its last row.
            i1, i2, i3 = min(i0 + 1, last), min(i0 + 2, last), min(i0 + 3, last)
            i4, i5 = min(i0 + 4, last), min(i0 + 5, last)
            v0, v1, v2 = values[outer[i0] :], values[outer[i1] :], values[outer[i2] :]
            v3, v4, v5 = values[outer[i3] :], values[outer[i4] :], values[outer[i5] :]
            s0 = s1 = s2 = s3 = s4 = s5 = full(0)
            for k in range(len(inner)):
                row, at = load(matrix, (k, c)), inner[k]
                s0, s1, s2 = s0 + v0[at] * row, s1 + v1[at] * row, s2 + v2[at] * row
                s3, s4, s5 = s3 + v3[at] * row, s4 + v4[at] * row, s5 + v5[at] * row
            store(out, (i0, c), s0)
            store(out, (i1, c), s1)
            store(out, (i2, c), s2)
            store(out, (i3, c), s3)
            store(out, (i4, c), s4)
            store(out, (i5, c), s5)


@compiled
def _filled_spans(maps: Array, size: int) -> Array:
    """For each output row, the first column that reads more than zeros, and the end of those."""
    height, width = maps.shape[:2]
    pixels = maps.reshape(height, width, -1)
    spans = np.zeros((height - size + 1, 2), np.intp)
    for y in range(height):
        first, end = 0, width
        while first < end and not pixels[y, first].any():
            first += 1
        while first < end and not pixels[y, end - 1].any():
            end -= 1
        for row in range(max(y - size + 1, 0), min(y + 1, len(spans)) if first < end else 0):
            start = max(first - size + 1, 0)
            spans[row, 0] = min(spans[row, 0], start) if spans[row, 1] else start
            spans[row, 1] = max(spans[row, 1], min(end, width - size + 1))
    return spans


@compiled
def _offsets(maps: Array, size: int) -> tuple[Array, Array]:
    """Of each (column, image) in a row, and of each (dy, dx, input) in a patch."""
    _, width, images, inputs = maps.shape
    taps = np.empty((size, size, inputs), np.uintp)
    for dy, dx, channel in np.ndindex(taps.shape):
        taps[dy, dx, channel] = (dy * width + dx) * images * inputs + channel
    return (np.arange(width * images) * inputs).astype(np.uintp), taps.ravel()


@compiled
def correlate(maps: Array, filters: Array, out: Array) -> None:
    """Fill `out` (height, width, images, maps). `filters` has a row for each tap."""
    size, images = len(maps) - len(out) + 1, maps.shape[2]
    (pixels, taps), spans = _offsets(maps, size), _filled_spans(maps, size) * images
    for y, (start, end) in enumerate(spans):
        line = out[y].reshape(-1, out.shape[3])
        line[:start], line[end:] = 0, 0
        _product(maps[y:].reshape(-1), pixels[start:end], taps, filters, line[start:end])


@compiled
def filters_gradient(maps: Array, grad: Array) -> Array:
    """That of `correlate`'s filters, given that of its output."""
    size, images = len(maps) - len(grad) + 1, maps.shape[2]
    (pixels, taps), spans = _offsets(maps, size), _filled_spans(maps, size) * images
    found = np.zeros((len(taps), grad.shape[3]), np.float32)
    part = np.empty_like(found)
    for y, (start, end) in enumerate(spans):
        line = grad[y].reshape(-1, grad.shape[3])
        _product(maps[y:].reshape(-1), taps, pixels[start:end], line[start:end], part)
        found += part
    return found
