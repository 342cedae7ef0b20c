"""Whether an image is like any that the model was trained on."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from stretchnet.backends.current import backend, to_host
from stretchnet.common import Array, Arrays
from stretchnet.filters.dictionaries import TINY
from stretchnet.kernels.tiles import spans, squared_norms

FAMILIAR = 0.98  # The share of training images that lie within the limit.
NEIGHBOURS = 5


class Summaries(NamedTuple):
    """A short account of some images, with a row for each."""

    features: Arrays  # Of each kind.
    contrasts: Array


def _neighbours(new: Array, known: Array, groups: Array | None = None) -> tuple[Array, Array]:
    """Return each new row's mean distance to its nearest known ones, and which those are.

    With `groups`, the new are the known, and a row's own group does not count.
    """
    new = new.astype(np.float64)
    known = known.astype(np.float64)
    count = min(NEIGHBOURS, len(known) - (0 if groups is None else np.bincount(groups).max()))
    means = np.empty(len(new))
    places = np.empty((len(new), count), int)
    for span in spans(len(new)):
        products = to_host(backend().inner_products(new[span], known))
        squares = squared_norms(new[span])[:, None] + squared_norms(known) - 2 * products
        if groups is not None:
            squares[groups[span, None] == groups] = np.inf
        places[span] = np.argpartition(squares, count - 1, axis=1)[:, :count]
        means[span] = np.sqrt(np.take_along_axis(squares, places[span], 1).clip(0)).mean(axis=1)
    return means, places


@dataclass
class Familiar:
    """Tells an image that is blank, or far from the training images.

    In each kind of features, an image's distance to its neighbours is divided by their own `reach`,
    so that sparse and crowded places count alike. The kinds' ratios are summed.
    """

    known: Arrays  # The training images' summaries.
    reach: Arrays
    limit: float
    least_contrast: float

    @classmethod
    def of(cls, summaries: Summaries, groups: Array) -> Self:
        """Learn from the training images' summaries and their `groups`, which is (images,)."""
        groups = groups if np.ptp(groups) else np.arange(len(groups))
        known = {kind: rows.astype(np.float16) for kind, rows in summaries.features.items()}
        reach = {}
        total = np.zeros(len(groups))
        for kind, rows in known.items():
            distances, places = _neighbours(summaries.features[kind], rows, groups)
            padded = distances + np.median(distances) / 2 + TINY
            ratios = distances / padded[places].mean(axis=1)
            usual = np.quantile(ratios, 0.9) or 1  # It makes the kinds weigh the same.
            reach[kind] = padded * usual
            total = total + ratios / usual
        limit = np.quantile(total, FAMILIAR, method="higher")
        return cls(known, reach, float(limit), float(np.quantile(summaries.contrasts, 0.01)) / 2)

    def unfamiliar(self, summaries: Summaries) -> Array:
        """Return (images,), which is true for each image that is blank or beyond the limit."""
        total = np.zeros(len(summaries.contrasts))
        for kind, known in self.known.items():
            distances, places = _neighbours(summaries.features[kind], known)
            total += distances / self.reach[kind][places].mean(axis=1)
        return (total > self.limit) | (summaries.contrasts < self.least_contrast)
