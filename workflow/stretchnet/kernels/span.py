"""Features in the span of the training set, where a linear model loses nothing and fits faster."""

import numpy as np

from stretchnet.backends.current import to_host
from stretchnet.common import Array
from stretchnet.kernels.tiles import product_tiles

NOISE = 1e-6  # Directions with less than this share of the largest variance are float32 rounding.


def _products(left: Array, right: Array | None = None) -> Array:
    out = np.zeros((len(left), len(left if right is None else right)), left.dtype)
    for rows, columns, tile in product_tiles(left, right):
        out[rows, columns] = to_host(tile)
    return out


class Span:
    """The principal axes of the training features, which it centres in place and keeps.

    With more features than images, the axes are kept as combinations of the images.
    """

    def __init__(self, train: Array) -> None:
        from scipy.linalg import eigh

        self.mean = train.mean(axis=0, dtype=np.float64).astype(train.dtype)
        train -= self.mean
        self.train = train
        self.wide = train.shape[1] > len(train)
        gram = _products(train if self.wide else train.T)
        values, vectors = eigh(gram, lower=False, overwrite_a=True, driver="evd")
        kept = values > NOISE * values[-1]
        roots = np.sqrt(values[kept])
        vectors = vectors[:, kept]
        self.axes = vectors / roots if self.wide else vectors
        self.coordinates = vectors * roots if self.wide else train @ vectors

    def project(self, features: Array) -> Array:
        """Return other images' (images, axes) coordinates. It centres `features` in place."""
        features -= self.mean
        return (_products(features, self.train) if self.wide else features) @ self.axes

    def lift(self, weights: Array) -> Array:
        """Turn (axes, classes) weights into (features, classes) ones for the centred features."""
        lifted = self.axes @ weights.astype(self.axes.dtype)
        return self.train.T @ lifted if self.wide else lifted
