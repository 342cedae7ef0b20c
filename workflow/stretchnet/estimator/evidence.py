"""Where in an image the evidence for a class lies.

Near an image, a class's score is about linear in the features. A feature then contributes its
slope times its distance from the training images' mean, and each kind of features credits those
contributions to places in the image.
"""

from collections.abc import Iterable
from typing import NamedTuple, Protocol

import numpy as np

from stretchnet.common import Array
from stretchnet.estimator.packing import Packed
from stretchnet.extractors.fitted import FittedFeatures
from stretchnet.kernels.last_layers.base import LastLayer
from stretchnet.kernels.tiles import pieces, squared_norms

STEP = 1e-4  # Of the products, as a share of the largest that they could be.
PIECE = 256  # The training images whose features are held at one time.


class Support(Protocol):
    """The joined features of training images, as (images, features)."""

    def __len__(self) -> int: ...

    def __getitem__(self, rows: slice) -> Array: ...


class Scorer(NamedTuple):
    """A class's score is the kernel with the `support`, times its column of the `weights`."""

    last_layer: LastLayer
    support: Support
    weights: Array

    def contributions(self, joined: Array, labels: Array) -> Array:
        """Return what each of (images, features) adds to the score of that image's label."""
        squares = squared_norms(joined)
        slopes = np.zeros_like(joined)
        centre = np.zeros(joined.shape[1], np.float32)
        for span in pieces(len(self.support), PIECE):
            rows = self.support[span].astype(np.float32)
            own_squares = squared_norms(rows)
            products = (joined @ rows.T).astype(np.float64)
            step = STEP * np.sqrt(np.outer(squares, own_squares)).max(initial=STEP)
            above, below = (
                self.last_layer(products + h, squares, own_squares) for h in (step, -step)
            )
            pulls = (above - below) / (2 * step) * self.weights[span, labels].T
            slopes += pulls.astype(np.float32) @ rows
            centre += rows.sum(axis=0) / len(self.support)
        if isinstance(self.support, Packed):
            slopes += self.support.lost[:, labels].T
        return slopes * (joined - centre)


def evidence_map(kinds: Iterable[FittedFeatures], pixels: Array, contributions: Array) -> Array:
    """Return one image's map, from the contributions of those kinds' features, side by side."""
    maps = []
    for kind in kinds:
        own, contributions = np.split(contributions, [kind.length])
        maps.append(kind.evidence(pixels, own))
    return np.stack(maps).sum(axis=0)
