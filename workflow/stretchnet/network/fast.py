"""The fused path: the functions `layers.forward` and `layers.backward`, several times faster."""

from typing import NamedTuple

import numpy as np

from stretchnet.common import Array
from stretchnet.network import layers, loops
from stretchnet.network.convolution import DirectConvolution, SpectralConvolution
from stretchnet.network.stages import (
    SPECTRAL_INPUTS,
    Filters,
    Network,
    Shape,
    Stage,
    Weights,
    shapes,
)


class _Trace(NamedTuple):
    """What the backward pass needs of a group of images. The last four are one value a pixel."""

    inputs: Array
    maps: Array
    mean: Array
    sigma: Array
    shift: Array
    scale: Array


class _FusedStage:
    def __init__(self, stage: Stage, filters: Filters, shape: Shape, spectral: bool) -> None:
        self.stage, self.gain = stage, filters.gain.astype(np.float32)
        self.slope = np.float32(layers.SLOPES[stage.rectifier])
        self.convolve = (SpectralConvolution if spectral else DirectConvolution)(
            filters.bank, shape
        )
        self.window, self.maximum = (stage.pool_size, stage.pool_stride), stage.pooling == "max"
        self.share = np.float32(1 if self.maximum else 1 / stage.pool_size**2)
        self.pooled = [stage.pooled(length) for length in shape[:2]]
        weights = layers.blur_matrix(2 * layers.WINDOW_RADIUS + 1, "zero")
        self.taps = weights[layers.WINDOW_RADIUS].astype(np.float32)
        down, across = (
            layers.blur_matrix(n, stage.border).sum(1) / layers.blur_matrix(n, "zero").sum(1)
            for n in map(stage.convolved, shape[:2])
        )
        self.reweight = np.outer(down, across).astype(np.float32)[..., None]
        self.traces: list[_Trace] = []

    def forward(self, inputs: Array, keep: bool) -> Array:
        self.traces, parts, group = [], [], self.convolve.group
        for start in range(0, inputs.shape[2], group):
            trace = self._trace(inputs[:, :, start : start + group])
            parts.append(np.empty((*self.pooled, *trace.maps.shape[2:]), np.float32))
            loops.scale_and_pool(*self._normalised(trace), *self.window, self.maximum, parts[-1])
            self.traces += [trace] * keep
        return np.concatenate(parts, axis=2) * self.share

    def _trace(self, inputs: Array) -> _Trace:
        maps = self.convolve(inputs)
        if self.stage.tanh:
            loops.tanh(maps)
        mean, variance = np.zeros((2, *maps.shape[:3]), np.float32)
        if not self.stage.normalise:
            return _Trace(inputs, maps, mean, variance, mean, np.ones_like(mean))
        loops.moments(maps, self.gain, self.slope, mean, variance)
        shift = self.reweight * loops.blur(mean, self.taps)
        sigma = np.sqrt(self.reweight * loops.blur(variance + (mean - shift) ** 2, self.taps))
        floor = sigma.mean(axis=(0, 1), dtype=np.float64).astype(np.float32)
        scale = 1 / np.maximum(sigma, np.maximum(floor, layers.SMALLEST_FLOOR))
        return _Trace(inputs, maps, mean, sigma, shift, scale)

    def _normalised(self, trace: _Trace) -> tuple[Array, Array, np.float32, Array, Array]:
        return trace.maps, self.gain, self.slope, trace.shift, trace.scale

    def backward(self, grad: Array) -> tuple[Array | None, Filters]:
        """Only a spectral stage, whose images are one group, gives its input's gradient."""
        d_banks, d_gains, start = [], [], 0
        for trace in self.traces:
            own = np.ascontiguousarray(self.share * grad[:, :, start : start + trace.maps.shape[2]])
            start += own.shape[2]
            spread = np.empty_like(trace.maps)
            if self.maximum:
                loops.spread_maxima(*self._normalised(trace), *self.window, own, spread)
            else:
                loops.spread_sums(own, *self.window, spread)
            terms = np.stack([trace.shift, trace.scale, *self._contrast_adjoint(trace, spread)])
            d_gains.append(
                loops.pull_back(trace.maps, self.gain, self.slope, self.stage.tanh, terms, spread)
            )
            d_inputs, d_bank = self.convolve.adjoint(trace.inputs, spread)
            d_banks.append(d_bank)
        return d_inputs, Filters(np.sum(d_banks, axis=0), np.sum(d_gains, axis=0))

    def _contrast_adjoint(self, trace: _Trace, grad: Array) -> tuple[Array, Array]:
        """The a and b of `loops.pull_back`: what reaches x by way of sigma and of the shift."""
        sums, depth = np.zeros((2, *trace.mean.shape), np.float32), trace.maps.shape[3]
        if not self.stage.normalise:
            return sums[0], sums[1]
        loops.gradient_sums(trace.maps, self.gain, self.slope, trace.shift, grad, sums)
        d_square = layers.divisor_adjoint(trace.sigma, (0, 1), -sums[1] * trace.scale**2)
        a = 2 * loops.blur(self.reweight * d_square, self.taps)
        d_shift = trace.scale * sums[0] + a * (trace.mean - trace.shift)
        return a / depth, -loops.blur(self.reweight * d_shift, self.taps) / depth


class FastNetwork:
    """A network with its weights, prepared for images of one shape.

    A `trainable` one keeps what `backward` needs from each call, and can `load` new weights.
    """

    def __init__(
        self, network: Network, weights: Weights, image: Shape, trainable: bool = False
    ) -> None:
        *inputs, self.output_shape = shapes(network, image)
        self.trainable = trainable
        self.stages = [
            _FusedStage(
                stage, filters, shape, shape[2] >= SPECTRAL_INPUTS or (trainable and depth > 0)
            )
            for depth, (stage, filters, shape) in enumerate(
                zip(network, weights, inputs, strict=True)
            )
        ]

    def __call__(self, images: Array) -> Array:
        """From (images, height, width, channels) to (images, *output_shape), in float32."""
        maps = np.ascontiguousarray(images.transpose(1, 2, 0, 3), np.float32)
        for stage in self.stages:
            maps = stage.forward(maps, keep=self.trainable)
        return maps.transpose(2, 0, 1, 3)

    def backward(self, grad: Array) -> Weights:
        """The weights' gradients, given that of the last call's output."""
        flowing: Array | None = grad.astype(np.float32, copy=False).transpose(1, 2, 0, 3)
        found = []
        for stage in reversed(self.stages):
            assert flowing is not None
            flowing, filters = stage.backward(flowing)
            found.append(filters)
        return found[::-1]

    def load(self, weights: Weights) -> None:
        for stage, (bank, gain) in zip(self.stages, weights, strict=True):
            stage.convolve.load(bank)
            stage.gain = gain.astype(np.float32)
