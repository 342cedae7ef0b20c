"""The kinds of features that a model can join. Each prepares an image, and describes a batch."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol, Self

import numpy as np

from stretchnet.common import Array
from stretchnet.data.images import LUMA, as_picture, from_array, with_channels
from stretchnet.data.preprocess import Preprocessing
from stretchnet.data.store import BATCH, ImageStore
from stretchnet.extractors.base import FittedNetwork
from stretchnet.extractors.pretrained import Pretrained, Pretrained030, backbone
from stretchnet.filters.dictionaries import DAMPING, TINY
from stretchnet.kernels.features import pooled_features
from stretchnet.kernels.tiles import spans, squared_norms
from stretchnet.network.stages import Shape
from stretchnet.progress import silently

NETWORK, HISTOGRAM, PRETRAINED = "network", "histogram", "pretrained"
SAMPLE_SIDE = 48  # A histogram counts a grid of this many pixels a side.
DIM = 64  # Of 255. It is the most that 14 bits fill of a 16-bit file.
BLOCKS = 6
LEVELS, BINS, JOINT_BINS = 255, 16, 4
OPPONENTS = np.array([LUMA, [1, -1, 0], [-0.5, -0.5, 1]], np.float32).T


class Part(Protocol):
    @property
    def length(self) -> int:
        """The features of an image."""

    def prepare(self, pixels: Array) -> Array: ...

    def __call__(self, prepared: Array) -> Array:
        """A row for each image, which does not depend on the others, even in its rounding."""


def moments_of(features: Array, rows: Array) -> Array:
    """Each feature's mean and divisor over those rows, as our recipe takes them."""
    chosen = np.isin(np.arange(len(features)), rows)[:, None]
    mean = features.mean(axis=0, dtype=np.float64, where=chosen)
    squares = (np.sum((features[rows[span]] - mean) ** 2, axis=0) for span in spans(len(rows)))
    variances = sum(squares, np.zeros_like(mean)) / len(rows)
    return np.array([mean, np.sqrt(variances + DAMPING * variances.mean() + TINY)], np.float32)


def normalise(features: Array, moments: Array) -> Array:
    """In place, standardise the features, and then scale each row to a norm of 1."""
    features -= moments[0]
    features /= moments[1]
    features /= np.sqrt(squared_norms(features) + TINY)[:, None]
    return features


@dataclass
class FittedExtractor:
    """Preprocessing, and each iteration's network."""

    steps: Preprocessing
    channels: int
    iterations: Sequence[FittedNetwork]

    @property
    def shape(self) -> Shape:
        return self.steps.output_shape((0, 0, self.channels))

    @property
    def length(self) -> int:
        return len(self.iterations) * math.prod(self.iterations[0].output_shape)

    def prepare(self, pixels: Array) -> Array:
        return self.steps(with_channels(pixels, self.channels))

    def __call__(self, prepared: Array) -> Array:
        """All iterations' features side by side. Their inner products are the averaged kernel.

        BLAS rounds an image differently at each place in a batch, so images pass singly.
        """
        images, everything = ImageStore(prepared), np.arange(len(prepared))
        joined = np.hstack([outputs(net, images, everything, 1) for net in self.iterations])
        joined /= len(self.iterations) ** 0.5
        return joined


def outputs(network: FittedNetwork, images: ImageStore, rows: Array, batch: int = BATCH) -> Array:
    with silently():
        return pooled_features(images, rows, network.prepared(), batch)


def sample_colours(pixels: Array, channels: int) -> Array:
    """A grid of the pixels. RGB becomes brightness, red less green, and blue less yellow."""
    down, across = (np.arange(0.5, SAMPLE_SIDE) * n / SAMPLE_SIDE for n in pixels.shape[:2])
    grid = with_channels(pixels[np.ix_(down.astype(int), across.astype(int))], channels)
    return (grid @ OPPONENTS if channels == len(LUMA) else grid).astype(np.float32)


def contrasts(samples: Array) -> Array:
    """How much each sample's blocks differ. Even a noisy blank frame's hardly do."""
    blocks = samples.reshape(
        len(samples), BLOCKS, SAMPLE_SIDE // BLOCKS, BLOCKS, -1, samples.shape[3]
    )
    return blocks.mean(axis=(2, 4), dtype=np.float64).std(axis=(1, 2)).max(axis=1)


def _soft_bins(ranks: Array, count: int) -> Array:
    """Each rank's share in the two bins whose centres it lies between."""
    return np.maximum(1 - np.abs(ranks[..., None] * (count - 1) - np.arange(count)), 0)


@dataclass
class Histogram:
    """An image's colours and tones, in bins that the training images fill evenly.

    So it suits a narrow range of values, such as a stain's or a 12-bit camera's, as well as a wide.
    """

    levels: Array  # (channels, LEVELS): the training images' quantiles.
    moments: Array

    @classmethod
    def unscaled(cls, samples: Array) -> Self:
        """From the training images' `sample_colours`."""
        quantiles = np.arange(0.5, LEVELS) / LEVELS
        levels = np.quantile(samples.reshape(-1, samples.shape[-1]), quantiles, axis=0)
        return cls(np.ascontiguousarray(levels.T, np.float32), np.array([0, 1], np.float32))

    @property
    def length(self) -> int:
        channels = len(self.levels)
        return channels * BINS + (JOINT_BINS**channels if channels == len(LUMA) else 0)

    def prepare(self, pixels: Array) -> Array:
        return sample_colours(pixels, len(self.levels))

    def _shares(self, sample: Array) -> Iterator[Array]:
        planes = zip(self.levels, sample.reshape(-1, len(self.levels)).T, strict=True)
        places = [a.searchsorted(v, "left") + a.searchsorted(v, "right") for a, v in planes]
        ranks = np.array(places) / (2 * LEVELS)
        yield _soft_bins(ranks, BINS).mean(axis=1).ravel() / len(ranks)
        if len(ranks) == len(LUMA):
            first, second, third = _soft_bins(ranks, JOINT_BINS)
            pairs = (first[:, :, None] * second[:, None]).reshape(len(first), -1)
            yield (pairs.T @ third).ravel() / len(first)

    def __call__(self, prepared: Array) -> Array:
        roots = np.sqrt([np.concatenate(list(self._shares(sample))) for sample in prepared])
        return ((roots - self.moments[0]) / self.moments[1]).astype(np.float32)


@dataclass
class PretrainedPart:
    pretrained: Pretrained
    channels: int
    moments: Array

    def __post_init__(self) -> None:
        if self.pretrained.reading is None:  # Release 0.3.0 pinned only the weights.
            self.pretrained = Pretrained030(**vars(self.pretrained))

    @property
    def length(self) -> int:
        return self.moments.shape[1]

    def prepare(self, pixels: Array) -> Array:
        return for_backbone(self.pretrained, pixels, self.channels)

    def __call__(self, prepared: Array) -> Array:
        described = np.concatenate([self.pretrained.describe(image[None]) for image in prepared])
        return normalise(described, self.moments)


def for_backbone(pretrained: Pretrained, pixels: Array, channels: int) -> Array:
    """A dim image, such as a 12-bit camera's, is stretched: the network never saw the like."""
    picture = as_picture(with_channels(pixels, channels))
    if picture.max() <= DIM:
        picture = from_array(picture)
    return backbone(pretrained).reading.framed(with_channels(picture, len(LUMA)))
