"""Compiled loops for the passes that NumPy would spend most of its time copying in.

Maps have shape (height, width, images, maps) here, in float32 and C order.
"""

import numpy as np
from numba import njit

from stretchnet.common import Array

# Sums may be reordered, so that they vectorise. NaN and infinity keep their meaning.
compiled = njit(cache=True, fastmath={"reassoc", "contract", "nsz"}, error_model="numpy")


@compiled
def gather_patches(planes: Array, size: int, top: int, out: Array) -> None:
    """Fill `out` (size, size, inputs, rows, columns) from `planes` (inputs, height, width)."""
    _, _, inputs, rows, columns = out.shape
    for dy in range(size):
        for dx in range(size):
            for channel in range(inputs):
                for y in range(rows):
                    source = planes[channel, top + y + dy, dx:]
                    target = out[dy, dx, channel, y]
                    for x in range(columns):
                        target[x] = source[x]


@compiled
def moments(maps: Array, slope: np.float32, mean: Array, variance: Array) -> None:
    """The mean and variance over maps of max(x, slope x), at each (height, width, image).

    The variance is taken about the mean, since `b - a^2` cancels in float32 on flat regions.
    """
    depth = maps.shape[3]
    pixels = maps.reshape(-1, depth)
    means, variances = mean.reshape(-1), variance.reshape(-1)
    share = np.float32(1 / depth)
    for i in range(len(pixels)):
        total = np.float32(0)
        for c in range(depth):
            x = pixels[i, c]
            total += x if x > 0 else slope * x
        means[i] = total * share
    for i in range(len(pixels)):
        total, centre = np.float32(0), means[i]
        for c in range(depth):
            x = pixels[i, c]
            deviation = (x if x > 0 else slope * x) - centre
            total += deviation * deviation
        variances[i] = total * share


@compiled
def blur(planes: Array, taps: Array, gain: Array) -> Array:
    """Correlate (height, width, images) with `taps` along both axes, then scale by `gain`."""
    height, width, images = planes.shape
    radius, length = len(taps) // 2, width * images
    rows, out = planes.reshape(height, length), np.zeros((height, length), np.float32)
    padded = np.zeros(length + 2 * radius * images, np.float32)
    inner = padded[radius * images :]
    for y in range(height):
        inner[:length] = 0
        for near in range(max(y - radius, 0), min(y + radius + 1, height)):
            for i in range(length):
                inner[i] += taps[near - y + radius] * rows[near, i]
        for tap in range(len(taps)):
            shifted = padded[tap * images :]
            for i in range(length):
                out[y, i] += taps[tap] * shifted[i]
    return out.reshape(planes.shape) * gain


@compiled
def scale_and_pool(
    maps: Array,
    slope: np.float32,
    shift: Array,
    scale: Array,
    size: int,
    stride: int,
    maximum: bool,
    out: Array,
) -> None:
    """Sum or maximise (max(x, slope x) - shift) * scale over each window, without storing it."""
    _, width, images, depth = maps.shape
    start = np.float32(-np.inf if maximum else 0)
    column = np.empty((width, depth), np.float32)
    window = np.empty(depth, np.float32)
    for image in range(images):
        for row in range(out.shape[0]):
            column[:] = start
            for y in range(row * stride, row * stride + size):
                for x in range(width):
                    centre, factor = shift[y, x, image], scale[y, x, image]
                    for c in range(depth):
                        value = maps[y, x, image, c]
                        value = ((value if value > 0 else slope * value) - centre) * factor
                        kept = column[x, c]
                        column[x, c] = max(kept, value) if maximum else kept + value
            for place in range(out.shape[1]):
                window[:] = start
                for x in range(place * stride, place * stride + size):
                    near = column[x]
                    for c in range(depth):
                        window[c] = max(window[c], near[c]) if maximum else window[c] + near[c]
                for c in range(depth):
                    out[row, place, image, c] = window[c]
