"""Two well-known fixed descriptors, from their own libraries, to set beside our recipe.

Each takes (images, height, width, channels) and a rough number of cells along a side. The libraries
are imported on use, since nothing else needs them.
"""

import math
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from stretchnet.common import Array
from stretchnet.data.images import LUMA

ORIENTATIONS = 8  # Of the scattering transform. HOG has its usual 9.


def hog(images: Array, grid: int) -> Array:
    """Dalal and Triggs's descriptor, in blocks of 2x2 cells."""
    from skimage import feature

    cell = [max(side // max(grid, 2), 1) for side in images.shape[1:3]]
    options = {"pixels_per_cell": cell, "cells_per_block": (2, 2), "channel_axis": -1}
    return np.stack([feature.hog(image, **options) for image in images])


def octaves(side: int, grid: int) -> int:
    """The J of the scattering transform, whose cells are 2^J pixels wide."""
    return max(round(math.log2(side / max(grid, 2))), 1)


@cache
def _transform(shape: tuple[int, int], scales: int, order: int) -> Any:
    # `kymatio.numpy` imports the 3-D transform too, which fails on current SciPy.
    from kymatio.scattering2d.backend.numpy_backend import NumpyBackend2D
    from kymatio.scattering2d.frontend.numpy_frontend import ScatteringNumPy2D

    class Backend(NumpyBackend2D):
        @staticmethod
        def subsample_fourier(x: Array, k: int) -> Array:
            """The same mean, taken an axis at a time, which is much faster."""
            folded = x.reshape(len(x), k, -1).sum(axis=1)
            return folded.reshape(len(x), x.shape[1] // k, k, -1).sum(axis=2) / k**2

    return ScatteringNumPy2D(scales, shape, ORIENTATIONS, order, backend=Backend)


def scattering(images: Array, grid: int) -> Array:
    """Signed roots of Bruna and Mallat's transform: to order 2, and of colour to order 1."""
    planes = [(plane, 2) for plane in images.transpose(3, 0, 1, 2)]
    if len(planes) == len(LUMA):
        luma = images @ LUMA.astype(np.float32)
        planes = [(luma, 2), (images[..., 0] - luma, 1), (images[..., 2] - luma, 1)]
    shape, scales = images.shape[1:3], octaves(min(images.shape[1:3]), grid)
    parts = [_transform(shape, scales, order)(np.ascontiguousarray(p)) for p, order in planes]
    found = np.concatenate(parts, axis=1).reshape(len(images), -1)
    return np.sign(found) * np.sqrt(np.abs(found))


PEERS: dict[str, Callable[[Array, int], Array]] = {"hog": hog, "scattering": scattering}
