"""Algorithms 1 and 2: a linear kernel for each iteration, and their running average."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from functools import reduce
from pathlib import Path
from typing import NamedTuple

import numpy as np

from stretchnet.backends.base import DeviceArray
from stretchnet.backends.current import to_device, to_host
from stretchnet.common import Array, Arrays, DamagedFileError, Json
from stretchnet.files import load_bundle
from stretchnet.kernels.tiles import product_tiles, spans, squared_norms


def _triangle_row(row: int) -> slice:
    return slice(row * (row + 1) // 2, (row + 1) * (row + 2) // 2)


class Shard(NamedTuple):
    """The inner products of all images with the training images."""

    triangle: Array  # Of training image i with training images 0 to i, for each i in turn.
    test: Array  # (test images, training images)
    squares: Array  # Each image's product with itself, which the arc-cosine step needs.

    def matrix(self) -> Array:
        """Return the products as (images, training images), with the training images first."""
        count = self.test.shape[1]
        products = np.empty((len(self.squares), count), np.float32)
        for row in range(count):
            products[row, : row + 1] = self.triangle[_triangle_row(row)]
        for span in spans(count):
            products[: span.start, span] = products[span, : span.start].T
            corner = products[span, span]
            corner[:] = np.where(np.tri(len(corner), dtype=bool), corner, corner.T)
        products[count:] = self.test
        return products

    def repeated(self, places: Array) -> "Shard":
        """Return the shard whose training image i is this one's training image `places[i]`."""
        products = self.matrix()
        rows = [products[place, places[: row + 1]] for row, place in enumerate(places)]
        return Shard(
            np.concatenate(rows), np.empty((0, len(places)), np.float32), self.squares[places]
        )


def linear_kernel(train: DeviceArray, test: DeviceArray | None = None) -> Shard:
    """Take the inner products of (images, features) arrays."""
    train = to_device(train)
    test = train[:0] if test is None else to_device(test)
    triangle = np.empty(_triangle_row(len(train)).start, np.float32)
    for rows, columns, tile in product_tiles(train):
        for row, values in enumerate(to_host(tile.T), columns.start):
            kept = triangle[_triangle_row(row)][rows]
            kept[:] = values[: len(kept)]
    tested = np.empty((len(test), len(train)), np.float32)
    for rows, columns, tile in product_tiles(test, train):
        tested[rows, columns] = to_host(tile)
    return Shard(triangle, tested, np.concatenate([squared_norms(train), squared_norms(test)]))


def running_averages(shards: Iterable[Shard]) -> Iterator[Shard]:
    """Yield the average of the first shard, of the first two, and so on (Equation 4)."""
    sums: list[Array] = []
    for count, shard in enumerate(shards, 1):
        sums = sums or [np.zeros(part.shape) for part in shard]
        for total, part in zip(sums, shard, strict=True):
            total += part
        pairs = zip(sums, shard, strict=True)
        yield Shard(*(np.divide(total, count, out=np.empty_like(part)) for total, part in pairs))


def average(shards: Iterable[Shard]) -> Shard:
    """Return the average of all the shards (Equation 4)."""
    return deque(running_averages(shards), maxlen=1)[0]


def mixed(shards: Sequence[Shard], shares: Sequence[float]) -> Shard:
    """Return the weighted average of the shards of several kinds of features."""

    def weighted_sum(parts: Sequence[Array]) -> Array:
        terms = (np.float32(share) * part for share, part in zip(shares, parts, strict=True))
        return reduce(np.add, terms)

    return Shard(*map(weighted_sum, zip(*shards, strict=True)))


def read_checked(path: Path, origin: Json) -> Arrays:
    """Return a file's arrays, after checking that its description has this `origin`."""
    meta, arrays = load_bundle(path)
    for key, expected in origin.items():
        if meta.get("origin", {}).get(key) != expected:
            raise DamagedFileError(path, f"is a shard of another {key}")
    return arrays


def read_iterations(paths: Sequence[Path], origin: Json) -> Iterator[Arrays]:
    """Yield the arrays of iterations 1, 2, ..., each checked to be what its place says."""
    return (read_checked(path, origin | {"iteration": t}) for t, path in enumerate(paths, 1))


def read_shards(paths: Sequence[Path], origin: Json) -> Iterator[Shard]:
    """Yield the checked shards of iterations 1, 2, ..., one at a time."""
    for arrays in read_iterations(paths, origin):
        yield Shard(*(arrays[name] for name in Shard._fields))
