"""An image's colours and tones, which our networks do not see."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from stretchnet.common import Array, Arrays
from stretchnet.datasets.pixels import LUMA, with_channels
from stretchnet.extractors.base import MISFIT
from stretchnet.extractors.fitted import FittedFeatures
from stretchnet.extractors.pooling import as_map, credited
from stretchnet.kernels.tiles import squared_norms

SAMPLE_SIDE = 48  # A histogram counts a grid of this many pixels a side.
BLOCKS = 6
LEVELS = 255
BINS = 16
JOINT_BINS = 4
OPPONENTS = np.array([LUMA, [1, -1, 0], [-0.5, -0.5, 1]], np.float32).T


def sample_colours(pixels: Array, channels: int) -> Array:
    """Sample an image on a grid, as (SAMPLE_SIDE, SAMPLE_SIDE, channels).

    RGB becomes brightness, red less green, and blue less yellow.
    """
    down, across = (np.arange(0.5, SAMPLE_SIDE) * n / SAMPLE_SIDE for n in pixels.shape[:2])
    grid = with_channels(pixels[np.ix_(down.astype(int), across.astype(int))], channels)
    return (grid @ OPPONENTS if channels == len(LUMA) else grid).astype(np.float32)


def contrasts(samples: Array) -> Array:
    """Return how much each sample's blocks differ, as (samples,). A noisy blank's hardly do."""
    blocks = samples.reshape(
        len(samples), BLOCKS, SAMPLE_SIDE // BLOCKS, BLOCKS, -1, samples.shape[3]
    )
    return blocks.mean(axis=(2, 4), dtype=np.float64).std(axis=(1, 2)).max(axis=1)


def _soft_bins(ranks: Array, count: int) -> Array:
    """Return each rank's share in the two bins whose centres it lies between."""
    return np.maximum(1 - np.abs(ranks[..., None] * (count - 1) - np.arange(count)), 0)


@dataclass
class Histogram(FittedFeatures):
    """An image's colours and tones, in bins that the training images fill evenly.

    So it suits a narrow range of values, such as a stain's or a 12-bit camera's, as well as a wide.
    """

    levels: Array  # (channels, LEVELS): the training images' quantiles.
    moments: Array

    @classmethod
    def unscaled(cls, samples: Array) -> Self:
        """Place the bins by the training images' `sample_colours`, and set no moments yet."""
        quantiles = np.arange(0.5, LEVELS) / LEVELS
        levels = np.quantile(samples.reshape(-1, samples.shape[-1]), quantiles, axis=0)
        return cls(np.ascontiguousarray(levels.T, np.float32), np.array([0, 1], np.float32))

    def scaled_to(self, roots: Array) -> Self:
        """Return it with the moments that give those (images, length) a mean norm of about 1."""
        mean = roots.mean(axis=0)
        spread = np.sqrt(squared_norms(roots - mean).mean() + 1e-6)
        return replace(self, moments=np.stack([mean, np.full_like(mean, spread)]))

    def arrays(self) -> Arrays:
        return {"levels": self.levels, "moments": self.moments}

    @classmethod
    def restored(cls, arrays: Arrays, channels: int) -> Self:
        """Rebuild it from its `arrays`. Raises a `ValueError` if they do not fit."""
        histogram = cls(arrays["levels"], arrays["moments"])
        if histogram.levels.shape != (channels, LEVELS):
            raise ValueError(MISFIT)
        if histogram.moments.shape != (2, histogram.length):
            raise ValueError(MISFIT)
        return histogram

    @property
    def length(self) -> int:
        channels = len(self.levels)
        return channels * BINS + (JOINT_BINS**channels if channels == len(LUMA) else 0)

    def prepare(self, pixels: Array) -> Array:
        return sample_colours(pixels, len(self.levels))

    def _ranks(self, sample: Array) -> Array:
        """Return (channels, pixels), from 0 to 1."""
        planes = zip(self.levels, sample.reshape(-1, len(self.levels)).T, strict=True)
        places = [
            levels.searchsorted(values, "left") + levels.searchsorted(values, "right")
            for levels, values in planes
        ]
        return np.array(places) / (2 * LEVELS)

    def _shares(self, sample: Array) -> Iterator[Array]:
        ranks = self._ranks(sample)
        yield _soft_bins(ranks, BINS).mean(axis=1).ravel() / len(ranks)
        if len(ranks) == len(LUMA):
            first, second, third = _soft_bins(ranks, JOINT_BINS)
            pairs = (first[:, :, None] * second[:, None]).reshape(len(first), -1)
            yield (pairs.T @ third).ravel() / len(first)

    def __call__(self, prepared: Array) -> Array:
        roots = np.sqrt([np.concatenate(list(self._shares(sample))) for sample in prepared])
        return ((roots - self.moments[0]) / self.moments[1]).astype(np.float32)

    def evidence(self, pixels: Array, contributions: Array) -> Array:
        """A bin that is fuller than usual is credited to the pixels in it."""
        sample = self.prepare(pixels)
        ranks = self._ranks(sample)
        bins = [*_soft_bins(ranks, BINS)]
        if len(ranks) == len(LUMA):
            joint = np.einsum("pi,pj,pk->pijk", *_soft_bins(ranks, JOINT_BINS))
            bins.append(joint.reshape(len(joint), -1))
        parts = np.hstack(bins).reshape(SAMPLE_SIDE, SAMPLE_SIDE, -1)
        return as_map(credited(parts, contributions * (self(sample[None])[0] > 0)))
