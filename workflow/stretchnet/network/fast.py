"""The fused forward pass: the function of `layers.forward`, several times faster."""

from collections.abc import Sequence

import numpy as np

from stretchnet.common import Array
from stretchnet.network import layers, loops
from stretchnet.network.convolution import DirectConvolution, SpectralConvolution
from stretchnet.network.stages import SPECTRAL_INPUTS, Network, Shape, Stage, shapes

# Each rectifier is max(x, slope x).
SLOPES = {"relu": 0, "abs": -1, "none": 1}


class _FusedStage:
    def __init__(self, stage: Stage, bank: Array, shape: Shape) -> None:
        self.stage = stage
        self.slope = np.float32(SLOPES[stage.rectifier])
        method = SpectralConvolution if shape[2] >= SPECTRAL_INPUTS else DirectConvolution
        self.convolve = method(bank, shape)
        window = layers.blur_matrix(2 * layers.WINDOW_RADIUS + 1, "zero")
        self.taps = window[layers.WINDOW_RADIUS].astype(np.float32)
        down, across = (
            layers.blur_matrix(n, stage.border).sum(1) / layers.blur_matrix(n, "zero").sum(1)
            for n in map(stage.convolved, shape[:2])
        )
        self.border_gain = np.outer(down, across).astype(np.float32)[..., None]

    def __call__(self, maps: Array) -> Array:
        return np.concatenate([self._finish(part) for part in self.convolve(maps)], axis=2)

    def _finish(self, maps: Array) -> Array:
        stage = self.stage
        if stage.tanh:
            np.tanh(maps, out=maps)
        shift, scale = self._contrast(maps)
        maximum = stage.pooling == "max"
        if not maximum:
            scale /= stage.pool_size**2
        height, width = ((n - stage.pool_size) // stage.pool_stride + 1 for n in maps.shape[:2])
        out = np.empty((height, width, *maps.shape[2:]), np.float32)
        loops.scale_and_pool(
            maps, self.slope, shift, scale, stage.pool_size, stage.pool_stride, maximum, out
        )
        return out

    def _contrast(self, maps: Array) -> tuple[Array, Array]:
        """What normalisation subtracts at each pixel, and what it then multiplies by."""
        mean, variance = np.zeros((2, *maps.shape[:3]), np.float32)
        if not self.stage.normalise:
            return mean, np.ones_like(mean)
        loops.moments(maps, self.slope, mean, variance)
        shift = loops.blur(mean, self.taps, self.border_gain)
        sigma = np.sqrt(loops.blur(variance + (mean - shift) ** 2, self.taps, self.border_gain))
        floor = sigma.mean(axis=(0, 1), dtype=np.float64).astype(np.float32)
        return shift, 1 / np.maximum(sigma, np.maximum(floor, layers.SMALLEST_FLOOR))


class FastNetwork:
    """A network with its weights, prepared for images of one shape."""

    def __init__(self, network: Network, banks: Sequence[Array], image: Shape) -> None:
        *inputs, self.output_shape = shapes(network, image)
        self.stages = [_FusedStage(*parts) for parts in zip(network, banks, inputs, strict=True)]

    def __call__(self, images: Array) -> Array:
        """From (images, height, width, channels) to (images, *output_shape), in float32."""
        maps = np.ascontiguousarray(images.transpose(1, 2, 0, 3), np.float32)
        for stage in self.stages:
            maps = stage(maps)
        return maps.transpose(2, 0, 1, 3)
