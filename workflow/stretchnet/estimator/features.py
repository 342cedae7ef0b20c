"""One kind of features of all a set's images, in each of the forms that training tries."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from stretchnet.common import Array
from stretchnet.extractors.fitted import FittedFeatures
from stretchnet.images.feature_cache import PIECE, distinct
from stretchnet.kernels.rounding import as_floats
from stretchnet.kernels.shards import Shard, average, linear_kernel
from stretchnet.kernels.tiles import pieces

WHOLE_SHARE = 0.5  # The products among this share of the images are picked from those among all.


@dataclass
class Features:
    """One kind of features, of all the images."""

    fitted: FittedFeatures  # It gives the same for a new image.
    values: list[Array]  # Each iteration's (images, features), which may be rounded.
    digests: Array | None = None  # Of the images, where copies must get the same products.

    def _shard(self, values: Array, rows: Array) -> Shard:
        if self.digests is None:
            return linear_kernel(values[rows])
        firsts, places = distinct(self.digests[rows])
        return linear_kernel(values[rows[firsts]]).repeated(places)

    @cached_property
    def _whole_shards(self) -> list[Shard]:
        return [self._shard(values, np.arange(len(values))) for values in self.values]

    def whole_shard(self, iterations: int | None = None) -> Shard:
        """Return the products among all the images, averaged over the first iterations or all."""
        shards = self._whole_shards[:iterations]
        return average(shards) if len(shards) > 1 else shards[0]

    def shard(self, rows: Array) -> Shard:
        """Return the products among those images, averaged over the iterations."""
        if WHOLE_SHARE * len(self.values[0]) <= len(rows):
            return self.whole_shard().repeated(rows)
        return average(self._shard(values, rows) for values in self.values)

    def side_by_side(self, rows: Array | slice) -> Array:
        """Return (rows, length), as `fitted` would give it for those images."""
        joined = np.hstack([as_floats(values[rows]) for values in self.values])
        joined /= len(self.values) ** 0.5
        return joined

    @cached_property
    def summaries(self) -> Array:
        """The short form of each image's features, by which one is called unfamiliar."""
        parts = map(self.side_by_side, pieces(len(self.values[0]), PIECE))
        return np.concatenate(list(map(self.fitted.summarised, parts)))


class Forms(NamedTuple):
    """The forms of one kind of features, such as the network's symmetries, the plainest first."""

    names: Sequence[str]
    of_all: Callable[[str], Features]  # With a sample, each is made when it is first asked for.
    of_sample: dict[str, Features] | None = None  # Only costly kinds have it.

    @classmethod
    def of(cls, features: dict[str, Features]) -> "Forms":
        """Return those forms, which are all made already."""
        return cls(list(features), features.__getitem__)
