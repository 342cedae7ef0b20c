"""The scattering transform, from Kymatio, to set beside our recipe."""

import math
from functools import cache
from typing import Any, ClassVar, Literal

import numpy as np

from stretchnet.common import Array
from stretchnet.datasets.pixels import LUMA
from stretchnet.extractors.descriptor import Descriptor
from stretchnet.network.stages import Shape
from stretchnet.settings import Count

ORIENTATIONS = 8


def octaves(side: int, grid: int) -> int:
    """Return the J of the scattering transform, whose cells are 2^J pixels wide."""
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


class Scattering(Descriptor):
    """Signed roots of Bruna and Mallat's transform: to order 2, and of colour to order 1."""

    pixel_seconds: ClassVar[float] = 3e-6

    method: Literal["scattering"] = "scattering"
    grid: Count = 5
    """About how many cells lie along a side."""

    def describe(self, images: Array) -> Array:
        planes = [(plane, 2) for plane in images.transpose(3, 0, 1, 2)]
        if len(planes) == len(LUMA):
            luma = images @ LUMA.astype(np.float32)
            planes = [(luma, 2), (images[..., 0] - luma, 1), (images[..., 2] - luma, 1)]
        shape = images.shape[1:3]
        scales = octaves(min(shape), self.grid)
        parts = [_transform(shape, scales, order)(np.ascontiguousarray(p)) for p, order in planes]
        coefficients = np.concatenate(parts, axis=1).reshape(len(images), -1)
        return np.sign(coefficients) * np.sqrt(np.abs(coefficients))

    def length(self, image: Shape) -> int:
        height, width, channels = image
        scales = octaves(min(height, width), self.grid)
        paths = 1 + ORIENTATIONS * scales + ORIENTATIONS**2 * math.comb(scales, 2)
        planes = 2 if channels == len(LUMA) else channels
        return paths * planes * height * width // 4**scales
