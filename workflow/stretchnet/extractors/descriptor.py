"""Fixed descriptors of an image, which learn nothing and so are computed once for all draws."""

import math
from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np

from stretchnet.common import Array, Arrays, BadValueError, Json
from stretchnet.costs import DISK_RATE, Cost, KernelCost, Pass, Sizes
from stretchnet.datasets.pixels import with_channels
from stretchnet.datasets.preprocess import Preprocessing
from stretchnet.datasets.store import ImageStore
from stretchnet.extractors.base import (
    MISFIT,
    Draw,
    Learning,
    NetworkKind,
    WholeExtractor,
    features_reading_cost,
)
from stretchnet.extractors.fitted import FittedFeatures
from stretchnet.extractors.pooling import as_map, covered_by
from stretchnet.filters.learner import PEER
from stretchnet.kernels.standardising import normalise, standardise
from stretchnet.network.coding import CodingStage
from stretchnet.network.stages import Shape, Stage
from stretchnet.progress import progress
from stretchnet.seeds import Position

BATCH_PIXELS = 160_000  # A batch's transforms then stay in cache.


class Descriptor(NetworkKind):
    """Features that are a fixed function of one image. It works in a row and in a model."""

    family: ClassVar[str] = PEER
    pixel_seconds: ClassVar[float] = 1e-6  # For the estimate of its time.
    working_bytes: ClassVar[float] = 200e6  # And for that of its memory.

    def describe(self, images: Array) -> Array:
        """Turn (images, height, width, channels) into (images, features), each image alone."""
        raise NotImplementedError

    def length(self, image: Shape) -> int:
        """Return about how many features it gives, for the estimate of memory."""
        return math.prod(image)

    def framed(self, pixels: Array, steps: Preprocessing) -> Array:
        """In a model, bring one image from 0 to 255 to what `describe` takes."""
        return steps(pixels)

    def forms(self) -> dict[str, tuple[Self, slice]]:
        """Return the forms of it that a model tries, by name, with the usual one first.

        With each comes the part of the last one's features that it gives.
        """
        return {"": (self, slice(None))}

    def evidence(self, image: Array, usual: Array, contributions: Array) -> Array:
        """Credit what each feature adds to a score to a grid of any size over the framed image.

        `usual` has the features' means. By default, they have no place.
        """
        return np.zeros((1, 1))

    def pinned(self) -> Self:
        """Return it with all that it takes to get the same features again, for a model file."""
        return self

    def reopened(self) -> "Descriptor":
        """Return what runs it, now that it has been read from a model file."""
        return self

    def extractor(self, stages: tuple[Stage | CodingStage, ...]) -> "Described":
        return Described(filters=self)


@dataclass
class DescriptorFeatures(FittedFeatures):
    """A descriptor in a model, standardised over the training images."""

    descriptor: Descriptor
    steps: Preprocessing
    channels: int
    moments: Array

    @classmethod
    def unscaled(cls, descriptor: Descriptor, network_steps: Preprocessing, channels: int) -> Self:
        """It sees images at the network's size, from 0 to 1, and has no moments yet."""
        steps = replace(network_steps, standardise=False, normalise=False)
        return cls(descriptor, steps, channels, np.empty((2, 0), np.float32))

    def restored(self, arrays: Arrays) -> Self:
        """Return it with the moments among its `arrays`."""
        if arrays["moments"].ndim != 2 or len(arrays["moments"]) != 2:
            raise ValueError(MISFIT)
        return replace(self, descriptor=self.descriptor.reopened(), moments=arrays["moments"])

    def arrays(self) -> Arrays:
        return {"moments": self.moments}

    @property
    def length(self) -> int:
        return self.moments.shape[1]

    def prepare(self, pixels: Array) -> Array:
        return self.descriptor.framed(with_channels(pixels, self.channels), self.steps)

    def describe(self, prepared: Array) -> Array:
        """Return one prepared image's features, before they are standardised."""
        features = np.asarray(self.descriptor.describe(prepared[None])[0], np.float32).ravel()
        if self.length not in (0, len(features)) or not np.isfinite(features).all():
            raise BadValueError(
                f"{self.descriptor.method} gave features that are not finite, or are not as many "
                "as when the model was trained"
            )
        return features

    def __call__(self, prepared: Array) -> Array:
        return normalise(np.stack(list(map(self.describe, prepared))), self.moments)

    def evidence(self, pixels: Array, contributions: Array) -> Array:
        prepared = self.prepare(pixels)
        cells = self.descriptor.evidence(prepared, self.moments[0], contributions)
        return as_map(cells, covered_by(pixels.shape, prepared.shape))


class Describing(Learning):
    """It describes all of a data set's images once, as `features` of (images, length)."""

    file: ClassVar[str] = "descriptors"
    scope = "dataset"

    filters: Descriptor

    def learn(self, images: ImageStore, seen: Array, position: Position) -> Arrays:
        size = max(1, BATCH_PIXELS // (images.shape[0] * images.shape[1]))
        batches = progress("batches", images.batches(seen, size), total=-(-len(seen) // size))
        described = [self.filters.describe(batch) for batch in batches]
        return {"features": np.concatenate(described, dtype=np.float32)}

    def cost(self, sizes: Sizes) -> Cost:
        stored = 4 * sizes.total * self.filters.length(sizes.shape)
        seconds = sizes.total * sizes.pixels * self.filters.pixel_seconds
        return Cost(seconds, 2.25 * stored + self.filters.working_bytes, stored)


class Described(WholeExtractor):
    """Gathers one draw's descriptors, and standardises them on its training images if asked to."""

    filters: Descriptor

    @property
    def file(self) -> str:
        return "peer_features"

    @property
    def learning(self) -> Learning:
        return Describing(filters=self.filters)

    def extract(self, draw: Draw, learned: Arrays) -> tuple[Json, Arrays]:
        split = draw.split
        train = len(split.train)
        features = learned["features"][np.concatenate([split.train, split.test])]
        if self.filters.standardise:
            standardise(features[:train], features[train:], ~split.held_out)
        return {"kind": "exact", "train": train}, {"features": features}

    def pass_cost(self, sizes: Sizes) -> Pass:
        return Pass(0, 0, self.filters.length(sizes.shape))

    def extraction_cost(self, sizes: Sizes) -> Cost:
        each = 4 * self.filters.length(sizes.shape)
        read = sizes.total * each
        return Cost(read / DISK_RATE, read + sizes.images * each, sizes.images * each)

    def reading_cost(self, sizes: Sizes) -> KernelCost:
        return features_reading_cost(sizes, self.filters.length(sizes.shape))._replace(threads=1)
