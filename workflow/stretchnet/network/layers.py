"""The plain layers, which define the network. `fast.py` is tested against them.

Maps have shape (images, height, width, maps). A filter bank has shape (size, size, inputs,
outputs), with zeros where its connection table has no entry. Every layer keeps its input's dtype.
"""

from collections.abc import Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from stretchnet.common import Array
from stretchnet.network.stages import Border, Network, Stage

WINDOW_RADIUS = 4
WINDOW_SIGMA = 1.591
# The least divisor in normalisation. Without it a flat image gives 0/0.
SMALLEST_FLOOR = 1e-4


def convolve(maps: Array, bank: Array) -> Array:
    """Valid cross-correlation: filters are not flipped, so a patch is its own best filter."""
    patches = sliding_window_view(maps, bank.shape[:3], axis=(1, 2, 3))[:, :, :, 0]
    return np.tensordot(patches, bank, axes=3)


def rectify(maps: Array, rectifier: str) -> Array:
    if rectifier == "relu":
        return np.maximum(maps, 0)
    return np.abs(maps) if rectifier == "abs" else maps


def blur_matrix(length: int, border: Border) -> Array:
    """The Gaussian window along one axis: row i holds the weights that give output i."""
    taps = np.exp(-0.5 * (np.arange(-WINDOW_RADIUS, WINDOW_RADIUS + 1) / WINDOW_SIGMA) ** 2)
    distance = np.abs(np.subtract.outer(np.arange(length), np.arange(length)))
    weights = np.where(distance <= WINDOW_RADIUS, np.exp(-0.5 * (distance / WINDOW_SIGMA) ** 2), 0)
    return weights / (weights.sum(axis=1, keepdims=True) if border == "reweight" else taps.sum())


def local_mean(maps: Array, border: Border) -> Array:
    """The Gaussian-weighted mean over a 9x9 window and all maps: (images, height, width, 1)."""
    down, across = (blur_matrix(n, border).astype(maps.dtype) for n in maps.shape[1:3])
    return (down @ maps.mean(axis=3) @ across.T)[..., None]


def normalise(maps: Array, border: Border = "reweight", floor: float | None = None) -> Array:
    """Local contrast normalisation, v / max(c, sigma). c is `floor`, or the image's mean sigma."""
    centred = maps - local_mean(maps, border)
    sigma = np.sqrt(local_mean(centred**2, border))
    least = sigma.mean(axis=(1, 2), keepdims=True) if floor is None else floor
    return centred / np.maximum(np.maximum(sigma, least), SMALLEST_FLOOR)


def pool(maps: Array, pooling: str, size: int, stride: int) -> Array:
    """The average or maximum of each window. Pixels that fill no window are dropped."""
    windows = sliding_window_view(maps, (size, size), axis=(1, 2))[:, ::stride, ::stride]
    return windows.max(axis=(4, 5)) if pooling == "max" else windows.mean(axis=(4, 5))


def apply_stage(maps: Array, stage: Stage, bank: Array) -> Array:
    maps = convolve(maps, bank)
    maps = rectify(np.tanh(maps) if stage.tanh else maps, stage.rectifier)
    if stage.normalise:
        maps = normalise(maps, stage.border)
    return pool(maps, stage.pooling, stage.pool_size, stage.pool_stride)


def forward(images: Array, network: Network, banks: Sequence[Array]) -> Array:
    for stage, bank in zip(network, banks, strict=True):
        images = apply_stage(images, stage, bank)
    return images
