"""The plain layers, which define the network. `fast.py` is tested against them.

Maps have shape (images, height, width, maps). A filter bank has shape (size, size, inputs,
outputs), with zeros where its connection table has no entry. Every layer keeps its input's dtype.

Each `_adjoint` takes its layer's arguments, then `grad`, the gradient at the layer's output, and
returns the gradient at its input.
"""

from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from stretchnet.common import Array
from stretchnet.network.stages import Border, Filters, Network, Stage, Weights

WINDOW_RADIUS = 4
WINDOW_SIGMA = 1.591
# The least divisor in normalisation. Without it a flat image gives 0/0.
SMALLEST_FLOOR = 1e-4
# Each rectifier is max(x, slope x).
SLOPES = {"relu": 0, "abs": -1, "none": 1}


def convolve(maps: Array, bank: Array) -> Array:
    """Take the valid cross-correlation. Filters are not flipped, so a patch matches itself."""
    patches = sliding_window_view(maps, bank.shape[:3], axis=(1, 2, 3))[:, :, :, 0]
    return np.tensordot(patches, bank, axes=3)


def convolve_adjoint(maps: Array, bank: Array, grad: Array) -> tuple[Array, Array]:
    """Return the gradients of the maps and of the bank."""
    height, width = grad.shape[1:3]
    d_maps = np.zeros_like(maps)
    d_bank = np.zeros_like(bank)
    for dy, dx in np.ndindex(bank.shape[:2]):
        window = np.s_[:, dy : dy + height, dx : dx + width]
        d_maps[window] += grad @ bank[dy, dx].T
        d_bank[dy, dx] = np.tensordot(maps[window], grad, axes=([0, 1, 2], [0, 1, 2]))
    return d_maps, d_bank


def squash(maps: Array, gain: Array, tanh: bool) -> Array:
    """Apply Equation 1 of the 2009 paper: tanh, then a gain for each map."""
    return gain * (np.tanh(maps) if tanh else maps)


def squash_adjoint(maps: Array, gain: Array, tanh: bool, grad: Array) -> tuple[Array, Array]:
    """Return the gradients of the maps and of the gain."""
    squashed = np.tanh(maps) if tanh else maps
    return grad * gain * (1 - squashed**2 if tanh else 1), (grad * squashed).sum(axis=(0, 1, 2))


def rectify(maps: Array, rectifier: str) -> Array:
    """Keep the positive part, take the absolute value, or do neither."""
    return np.maximum(maps, SLOPES[rectifier] * maps)


def rectify_adjoint(maps: Array, rectifier: str, grad: Array) -> Array:
    """Return the gradient of the maps. At zero, it has the slope of the negative side."""
    return np.where(maps > 0, grad, SLOPES[rectifier] * grad)


@lru_cache(128)  # Preparing an image would else spend a quarter of its time here.
def blur_matrix(length: int, border: Border) -> Array:
    """Return the Gaussian window as (length, length), whose row i gives output i. It is shared."""
    taps = np.exp(-0.5 * (np.arange(-WINDOW_RADIUS, WINDOW_RADIUS + 1) / WINDOW_SIGMA) ** 2)
    distance = np.abs(np.subtract.outer(np.arange(length), np.arange(length)))
    weights = np.where(distance <= WINDOW_RADIUS, np.exp(-0.5 * (distance / WINDOW_SIGMA) ** 2), 0)
    return weights / (weights.sum(axis=1, keepdims=True) if border == "reweight" else taps.sum())


def local_mean(maps: Array, border: Border) -> Array:
    """Average over a Gaussian 9x9 window and all maps, to give (images, height, width, 1)."""
    down, across = (blur_matrix(n, border).astype(maps.dtype) for n in maps.shape[1:3])
    return (down @ maps.mean(axis=3) @ across.T)[..., None]


def local_mean_adjoint(maps: Array, border: Border, grad: Array) -> Array:
    """Return the gradient that all maps share, as (images, height, width, 1)."""
    down, across = (blur_matrix(n, border).astype(maps.dtype) for n in maps.shape[1:3])
    return (down.T @ grad.sum(axis=3) @ across)[..., None] / maps.shape[3]


def normalise(maps: Array, border: Border, floor: float, relative: bool = True) -> Array:
    """Local contrast normalisation, v / max(c, sigma).

    c is `floor` times the image's mean sigma or, if not `relative`, `floor` itself.
    """
    centred = maps - local_mean(maps, border)
    sigma = np.sqrt(local_mean(centred**2, border))
    least = floor * sigma.mean(axis=(1, 2), keepdims=True) if relative else floor
    return centred / np.maximum(np.maximum(sigma, least), SMALLEST_FLOOR)


def pixel_mean(values: Array, pixels: tuple[int, int], dtype: type | None = None) -> Array:
    """Average over an image's two axes, which stay. One at a time is several times quicker."""
    return values.mean(pixels[0], dtype, keepdims=True).mean(pixels[1], keepdims=True)


def divisor_adjoint(sigma: Array, floor: float, pixels: tuple[int, int], grad: Array) -> Array:
    """Take a gradient from max(c, sigma) back to sigma^2. `pixels` are an image's axes."""
    least = floor * pixel_mean(sigma, pixels)
    grad = grad * (np.maximum(sigma, least) > SMALLEST_FLOOR)
    d_least = pixel_mean(grad * (sigma < least), pixels)
    d_sigma = grad * (sigma >= least) + floor * d_least
    # Where sigma vanishes, so do the deviations that this is later multiplied by.
    return d_sigma / (2 * np.maximum(sigma, SMALLEST_FLOOR / 100))


def normalise_adjoint(maps: Array, border: Border, floor: float, grad: Array) -> Array:
    """Return the gradient of the maps for a relative floor, which is what stages use."""
    centred = maps - local_mean(maps, border)
    sigma = np.sqrt(local_mean(centred**2, border))
    least = floor * sigma.mean(axis=(1, 2), keepdims=True)
    divisor = np.maximum(np.maximum(sigma, least), SMALLEST_FLOOR)
    d_divisor = -(grad * centred).sum(axis=3, keepdims=True) / divisor**2
    d_square = local_mean_adjoint(maps, border, divisor_adjoint(sigma, floor, (1, 2), d_divisor))
    d_centred = grad / divisor + 2 * centred * d_square
    return d_centred - local_mean_adjoint(maps, border, d_centred)


def pool(maps: Array, pooling: str, size: int, stride: int) -> Array:
    """Take the average or maximum of each window. Pixels that fill no window are dropped."""
    windows = sliding_window_view(maps, (size, size), axis=(1, 2))[:, ::stride, ::stride]
    return windows.max(axis=(4, 5)) if pooling == "max" else windows.mean(axis=(4, 5))


def pool_adjoint(maps: Array, pooling: str, size: int, stride: int, grad: Array) -> Array:
    """A maximum that several pixels share is credited to the first, row by row."""
    out = np.zeros_like(maps)
    peaks = pool(maps, pooling, size, stride)
    unclaimed = np.ones(grad.shape, bool)
    for dy, dx in np.ndindex(size, size):
        place = np.s_[:, dy::stride, dx::stride]
        kept = np.s_[:, : grad.shape[1], : grad.shape[2]]
        if pooling == "max":
            wins = unclaimed & (maps[place][kept] == peaks)
            out[place][kept] += grad * wins
            unclaimed &= ~wins
        else:
            out[place][kept] += grad / size**2
    return out


class _Layer(NamedTuple):
    name: str
    apply: Callable[..., Array]
    adjoint: Callable[..., Array]
    arguments: tuple


def _unweighted(stage: Stage) -> list[_Layer]:
    """The layers that follow tanh and the gain, in their order."""
    window = stage.pooling, stage.pool_size, stage.pool_stride
    layers = [
        _Layer("rectification", rectify, rectify_adjoint, (stage.rectifier,)),
        _Layer("pooling", pool, pool_adjoint, window),
    ]
    if stage.normalise:
        place = ("before_rectifier", "before_pooling", "after_pooling").index(stage.normalise_at)
        arguments = stage.border, stage.floor
        layers.insert(place, _Layer("normalisation", normalise, normalise_adjoint, arguments))
    return layers


def trace(maps: Array, stage: Stage, filters: Filters) -> dict[str, Array]:
    """Return a stage's input, then each layer's output under the layer's name."""
    steps = {"input": maps, "filter bank": convolve(maps, filters.bank)}
    if filters.offset is not None:
        steps["filter bank"] += filters.offset
    steps["tanh and gain"] = maps = squash(steps["filter bank"], filters.gain, stage.tanh)
    for layer in _unweighted(stage):
        steps[layer.name] = maps = layer.apply(maps, *layer.arguments)
    return steps


def forward(images: Array, network: Network, weights: Weights) -> Array:
    """Turn (images, height, width, channels) into the last stage's maps."""
    for stage, filters in zip(network, weights, strict=True):
        *_, images = trace(images, stage, filters).values()
    return images


def backward(
    images: Array, network: Network, weights: Weights, grad: Array
) -> tuple[Array, Weights]:
    """Return the gradients of the images and the weights, given that of `forward`'s output."""
    stage = network[0]
    bank, gain, offset = weights[0]
    _, convolved, *inputs, output = trace(images, stage, weights[0]).values()
    later: Weights = []
    if len(network) > 1:
        grad, later = backward(output, network[1:], weights[1:], grad)
    for layer, maps in zip(_unweighted(stage)[::-1], inputs[::-1], strict=True):
        grad = layer.adjoint(maps, *layer.arguments, grad)
    grad, d_gain = squash_adjoint(convolved, gain, stage.tanh, grad)
    d_offset = None if offset is None else grad.sum(axis=(0, 1, 2))
    grad, d_bank = convolve_adjoint(images, bank, grad)
    return grad, [Filters(d_bank, d_gain, d_offset), *later]
