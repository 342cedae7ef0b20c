"""The fused path: the functions `layers.forward` and `layers.backward`, several times faster."""

from dataclasses import replace
from functools import reduce
from typing import NamedTuple, TypeAlias

import numpy as np

from stretchnet.backends.cpu import loops
from stretchnet.backends.cpu.adjoint_loops import Pooled, gradient_sums, pooled_gradient, pull_back
from stretchnet.backends.cpu.connections import ConnectionConvolution
from stretchnet.backends.cpu.convolution import DirectConvolution, NoConvolution
from stretchnet.backends.cpu.simd import empty, padded
from stretchnet.backends.cpu.spectral import SpectralConvolution
from stretchnet.common import Array
from stretchnet.network import layers
from stretchnet.network.stages import (
    SPECTRAL_INPUTS,
    Filters,
    Network,
    Shape,
    Stage,
    Weights,
    shapes,
)

Convolution: TypeAlias = (
    DirectConvolution | SpectralConvolution | ConnectionConvolution | NoConvolution
)


class _Trace(NamedTuple):
    """What the backward pass needs of a group of images. The last four are one value a pixel."""

    inputs: Array
    maps: Array
    mean: Array
    sigma: Array
    shift: Array
    scale: Array


class _Pass:
    """Filter bank, tanh, gain, rectifier, normalisation and pooling, in that order."""

    def __init__(self, stage: Stage, shape: Shape, convolve: Convolution) -> None:
        self.stage = stage
        self.convolve = convolve
        self.gain = self.counted = padded(np.ones(stage.maps))
        self.slope = np.float32(layers.SLOPES[stage.rectifier])
        self.offset: Array | None = None
        self.window = (stage.pool_size, stage.pool_stride)
        self.maximum = stage.pooling == "max"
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

    def load_scalars(self, filters: Filters) -> None:
        self.gain = padded(filters.gain)
        self.offset = None if filters.offset is None else padded(filters.offset)

    def forward(self, inputs: Array, keep: bool) -> Array:
        spent = self.traces
        self.traces = []
        group = self.convolve.group
        maps = self.stage.maps
        out = empty((*self.pooled, inputs.shape[2], maps))
        for start in range(0, inputs.shape[2], group):
            del spent[:1]  # Freed all at once, their memory would go back to the system.
            trace = self._trace(inputs[:, :, start : start + group])
            sums = empty((*self.pooled, *trace.maps.shape[2:]))
            loops.scale_and_pool(*self._normalised(trace), *self.window, self.maximum, sums)
            np.multiply(sums[..., :maps], self.share, out=out[:, :, start : start + group])
            if keep:
                self.traces.append(trace)
        return out

    def _trace(self, inputs: Array) -> _Trace:
        mean, variance = np.zeros((2, *self.reweight.shape[:2], inputs.shape[2]), np.float32)

        def finish(rows: Array, top: int) -> None:
            if self.offset is not None:
                loops.add_offset(rows, self.offset)
            if self.stage.tanh:
                loops.tanh(rows)
            if self.stage.normalise:
                moments = mean[top : top + len(rows)], variance[top : top + len(rows)]
                loops.moments(rows, self.gain, self.slope, self.counted, *moments)

        maps = self.convolve(inputs, finish)
        if not self.stage.normalise:
            return _Trace(inputs, maps, mean, variance, mean, np.ones_like(mean))
        shift = self.reweight * loops.blur(mean, self.taps)
        sigma = np.sqrt(self.reweight * loops.blur(variance + (mean - shift) ** 2, self.taps))
        floor = (self.stage.floor * layers.pixel_mean(sigma, (0, 1), np.float64)).astype(np.float32)
        scale = 1 / np.maximum(sigma, np.maximum(floor, layers.SMALLEST_FLOOR))
        return _Trace(inputs, maps, mean, sigma, shift, scale)

    def _normalised(self, trace: _Trace) -> tuple[Array, Array, np.float32, Array, Array]:
        return trace.maps, self.gain, self.slope, trace.shift, trace.scale

    def backward(self, grad: Array) -> tuple[Array | None, Filters]:
        """It uses up the traces. A direct convolution gives no gradient of its inputs."""
        d_inputs = []
        d_banks = []
        d_scalars = []
        start = 0
        for trace in self.traces:
            d_pooled = padded(self.share * grad[:, :, start : start + trace.maps.shape[2]])
            start += d_pooled.shape[2]
            pooled = pooled_gradient(self._normalised(trace), *self.window, self.maximum, d_pooled)
            terms = np.stack([trace.shift, trace.scale, *self._contrast_adjoint(trace, pooled)])
            d_scalars.append(
                pull_back(trace.maps, self.gain, self.slope, self.stage.tanh, terms, pooled)
            )
            assert not isinstance(self.convolve, SpectralConvolution)
            d_maps, d_bank = self.convolve.adjoint(trace.inputs, trace.maps)
            if d_maps is not None:
                d_inputs.append(d_maps)
            d_banks.append(d_bank)
        d_bank = reduce(np.add, d_banks)[..., : self.stage.maps]
        d_gain, d_offset = reduce(np.add, d_scalars)[..., : self.stage.maps]
        filters = Filters(d_bank, d_gain, None if self.offset is None else d_offset)
        return np.concatenate(d_inputs, axis=2) if d_inputs else None, filters

    def _contrast_adjoint(self, trace: _Trace, pooled: Pooled) -> tuple[Array, Array]:
        """Return the a and b of `pull_back`: what reaches x by way of sigma and of the shift."""
        sums = np.zeros((2, *trace.mean.shape), np.float32)
        depth = self.stage.maps
        if not self.stage.normalise:
            return sums[0], sums[1]
        gradient_sums(trace.maps, self.gain, self.slope, trace.shift, pooled, sums)
        d_square = layers.divisor_adjoint(
            trace.sigma, self.stage.floor, (0, 1), -sums[1] * trace.scale**2
        )
        a = 2 * loops.blur(self.reweight * d_square, self.taps)
        d_shift = trace.scale * sums[0] + a * (trace.mean - trace.shift)
        return a / depth, -loops.blur(self.reweight * d_shift, self.taps) / depth


def _passes(stage: Stage, shape: Shape, convolve: Convolution) -> list[_Pass]:
    """A stage that normalises anywhere but just before pooling takes two passes."""
    if not stage.normalise or stage.normalise_at == "before_pooling":
        return [_Pass(stage, shape, convolve)]
    second = replace(stage, size=1, tanh=False)
    if stage.normalise_at == "before_rectifier":
        first = replace(stage, rectifier="none", pool_size=1, pool_stride=1)
        second = replace(second, normalise=False)
    else:
        first = replace(stage, normalise=False)
        second = replace(second, rectifier="none", pool_size=1, pool_stride=1)
    between = first.pooled(shape[0]), first.pooled(shape[1]), stage.maps
    return [_Pass(first, shape, convolve), _Pass(second, between, NoConvolution())]


class FastNetwork:
    """A network with its weights, prepared for images of one shape.

    A `trainable` one keeps what `backward` needs from each call, and can `load` new weights.
    """

    def __init__(
        self, network: Network, weights: Weights, image: Shape, trainable: bool = False
    ) -> None:
        *inputs, self.output_shape = shapes(network, image)
        self.trainable = trainable
        self.passes: list[_Pass] = []
        self._weighted: list[_Pass] = []  # The first of each stage.
        for stage, filters, shape in zip(network, weights, inputs, strict=True):
            spectral = shape[2] >= SPECTRAL_INPUTS or (trainable and self.passes)
            in_fourier_domain = ConnectionConvolution if trainable else SpectralConvolution
            kind = in_fourier_domain if spectral else DirectConvolution
            stage_passes = _passes(stage, shape, kind(padded(filters.bank), shape))
            stage_passes[0].load_scalars(filters)
            self.passes += stage_passes
            self._weighted.append(stage_passes[0])

    def __call__(self, images: Array) -> Array:
        """Turn (images, height, width, channels) into float32 (images, *output_shape)."""
        maps = images.transpose(1, 2, 0, 3).astype(np.float32, copy=False)
        for step in self.passes:
            maps = step.forward(maps, keep=self.trainable)
        return maps.transpose(2, 0, 1, 3)

    def backward(self, grad: Array) -> Weights:
        """Return the weights' gradients, given that of the last call's output, once a call."""
        flowing: Array | None = grad.astype(np.float32, copy=False).transpose(1, 2, 0, 3)
        gradients = []
        for step in reversed(self.passes):
            assert flowing is not None
            flowing, filters = step.backward(flowing)
            if step in self._weighted:
                gradients.append(filters)
        return gradients[::-1]

    def load(self, weights: Weights) -> None:
        """Use these weights from now on."""
        for step, filters in zip(self._weighted, weights, strict=True):
            step.convolve.load(padded(filters.bank))
            step.load_scalars(filters)
