"""Features that pool each map over a whole image, and the places that they owe their values to."""

from collections.abc import Callable, Sequence

import numpy as np
from PIL import Image

from stretchnet.common import Array
from stretchnet.filters.dictionaries import TINY

MAP_SIDE = 64  # A map of evidence has this many cells a side, over the whole of its image.
STATISTICS: dict[str, Callable[..., Array]] = {
    "maximum": np.max,
    "minimum": np.min,
    "mean": np.mean,
    "deviation": np.std,
}


def pooled(cells: Array, statistics: Sequence[str]) -> Array:
    """Turn (rows, columns, maps) into each of the statistics in turn, for each map."""
    places = cells.reshape(-1, cells.shape[2])
    return np.concatenate([STATISTICS[name](places, axis=0) for name in statistics])


def credited(parts: Array, contributions: Array) -> Array:
    """Share each feature's contribution among (rows, columns, features), by their `parts` in it."""
    return parts @ (contributions / (parts.sum(axis=(0, 1)) + TINY))


def _parts(cells: Array, statistic: str, usual: Array) -> Array:
    if statistic == "minimum":
        return (usual - cells).clip(0)
    raised = pooled(cells, [statistic]) > usual
    if statistic == "deviation":
        return raised * (cells - cells.mean(axis=(0, 1))) ** 2
    return raised * (cells - usual).clip(0)


def pooled_evidence(
    cells: Array, statistics: Sequence[str], usual: Array, contributions: Array
) -> Array:
    """Credit the contributions of what `pooled` gives to its cells, as (rows, columns).

    A feature that is beyond its `usual` value is credited to the cells that take it there. One
    that falls short says that something is absent, which has no place.
    """
    count = len(statistics)
    blocks = zip(
        statistics, usual.reshape(count, -1), contributions.reshape(count, -1), strict=True
    )
    return np.sum([credited(_parts(cells, name, mean), own) for name, mean, own in blocks], axis=0)


def as_map(cells: Array, covered: Sequence[float] = (1, 1)) -> Array:
    """Resample (rows, columns) to a map of evidence that has about the same sum.

    `covered` is the share of the rows and of the columns that the image fills, about their centre.
    """
    sides = np.multiply(cells.shape, covered)
    top, left = (cells.shape - sides) / 2
    box = left, top, left + sides[1], top + sides[0]
    picture = Image.fromarray(cells.astype(np.float32))
    resampled = picture.resize((MAP_SIDE, MAP_SIDE), Image.Resampling.BILINEAR, box)
    return np.asarray(resampled) * np.float32(sides.prod() / MAP_SIDE**2)


def covered_by(image: Sequence[int], frame: Sequence[int]) -> list[float]:
    """Return the shares of a frame's height and width that an image fills, if scaled to fit."""
    shares = np.divide(image[:2], frame[:2])
    return (shares / shares.max()).tolist()
