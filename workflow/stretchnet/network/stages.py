"""A network is a sequence of stages: filter bank, non-linearity, normalisation, pooling."""

import math
from collections.abc import Sequence
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from stretchnet.common import Array, Arrays, StretchnetError
from stretchnet.costs import FLOPS, Pass, Sizes
from stretchnet.settings import Count, Positive, Settings

Shape: TypeAlias = tuple[int, int, int]  # height, width, maps
Border: TypeAlias = Literal["reweight", "zero"]

# A stage with this many input maps is convolved in the Fourier domain. With fewer, transforming
# the outputs back costs more than it saves.
SPECTRAL_INPUTS = 8


class Stage(Settings):
    """A stage of the two papers' networks."""

    maps: Count
    """The number of output maps, which is the L of stretching."""
    size: Count
    """The side of a filter."""
    fan_in: Count | None = None
    """The number of input maps that each output map reads. By default it reads all."""
    tanh: bool = False
    """Whether to apply tanh before the rectifier."""
    rectifier: Literal["relu", "abs", "none"] = "relu"
    """Keep the positive part, take the absolute value, or do neither."""
    normalise: bool = True
    """Whether to normalise local contrast."""
    normalise_at: Literal["before_rectifier", "before_pooling", "after_pooling"] = "before_pooling"
    """Where normalisation comes in the stage."""
    border: Border = "reweight"
    """Whether normalisation reweights its window at the borders, or pads with zeros."""
    floor: Positive = 1.0
    """The least divisor in normalisation, as a multiple of the image's mean local deviation."""
    pooling: Literal["average", "max"] = "average"
    """What each pooling window gives."""
    pool_size: Count = 1
    """The side of a pooling window."""
    pool_stride: Count = 1
    """The step between pooling windows."""

    def convolved(self, length: int) -> int:
        """Return what the filter bank leaves of a side of that length."""
        return length - self.size + 1

    def pooled(self, length: int) -> int:
        """Return what the whole stage leaves of a side of that length."""
        return (self.convolved(length) - self.pool_size) // self.pool_stride + 1


class Filters(NamedTuple):
    """One stage's weights."""

    bank: Array  # (size, size, inputs, maps)
    gain: Array  # (maps,)
    offset: Array | None = None  # (maps,), added before tanh and the gain. Most stages have none.

    @classmethod
    def of(cls, bank: Array, offset: Array | None = None) -> "Filters":
        """Give a bank a gain of 1 for each map."""
        return cls(bank, np.ones(bank.shape[3], bank.dtype), offset)


Network: TypeAlias = Sequence[Stage]
Weights: TypeAlias = Sequence[Filters]


def pack(weights: Weights) -> Arrays:
    """Name the weights' arrays `bank0`, `gain0`, `bank1` and so on."""
    return {
        f"{name}{i}": array
        for i, filters in enumerate(weights)
        for name, array in filters._asdict().items()
        if array is not None
    }


def unpack(arrays: Arrays) -> Weights:
    """Rebuild the weights from the names that `pack` gives, and ignore other arrays."""
    depth = sum(name.startswith("bank") for name in arrays)
    return [
        Filters(arrays[f"bank{i}"], arrays[f"gain{i}"], arrays.get(f"offset{i}"))
        for i in range(depth)
    ]


def smallest_input(network: Network) -> int:
    """Return the side of the smallest image that leaves one value in each of the last maps."""
    length = 1
    for stage in reversed(network):
        length = (length - 1) * stage.pool_stride + stage.pool_size + stage.size - 1
    return length


def shapes(network: Network, image: Shape) -> list[Shape]:
    """Return the shapes of the image and of each stage's output, or refuse a misfit."""
    smallest = smallest_input(network)
    if min(image[:2]) < smallest:
        raise StretchnetError(
            f"the network needs images of at least {smallest}x{smallest} pixels, "
            f"but they are {image[0]}x{image[1]}"
        )
    chain = [image]
    for number, stage in enumerate(network, 1):
        height, width, maps = chain[-1]
        if stage.fan_in is not None and stage.fan_in > maps:
            raise StretchnetError(
                f"stage {number} has fan_in {stage.fan_in}, but its input has only {maps} maps"
            )
        chain.append((stage.pooled(height), stage.pooled(width), stage.maps))
    return chain


def forward_cost(network: Network, sizes: Sizes) -> Pass:
    """Estimate the time and memory of a pass, and count its outputs."""
    chain = shapes(network, sizes.shape)
    flops = buffers = 0.0
    for stage, (height, width, inputs) in zip(network, chain, strict=False):
        outputs = stage.convolved(height) * stage.convolved(width) * stage.maps
        if stage.normalise and stage.normalise_at == "before_rectifier":
            buffers += 12 * outputs * sizes.batch  # Its passes hand over unpooled maps.
        flops += outputs * (65 if stage.tanh else 40)
        if inputs >= SPECTRAL_INPUTS:
            flops += height * width * stage.maps * (3 * inputs + 6 * width)
            buffers += height * width * stage.maps * (8 * inputs + 10 * sizes.batch)
        else:
            flops += outputs * 2 * stage.size**2 * inputs
            buffers += 4 * outputs
    buffers += 12 * sizes.batch * max(map(math.prod, chain))
    return Pass(1e-4 + flops / FLOPS, buffers, math.prod(chain[-1]))
