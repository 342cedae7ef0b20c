"""A network is a sequence of stages: filter bank, non-linearity, normalisation, pooling."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from stretchnet.common import Array, Json, StretchnetError

Shape: TypeAlias = tuple[int, int, int]  # height, width, maps
Border: TypeAlias = Literal["reweight", "zero"]

# A stage with this many input maps is convolved in the Fourier domain. With fewer, transforming
# the outputs back costs more than it saves.
SPECTRAL_INPUTS = 8


@dataclass(frozen=True)
class Stage:
    """One stage's settings, as `workflow/schemas/config.yaml` describes them."""

    maps: int
    size: int
    fan_in: int | None = None
    tanh: bool = False
    rectifier: Literal["relu", "abs", "none"] = "relu"
    normalise: bool = True
    normalise_at: Literal["before_rectifier", "before_pooling", "after_pooling"] = "before_pooling"
    border: Border = "reweight"
    floor: float = 1
    pooling: Literal["average", "max"] = "average"
    pool_size: int = 1
    pool_stride: int = 1

    def convolved(self, length: int) -> int:
        return length - self.size + 1

    def pooled(self, length: int) -> int:
        return (self.convolved(length) - self.pool_size) // self.pool_stride + 1


class Filters(NamedTuple):
    """One stage's weights."""

    bank: Array  # (size, size, inputs, maps)
    gain: Array  # (maps,)
    offset: Array | None = None  # (maps,), added before tanh and the gain. Most stages have none.

    @classmethod
    def of(cls, bank: Array, offset: Array | None = None) -> "Filters":
        """With a gain of 1."""
        return cls(bank, np.ones(bank.shape[3], bank.dtype), offset)


Network: TypeAlias = Sequence[Stage]
Weights: TypeAlias = Sequence[Filters]


def pack(weights: Weights) -> dict[str, Array]:
    """The weights as `bank0`, `gain0`, `bank1` and so on."""
    return {
        f"{name}{i}": array
        for i, own in enumerate(weights)
        for name, array in own._asdict().items()
        if array is not None
    }


def unpack(arrays: dict[str, Array]) -> Weights:
    depth = sum(name.startswith("bank") for name in arrays)
    return [
        Filters(arrays[f"bank{i}"], arrays[f"gain{i}"], arrays.get(f"offset{i}"))
        for i in range(depth)
    ]


def build_network(settings: Sequence[Json]) -> Network:
    return tuple(Stage(**stage) for stage in settings)


def smallest_input(network: Network) -> int:
    """The side of the smallest image that leaves one value in each of the last maps."""
    length = 1
    for stage in reversed(network):
        length = (length - 1) * stage.pool_stride + stage.pool_size + stage.size - 1
    return length


def shapes(network: Network, image: Shape) -> list[Shape]:
    """The shape of the image, then of each stage's output. Refuses a network that does not fit."""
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
