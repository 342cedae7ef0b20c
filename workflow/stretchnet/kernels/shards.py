"""Algorithms 1 and 2: a linear kernel for each iteration, and their running average."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from stretchnet.common import Array, DamagedFileError, Json
from stretchnet.files import load_bundle
from stretchnet.kernels.tiles import product_tiles, squared_norms


class Shard(NamedTuple):
    """Rows are the training images, then the test images. Columns are the training images."""

    products: Array
    squares: Array  # Each row's product with itself, which the arc-cosine step needs.


def linear_kernel(train: Array, test: Array) -> Shard:
    products = np.empty((len(train) + len(test), len(train)), np.float32)
    for rows, columns, tile in product_tiles(train):
        products[rows, columns], products[columns, rows] = tile, tile.T
    for rows, columns, tile in product_tiles(test, train):
        products[len(train) :][rows, columns] = tile
    return Shard(products, np.concatenate([squared_norms(train), squared_norms(test)]))


def shard_identity(split: Json, filters: Json, network: Sequence[Json], seed: int) -> Json:
    """What shards must share to be averaged, from the descriptions of their inputs."""
    return {
        "split": split["digest"],
        "draw": split["draw"],
        "filters": filters["digest"],
        "network": list(network),
        "seed": seed,
    }


def read_checked(path: Path, identity: Json) -> dict[str, Array]:
    meta, arrays = load_bundle(path)
    for key, expected in identity.items():
        if meta.get("identity", {}).get(key) != expected:
            raise DamagedFileError(path, f"is a shard of another {key}")
    return arrays


def read_iterations(paths: Sequence[Path], identity: Json) -> Iterator[dict[str, Array]]:
    """The files of iterations 1, 2, ..., each checked to be what its place says."""
    return (read_checked(path, identity | {"iteration": t}) for t, path in enumerate(paths, 1))


def read_shards(paths: Sequence[Path], identity: Json) -> Iterator[Shard]:
    return (Shard(own["products"], own["squares"]) for own in read_iterations(paths, identity))


def running_averages(shards: Iterable[Shard]) -> Iterator[Shard]:
    """Equation 4: the average of the first shard, of the first two, and so on."""
    for count, shard in enumerate(shards, 1):
        if count == 1:
            products, squares = (part.astype(np.float64) for part in shard)
        else:
            products += shard.products
            squares += shard.squares
        mean = np.divide(products, count, out=np.empty(products.shape, np.float32))
        yield Shard(mean, squares / count)
