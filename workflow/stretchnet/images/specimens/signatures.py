"""How unlike two pictures are, however one of them is flipped, turned or cropped.

A small form of our recipe's network describes each picture in several poses. What the pictures
share, such as their class's textures, lies along a few principal axes of its outputs. Those are
shrunk, which leaves what is particular to each picture.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from stretchnet.backends.current import backend, to_host
from stretchnet.common import Array, Arrays
from stretchnet.datasets.pixels import LUMA, with_channels
from stretchnet.datasets.preprocess import Preprocessing
from stretchnet.datasets.store import ImageStore
from stretchnet.extractors.coded import Coded, Coder, Kmeans
from stretchnet.filters.dictionaries import TINY
from stretchnet.kernels.standardising import moments_of
from stretchnet.kernels.tiles import spans
from stretchnet.network.coding import CodingStage
from stretchnet.network.stages import Shape
from stretchnet.network.views import flips_and_turns, resized
from stretchnet.parallel import each
from stretchnet.seeds import Position, stream

SIDES = 28, 64  # Pictures are squeezed into a square of their typical side, within these.
STAGES = (
    CodingStage(maps=32, size=4, cells=20, rank=32, floor=0.3),
    CodingStage(maps=256, size=3, cells=4, rank=64, threshold=0.1),
)
CHROMA = 0.3
POSITION = Position(0, 0)
SHRUNK_AXES = 64
KEPT_VALUES = 32  # Of each cell, by a random projection.
SQUARE_POSES = 8  # The first poses are the flips and quarter turns.
TILTS = 22.5, 45  # In degrees. Against the square poses, they cover all angles in steps of 22.5.


def thumbnail(pixels: Array, typical_side: int, channels: int, separate: bool) -> Array:
    """Return the picture as a standardised square of (side, side, channels)."""
    side = int(np.clip(typical_side, *SIDES))
    square = resized(with_channels(pixels, channels), side, side)
    return Preprocessing(standardise=True, colour=True, separate=separate)(square)


def _extractor(channels: int, separate: bool) -> Coded:
    coloured = channels == len(LUMA) and not separate
    return Kmeans(patches=8000, chroma=CHROMA if coloured else 1.0).extractor(STAGES)


def learn_dictionaries(thumbnails: Array, separate: bool) -> Arrays:
    """Learn from (images, side, side, channels). The seed is fixed, so the specimens are too."""
    learning = _extractor(thumbnails.shape[3], separate).learning
    return learning.learn(ImageStore(thumbnails), np.arange(len(thumbnails)), POSITION)


def network_of(dictionaries: Arrays, shape: Shape, separate: bool) -> Coder:
    """Return the network of those dictionaries, for thumbnails of that shape."""
    return _extractor(shape[2], separate).network(dictionaries, POSITION, shape)


def posed_responses(network: Coder, square: Array) -> Array:
    """Return the network's outputs for one thumbnail, as (poses, cells, maps)."""
    from scipy.ndimage import rotate

    tilted = [rotate(square, tilt, reshape=False, order=1, mode="reflect") for tilt in TILTS]
    poses = np.concatenate([*flips_and_turns(square[None]), tilted])
    return to_host(network.responses(poses)).reshape(len(poses), -1, STAGES[-1].maps)


@dataclass
class Whitening:
    """Turns `posed_responses` into a signature: (poses, values), with each row of norm 1."""

    mean: Array  # (cells, maps)
    divisors: Array  # (cells, maps)
    projection: Array  # (maps, KEPT_VALUES)

    @classmethod
    def of(cls, responses: Sequence[Array]) -> Self:
        """Learn from some images' responses, each of (poses, cells, maps)."""
        cells = np.concatenate([poses[:SQUARE_POSES] for poses in responses])
        mean, divisors = moments_of(cells)
        rows = ((cells - mean) / divisors).reshape(-1, cells.shape[2])
        energies, axes = np.linalg.eigh((rows.T @ rows).astype(np.float64))
        energies = energies.clip(0) + 1e-6 * energies.max() + TINY
        shrinking = axes * np.sqrt(np.minimum(1, energies[-SHRUNK_AXES] / energies)) @ axes.T
        directions = stream("signatures", 0).normal(size=(len(axes), KEPT_VALUES))
        return cls(mean, divisors, (shrinking @ np.linalg.qr(directions)[0]).astype(np.float32))

    def __call__(self, responses: Array) -> Array:
        projected = (responses - self.mean) / self.divisors @ self.projection
        rows = projected.reshape(len(responses), -1)
        return (rows / (np.linalg.norm(rows, axis=1, keepdims=True) + TINY)).astype(np.float16)


def distances_among(signatures: Array) -> Array:
    """Turn (images, poses, values) into (images, images): 1 less the cosine in the best poses."""
    count, poses, _ = signatures.shape
    distances = np.empty((count, count), np.float16)

    def fill(rows: slice) -> None:
        queries = signatures[rows][:, [0, *range(SQUARE_POSES, poses)]].astype(np.float32)
        stacked = queries.reshape(-1, queries.shape[2])
        for columns in spans(count):
            best = np.full((len(stacked), columns.stop - columns.start), -1, np.float32)
            for pose in range(SQUARE_POSES):
                others = signatures[columns, pose].astype(np.float32)
                np.maximum(best, to_host(backend().inner_products(stacked, others)), out=best)
            distances[rows, columns] = 1 - best.reshape(*queries.shape[:2], -1).max(axis=1)

    list(each(fill, spans(count)))
    for rows in spans(count):
        distances[rows] = np.minimum(distances[rows], distances[:, rows].T)
    return distances
