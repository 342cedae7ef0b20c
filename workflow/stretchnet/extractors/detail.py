"""Features for small things that may be anywhere in an image.

Our recipe's two stages see the image at a fine scale, and each of their maps is pooled over the
whole of it. An image keeps its shape and passes in tiles, so it may be long or large.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import ClassVar, Literal, Self, TypeAlias

import numpy as np

from stretchnet.backends.current import to_host
from stretchnet.common import Array, Arrays
from stretchnet.datasets.pixels import with_channels
from stretchnet.datasets.preprocess import Preprocessing
from stretchnet.datasets.store import ImageStore
from stretchnet.extractors.base import MISFIT
from stretchnet.extractors.coded import Coder, Kmeans, checked_dictionaries
from stretchnet.extractors.fitted import FittedFeatures, named_under
from stretchnet.extractors.pooling import as_map, pooled, pooled_evidence
from stretchnet.kernels.standardising import normalise
from stretchnet.kernels.tiles import pieces
from stretchnet.network.coding import CodingStage
from stretchnet.network.views import resized
from stretchnet.seeds import Position

Pooling: TypeAlias = Literal["peaks", "mix"]
# The statistics that each takes of a map. The first's are the start of the second's.
POOLINGS: dict[Pooling, tuple[str, ...]] = {
    "peaks": ("maximum",),
    "mix": ("maximum", "mean", "deviation"),
}
STEP = 4  # The patches between two cells of a stage.
CELL = STEP**2  # The pixels between two cells of the second.
TILE_CELLS = 24  # A tile's side, without the margin of one cell around it.
CROP = 3 * CELL  # The side of the crops that are learned from.
CROPS = 4  # Of each image that is learned from.
SIDES = 3 * CELL, 2560  # The least and the most that a model's finer scale may be.
POWER = 0.5


class _SteppedStage(CodingStage):
    """A stage whose cells have a fixed size, so that their number follows the image's."""

    def pooled(self, length: int) -> int:
        return self.patches(length) // STEP


# Model files of format 4 rely on these stages, and on the constants above.
STAGES = (
    _SteppedStage(maps=32, size=4, cells=STEP, rank=32, floor=0.3),
    _SteppedStage(maps=1024, size=3, cells=STEP, threshold=0.1, padding=1),
)
MAPS = STAGES[-1].maps


@dataclass(frozen=True)
class Scale:
    """Brings an image of any shape to about as many pixels as a square of that `side` has."""

    side: int
    steps: Preprocessing  # They must not resize.
    channels: int

    def __call__(self, pixels: Array) -> Array:
        """Return the standardised image in whole cells, with a mirrored margin of one cell."""
        height, width = pixels.shape[:2]
        zoom = self.side / math.sqrt(height * width)
        sides = (CELL * max(1, round(zoom * length / CELL)) for length in (height, width))
        image = self.steps(resized(with_channels(pixels, self.channels), *sides))
        return np.pad(image, [(CELL, CELL), (CELL, CELL), (0, 0)], "reflect")

    def crops(self, pixels: Array, rng: np.random.Generator) -> Array:
        """Return a few random squares of the scaled image, to learn from."""
        image = self(pixels)
        corners = rng.integers(np.subtract(image.shape[:2], CROP) + 1, size=(CROPS, 2))
        return np.stack([image[y : y + CROP, x : x + CROP] for y, x in corners])


def learn_dictionaries(crops: Array, chroma: float, position: Position) -> Arrays:
    """Learn both stages from one scale's `Scale.crops` of several images."""
    learning = Kmeans(patches=20_000, chroma=chroma).extractor(STAGES).learning
    return learning.learn(ImageStore(crops), np.arange(len(crops)), position)


@dataclass
class Detector:
    """The two stages at one scale."""

    scale: Scale
    network: Coder

    @classmethod
    def of(cls, scale: Scale, dictionaries: Arrays) -> Self:
        """Build it from what `learn_dictionaries` gave. Raises a `ValueError` for a misfit."""
        shape = scale.steps.output_shape((CROP, CROP, scale.channels))
        checked = checked_dictionaries(dictionaries, STAGES, shape[2])
        return cls(scale, Coder(STAGES, checked, shape, POWER, rounded=True))

    def cells(self, pixels: Array) -> Array:
        """Return one image's (rows, columns, maps)."""
        image = self.scale(pixels)
        network = self.network.prepared()
        rows, columns = (length // CELL - 2 for length in image.shape[:2])
        cells = np.empty((rows, columns, MAPS), np.float32)
        # The first stage has one patch more than it has pixels, so a tile is a pixel short.
        for down in pieces(rows, TILE_CELLS):
            band = image[CELL * down.start : CELL * (down.stop + 2) - 1]
            for across in pieces(columns, TILE_CELLS):
                tile = band[:, CELL * across.start : CELL * (across.stop + 2) - 1]
                cells[down, across] = to_host(network.responses(tile[None]))[0, 1:-1, 1:-1]
        return cells

    def statistics(self, pixels: Array, pooling: Pooling = "mix") -> Array:
        """Return what that pooling takes of each of one image's maps."""
        return pooled(self.cells(pixels), POOLINGS[pooling])


def sides_up_to(side: int) -> tuple[int, int]:
    """Return the two scales of the features whose finer one has that side."""
    return side // 2, side


def scales_of(sides: Iterable[int], steps: Preprocessing, channels: int) -> list[Scale]:
    """Return the scales for a network that takes those steps."""
    unsized = replace(steps, resize=None, normalise=False)
    return [Scale(side, unsized, channels) for side in sides]


@dataclass
class DetailFeatures(FittedFeatures):
    """The pooled maps of two scales, which weigh the same."""

    tells_unfamiliar: ClassVar[bool] = False

    detectors: Sequence[Detector]
    pooling: Pooling
    moments: Array  # (2, scales, features of one scale)

    @property
    def side(self) -> int:
        """That of its finer scale."""
        return self.detectors[-1].scale.side

    @property
    def length(self) -> int:
        return self.moments[0].size

    def prepare(self, pixels: Array) -> Array:
        """Only pooling gives an image a fixed shape. It is (scales, features of one scale)."""
        return np.stack([each.statistics(pixels, self.pooling) for each in self.detectors])

    def __call__(self, prepared: Array) -> Array:
        scales = zip(prepared.swapaxes(0, 1), self.moments.swapaxes(0, 1), strict=True)
        joined = np.hstack([normalise(rows.copy(), moments) for rows, moments in scales])
        joined /= len(self.detectors) ** 0.5
        return joined

    def evidence(self, pixels: Array, contributions: Array) -> Array:
        statistics = POOLINGS[self.pooling]
        parts = np.split(contributions, len(self.detectors))
        maps = [
            as_map(pooled_evidence(detector.cells(pixels), statistics, usual, own))
            for detector, usual, own in zip(self.detectors, self.moments[0], parts, strict=True)
        ]
        return np.sum(maps, axis=0)

    def arrays(self) -> Arrays:
        return {"moments": self.moments} | {
            f"scale{number}/{name}": array
            for number, detector in enumerate(self.detectors)
            for name, array in detector.network.arrays().items()
        }

    @classmethod
    def restored(cls, scales: Sequence[Scale], pooling: Pooling, arrays: Arrays) -> Self:
        """Rebuild it from its `arrays`. Raises a `ValueError` if they do not fit."""
        if arrays["moments"].shape != (2, len(scales), len(POOLINGS[pooling]) * MAPS):
            raise ValueError(MISFIT)
        detectors = [
            Detector.of(scale, named_under(f"scale{number}/", arrays))
            for number, scale in enumerate(scales)
        ]
        return cls(detectors, pooling, arrays["moments"])
