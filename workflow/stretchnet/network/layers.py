"""The plain layers, which define the network. `fast.py` is tested against them.

Maps have shape (images, height, width, maps). A filter bank has shape (size, size, inputs,
outputs), with zeros where its connection table has no entry. Every layer keeps its input's dtype.

Each `_adjoint` takes its layer's arguments, then `grad`, the gradient at the layer's output, and
returns the gradient at its input.
"""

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
    """Valid cross-correlation: filters are not flipped, so a patch is its own best filter."""
    patches = sliding_window_view(maps, bank.shape[:3], axis=(1, 2, 3))[:, :, :, 0]
    return np.tensordot(patches, bank, axes=3)


def convolve_adjoint(maps: Array, bank: Array, grad: Array) -> tuple[Array, Array]:
    """The gradients of the maps and of the bank."""
    height, width = grad.shape[1:3]
    d_maps, d_bank = np.zeros_like(maps), np.zeros_like(bank)
    for dy, dx in np.ndindex(bank.shape[:2]):
        window = np.s_[:, dy : dy + height, dx : dx + width]
        d_maps[window] += grad @ bank[dy, dx].T
        d_bank[dy, dx] = np.tensordot(maps[window], grad, axes=([0, 1, 2], [0, 1, 2]))
    return d_maps, d_bank


def squash(maps: Array, gain: Array, tanh: bool) -> Array:
    """Equation 1 of the 2009 paper: tanh, then a gain for each map."""
    return gain * (np.tanh(maps) if tanh else maps)


def squash_adjoint(maps: Array, gain: Array, tanh: bool, grad: Array) -> tuple[Array, Array]:
    """The gradients of the maps and of the gain."""
    squashed = np.tanh(maps) if tanh else maps
    return grad * gain * (1 - squashed**2 if tanh else 1), (grad * squashed).sum(axis=(0, 1, 2))


def rectify(maps: Array, rectifier: str) -> Array:
    return np.maximum(maps, SLOPES[rectifier] * maps)


def rectify_adjoint(maps: Array, rectifier: str, grad: Array) -> Array:
    return np.where(maps > 0, grad, SLOPES[rectifier] * grad)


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


def local_mean_adjoint(maps: Array, border: Border, grad: Array) -> Array:
    """The gradient is the same for all maps, so it has one: (images, height, width, 1)."""
    down, across = (blur_matrix(n, border).astype(maps.dtype) for n in maps.shape[1:3])
    return (down.T @ grad.sum(axis=3) @ across)[..., None] / maps.shape[3]


def normalise(maps: Array, border: Border = "reweight", floor: float | None = None) -> Array:
    """Local contrast normalisation, v / max(c, sigma). c is `floor`, or the image's mean sigma."""
    centred = maps - local_mean(maps, border)
    sigma = np.sqrt(local_mean(centred**2, border))
    least = sigma.mean(axis=(1, 2), keepdims=True) if floor is None else floor
    return centred / np.maximum(np.maximum(sigma, least), SMALLEST_FLOOR)


def divisor_adjoint(sigma: Array, pixels: tuple[int, int], grad: Array) -> Array:
    """From the divisor max(mean sigma, sigma) back to sigma^2. `pixels` are an image's axes."""
    mean = sigma.mean(axis=pixels, keepdims=True)
    grad = grad * (np.maximum(sigma, mean) > SMALLEST_FLOOR)
    d_sigma = grad * (sigma >= mean) + (grad * (sigma < mean)).mean(axis=pixels, keepdims=True)
    # Where sigma vanishes, so do the deviations that this is later multiplied by.
    return d_sigma / (2 * np.maximum(sigma, SMALLEST_FLOOR / 100))


def normalise_adjoint(maps: Array, border: Border, grad: Array) -> Array:
    """For the floor that stages use, the image's mean sigma."""
    centred = maps - local_mean(maps, border)
    sigma = np.sqrt(local_mean(centred**2, border))
    divisor = np.maximum(np.maximum(sigma, sigma.mean(axis=(1, 2), keepdims=True)), SMALLEST_FLOOR)
    d_divisor = -(grad * centred).sum(axis=3, keepdims=True) / divisor**2
    d_square = local_mean_adjoint(maps, border, divisor_adjoint(sigma, (1, 2), d_divisor))
    d_centred = grad / divisor + 2 * centred * d_square
    return d_centred - local_mean_adjoint(maps, border, d_centred)


def pool(maps: Array, pooling: str, size: int, stride: int) -> Array:
    """The average or maximum of each window. Pixels that fill no window are dropped."""
    windows = sliding_window_view(maps, (size, size), axis=(1, 2))[:, ::stride, ::stride]
    return windows.max(axis=(4, 5)) if pooling == "max" else windows.mean(axis=(4, 5))


def pool_adjoint(maps: Array, pooling: str, size: int, stride: int, grad: Array) -> Array:
    """A maximum that several pixels share is credited to the first, row by row."""
    out, peaks = np.zeros_like(maps), pool(maps, pooling, size, stride)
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


def trace(maps: Array, stage: Stage, bank: Array, gain: Array) -> list[Array]:
    """The input of each of a stage's layers, then the stage's output."""
    steps = [maps, convolve(maps, bank)]
    steps.append(squash(steps[-1], gain, stage.tanh))
    steps.append(rectify(steps[-1], stage.rectifier))
    steps.append(normalise(steps[-1], stage.border) if stage.normalise else steps[-1])
    return [*steps, pool(steps[-1], stage.pooling, stage.pool_size, stage.pool_stride)]


def forward(images: Array, network: Network, weights: Weights) -> Array:
    for stage, (bank, gain) in zip(network, weights, strict=True):
        images = trace(images, stage, bank, gain)[-1]
    return images


def backward(
    images: Array, network: Network, weights: Weights, grad: Array
) -> tuple[Array, Weights]:
    """The gradients of the images and of the weights, given that of `forward`'s output."""
    stage, (bank, gain) = network[0], weights[0]
    _, convolved, squashed, rectified, normalised, pooled = trace(images, stage, bank, gain)
    later: Weights = []
    if len(network) > 1:
        grad, later = backward(pooled, network[1:], weights[1:], grad)
    grad = pool_adjoint(normalised, stage.pooling, stage.pool_size, stage.pool_stride, grad)
    if stage.normalise:
        grad = normalise_adjoint(rectified, stage.border, grad)
    grad = rectify_adjoint(squashed, stage.rectifier, grad)
    grad, d_gain = squash_adjoint(convolved, gain, stage.tanh, grad)
    grad, d_bank = convolve_adjoint(images, bank, grad)
    return grad, [Filters(d_bank, d_gain), *later]
