"""Compiled loops for the passes that NumPy would spend most of its time copying in.

Maps have shape (height, width, images, maps) here, in float32 and C order. They hold t, the
filters' output after any tanh. The rectified value x = max(g t, slope g t), for a gain g, and the
normalised value (x - shift) scale are recomputed where needed, and never stored.
"""

import numpy as np
from numba import njit
from numpy.polynomial import Polynomial

from stretchnet.common import Array

# Sums may be reordered, so that they vectorise. NaN and infinity keep their meaning.
compiled = njit(cache=True, fastmath={"reassoc", "contract", "nsz"}, error_model="numpy")


def _lambert(terms: int) -> list[tuple[np.float32, ...]]:
    """P and Q, highest power first, in x P(x^2) / Q(x^2) = x / (1 + x^2 / (3 + x^2 / ...))."""
    p, q = Polynomial([1]), Polynomial([2 * terms - 1])
    for odd in range(2 * terms - 3, 0, -2):
        p, q = q, odd * q + Polynomial([0, 1]) * p
    return [tuple((part.coef[::-1] / q.coef[0]).astype(np.float32)) for part in (p, q)]


# Up to the limit, this fraction is tanh to float32 rounding. Beyond it, tanh is 1 to rounding.
TANH_P, TANH_Q = _lambert(13)
TANH_LIMIT = np.float32(8.5)


@compiled
def tanh(maps: Array) -> None:
    """In place. Without AVX-512, NumPy's takes longer than the convolution before it."""
    values = maps.reshape(-1)
    for i in range(len(values)):
        x = values[i]
        x = TANH_LIMIT if x > TANH_LIMIT else -TANH_LIMIT if x < -TANH_LIMIT else x
        p = q = np.float32(0)
        for k in range(len(TANH_P)):
            p, q = p * (x * x) + TANH_P[k], q * (x * x) + TANH_Q[k]
        values[i] = x * p / q


@compiled
def rectified(t: np.float32, gain: np.float32, slope: np.float32) -> np.float32:
    value = t * gain
    return value if value > 0 else slope * value


@compiled
def gather_patches(planes: Array, top: int, step: int, out: Array) -> None:
    """Fill `out` (size, size, inputs, rows, columns) from `planes` (inputs, height, width).

    Neighbouring pixels of an image lie `step` apart in a row, with other images' between them.
    """
    size, _, inputs, rows, columns = out.shape
    for dy in range(size):
        for dx in range(size):
            for channel in range(inputs):
                for y in range(rows):
                    source = planes[channel, top + y + dy, dx * step :]
                    target = out[dy, dx, channel, y]
                    for x in range(columns):
                        target[x] = source[x]


@compiled
def moments(maps: Array, gain: Array, slope: np.float32, mean: Array, variance: Array) -> None:
    """The mean and variance of x over maps, at each (height, width, image).

    The variance is taken about the mean, since `b - a^2` cancels in float32 on flat regions.
    """
    depth = maps.shape[3]
    pixels = maps.reshape(-1, depth)
    means, variances = mean.reshape(-1), variance.reshape(-1)
    share = np.float32(1 / depth)
    for i in range(len(pixels)):
        total = np.float32(0)
        for c in range(depth):
            total += rectified(pixels[i, c], gain[c], slope)
        means[i] = total * share
    for i in range(len(pixels)):
        total, centre = np.float32(0), means[i]
        for c in range(depth):
            deviation = rectified(pixels[i, c], gain[c], slope) - centre
            total += deviation * deviation
        variances[i] = total * share


@compiled
def blur(planes: Array, taps: Array) -> Array:
    """Correlate (height, width, images) with `taps` along both axes, padding with zeros."""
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
    return out.reshape(planes.shape)


@compiled
def scale_and_pool(
    maps: Array,
    gain: Array,
    slope: np.float32,
    shift: Array,
    scale: Array,
    size: int,
    stride: int,
    maximum: bool,
    out: Array,
) -> None:
    """Sum or maximise the normalised values over each window."""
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
                        value = (rectified(maps[y, x, image, c], gain[c], slope) - centre) * factor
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


@compiled
def spread_sums(grad: Array, size: int, stride: int, out: Array) -> None:
    """The adjoint of summing over windows: give each pixel the gradient of those that hold it."""
    rows, places, images, depth = grad.shape
    height, width, length = out.shape[0], out.shape[1], images * depth
    source, target = grad.reshape(rows, places, length), out.reshape(height, width * length)
    line = np.empty((width, length), np.float32)
    flat = line.reshape(-1)
    out[:] = 0
    for row in range(rows):
        line[:] = 0
        for place in range(places):
            for x in range(place * stride, place * stride + size):
                for i in range(length):
                    line[x, i] += source[row, place, i]
        for y in range(row * stride, row * stride + size):
            for i in range(len(flat)):
                target[y, i] += flat[i]


@compiled
def spread_maxima(
    maps: Array,
    gain: Array,
    slope: np.float32,
    shift: Array,
    scale: Array,
    size: int,
    stride: int,
    grad: Array,
    out: Array,
) -> None:
    """The adjoint of maximising over windows: give each one's gradient to its first maximum."""
    depth = maps.shape[3]
    best, winner = np.empty(depth, np.float32), np.empty(depth, np.int32)
    out[:] = 0
    for row, place, image in np.ndindex(grad.shape[:3]):
        best[:], winner[:] = -np.inf, 0
        for k in range(size * size):
            y, x, offset = row * stride + k // size, place * stride + k % size, np.int32(k)
            centre, factor = shift[y, x, image], scale[y, x, image]
            for c in range(depth):
                value = (rectified(maps[y, x, image, c], gain[c], slope) - centre) * factor
                winner[c] = offset if value > best[c] else winner[c]
                best[c] = max(best[c], value)
        for c in range(depth):
            y, x = row * stride + winner[c] // size, place * stride + winner[c] % size
            out[y, x, image, c] += grad[row, place, image, c]


@compiled
def gradient_sums(
    maps: Array, gain: Array, slope: np.float32, shift: Array, grad: Array, out: Array
) -> None:
    """The sums over maps of `grad`, and of grad (x - shift): (2, height, width, images)."""
    depth = maps.shape[3]
    pixels, grads = maps.reshape(-1, depth), grad.reshape(-1, depth)
    shifts, sums = shift.reshape(-1), out.reshape(2, -1)
    for i in range(len(pixels)):
        plain, weighted, centre = np.float32(0), np.float32(0), shifts[i]
        for c in range(depth):
            plain += grads[i, c]
            weighted += grads[i, c] * (rectified(pixels[i, c], gain[c], slope) - centre)
        sums[0, i], sums[1, i] = plain, weighted


@compiled
def pull_back(
    maps: Array, gain: Array, slope: np.float32, squashed: bool, terms: Array, grad: Array
) -> Array:
    """Turn `grad` into the gradient before tanh, in place, and return that of the gain.

    `terms` holds shift, scale, a and b, and x's gradient is scale grad + a (x - shift) + b.
    """
    depth = maps.shape[3]
    pixels, grads, each = maps.reshape(-1, depth), grad.reshape(-1, depth), terms.reshape(4, -1)
    one, d_gain = np.float32(1), np.zeros(depth, np.float32)
    for i in range(len(pixels)):
        shift, scale, a, b = each[0, i], each[1, i], each[2, i], each[3, i]
        for c in range(depth):
            t = pixels[i, c]
            d = scale * grads[i, c] + a * (rectified(t, gain[c], slope) - shift) + b
            d = d if t * gain[c] > 0 else slope * d
            d_gain[c] += d * t
            grads[i, c] = d * gain[c] * (one - t * t if squashed else one)
    return d_gain
