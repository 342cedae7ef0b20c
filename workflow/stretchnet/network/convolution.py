"""Two ways to apply a filter bank, both as float32 matrix products.

Both take maps of shape (height, width, images, maps) and yield the result for a few images at
a time, which the next step may overwrite.
"""

from collections.abc import Iterator

import numpy as np

from stretchnet.common import Array
from stretchnet.network import loops
from stretchnet.network.stages import Shape

STRIP_VALUES = 60_000  # Patch values per product, so that they stay in the L2 cache.


class DirectConvolution:
    """Patches times filters, a strip of one image at a time. Best with few input maps."""

    def __init__(self, bank: Array, shape: Shape) -> None:
        self.size, _, self.inputs, outputs = bank.shape
        self.filters = np.ascontiguousarray(bank.reshape(-1, outputs), np.float32)
        height, width = (length - self.size + 1 for length in shape[:2])
        self.strip = max(1, STRIP_VALUES // (width * len(self.filters)))
        self.patches = np.empty(self.strip * width * len(self.filters), np.float32)
        self.out = np.empty((height, width, 1, outputs), np.float32)

    def __call__(self, maps: Array) -> Iterator[Array]:
        for image in range(maps.shape[2]):
            self._convolve(np.ascontiguousarray(maps[:, :, image].transpose(2, 0, 1)))
            yield self.out

    def _convolve(self, planes: Array) -> None:
        height, width, _, outputs = self.out.shape
        for top in range(0, height, self.strip):
            rows = min(self.strip, height - top)
            patches = self.patches[: rows * width * len(self.filters)]
            layout = (self.size, self.size, self.inputs, rows, width)
            loops.gather_patches(planes, self.size, top, patches.reshape(layout))
            out = self.out[top : top + rows].reshape(-1, outputs)
            np.matmul(patches.reshape(len(self.filters), -1).T, self.filters, out=out)


def _waves(length: int, frequencies: int, positions: int) -> tuple[Array, Array]:
    angle = 2 * np.pi / length * np.outer(np.arange(frequencies), np.arange(positions))
    return np.cos(angle), np.sin(angle)


def _interleave(*planes: Array) -> Array:
    return np.stack(planes, axis=1).reshape(-1, planes[0].shape[1]).astype(np.float32)


class SpectralConvolution:
    """One product of inputs by outputs at each frequency. Best with many small input maps.

    A valid convolution wraps around nowhere, so the transforms have the maps' own size. At such
    sizes a DFT is fastest as a matrix product. A complex product takes three real ones, after
    Gauss: (a + ib)(c + id) = (k1 - k3) + i(k1 + k2), with k1 = (a + b)c, k2 = a(d - c) and
    k3 = b(c + d). The sums on either side are folded into the transforms' matrices.
    """

    def __init__(self, bank: Array, shape: Shape) -> None:
        height, width, _ = shape
        size, half = len(bank), height // 2 + 1
        cos, sin = _waves(height, half, height)
        self.down = _interleave(cos, -sin)
        # Each frequency stands for its mirror image too, unless it is its own.
        count = np.where(2 * np.arange(half) % height == 0, 1, 2)[:, None] / (height * width)
        self.up = _interleave(count * cos, -count * sin)[:, : height - size + 1].T.copy()
        vertical = (cos + 1j * sin)[:, :size].astype(np.complex64)

        cos, sin = _waves(width, width, width)
        real, imaginary = np.hstack([cos, sin]), np.hstack([-sin, cos])
        self.across = _interleave(real + imaginary, real, imaginary)
        cos_kept, sin_kept = cos[:, : width - size + 1], sin[:, : width - size + 1]
        real, imaginary = np.hstack([cos_kept, sin_kept]), np.hstack([-sin_kept, cos_kept])
        self.back = _interleave(real + imaginary, imaginary, -real).T.copy()
        horizontal = (cos + 1j * sin)[:, :size].astype(np.complex64)

        self.spectra = np.empty((half, 3 * width, *bank.shape[2:]), np.float32)
        for k, rows in enumerate(np.tensordot(vertical, bank.astype(np.complex64), 1)):
            spectrum = np.tensordot(horizontal, rows, 1)
            c, d = spectrum.real, spectrum.imag
            self.spectra[k, 0::3], self.spectra[k, 1::3], self.spectra[k, 2::3] = c, d - c, c + d

    def __call__(self, maps: Array) -> Iterator[Array]:
        height, width, images, inputs = maps.shape
        half, planes, _, outputs = self.spectra.shape
        mixed = np.empty((planes, images, outputs), np.float32)
        restored = np.empty((half, len(self.back), images * outputs), np.float32)
        columns = (self.down @ maps.reshape(height, -1)).reshape(-1, 2 * width, images * inputs)
        for k, filters in enumerate(self.spectra):
            np.matmul((self.across @ columns[k]).reshape(-1, images, inputs), filters, out=mixed)
            np.matmul(self.back, mixed.reshape(len(mixed), -1), out=restored[k])
        yield (self.up @ restored.reshape(2 * half, -1)).reshape(len(self.up), -1, images, outputs)
