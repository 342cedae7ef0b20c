"""Two ways to apply a filter bank, both as float32 matrix products, each with its adjoint.

Maps have shape (height, width, images, maps). `group` is the most images that one call should take.
"""

import sys
from collections.abc import Iterator

import numpy as np

from stretchnet.common import Array
from stretchnet.network import loops
from stretchnet.network.stages import Shape

STRIP_VALUES = 60_000  # Patch values in one product, so that they stay in the L2 cache.
GROUP_VALUES = 300_000  # Output values in one call, so that they stay in the L3 cache.


class DirectConvolution:
    """Patches times filters, a strip at a time. Best with few input maps."""

    def __init__(self, bank: Array, shape: Shape) -> None:
        self.bank_shape, self.size = bank.shape, len(bank)
        self.height, self.width = (length - self.size + 1 for length in shape[:2])
        self.group = max(1, GROUP_VALUES // (self.height * self.width * bank.shape[3]))
        self.load(bank)

    def load(self, bank: Array) -> None:
        self.filters = np.ascontiguousarray(bank.reshape(-1, bank.shape[3]), np.float32)

    def _filled(self, maps: Array) -> slice:
        """The output rows that read more than zeros, such as those of an image's padding."""
        used = np.flatnonzero(maps.reshape(len(maps), -1).any(axis=1))
        if not len(used):
            return slice(0, 0)
        return slice(max(used[0] - self.size + 1, 0), min(used[-1] + 1, self.height))

    def _strips(self, maps: Array, filled: slice) -> Iterator[tuple[slice, Array]]:
        """Some output rows and their patches, one in each column, until `filled` is done."""
        height, _, images, inputs = maps.shape
        planes = np.ascontiguousarray(maps.transpose(3, 0, 1, 2)).reshape(inputs, height, -1)
        row_values = self.width * images * len(self.filters)
        strip = max(1, STRIP_VALUES // row_values)
        buffer = np.empty(strip * row_values, np.float32)
        for top in range(filled.start, filled.stop, strip):
            rows = min(strip, filled.stop - top)
            patches = buffer[: rows * row_values].reshape(self.size, self.size, inputs, rows, -1)
            loops.gather_patches(planes, top, images, patches)
            yield slice(top, top + rows), patches.reshape(len(self.filters), -1)

    def __call__(self, maps: Array) -> Array:
        outputs, filled = self.filters.shape[1], self._filled(maps)
        out = np.empty((self.height, self.width, maps.shape[2], outputs), np.float32)
        out[: filled.start] = out[filled.stop :] = 0
        for rows, patches in self._strips(maps, filled):
            np.matmul(patches.T, self.filters, out=out[rows].reshape(-1, outputs))
        return out

    def adjoint(self, maps: Array, grad: Array) -> tuple[None, Array]:
        """The bank's gradient alone: this is for a first stage, whose input is the image."""
        total = np.zeros_like(self.filters)
        for rows, patches in self._strips(maps, self._filled(maps)):
            total += patches @ grad[rows].reshape(-1, grad.shape[3])
        return None, total.reshape(self.bank_shape)


class NoConvolution:
    """Stands in for a filter bank where a stage takes a second pass over its maps."""

    group = sys.maxsize

    def load(self, bank: Array) -> None:
        pass

    def __call__(self, maps: Array) -> Array:
        return maps

    def adjoint(self, maps: Array, grad: Array) -> tuple[Array, Array]:
        return grad, np.zeros(0, np.float32)


def _waves(length: int, frequencies: int, positions: int) -> tuple[Array, Array]:
    angle = 2 * np.pi / length * np.outer(np.arange(frequencies), np.arange(positions))
    return np.cos(angle), np.sin(angle)


def _interleave(*planes: Array) -> Array:
    return np.stack(planes, axis=1).reshape(-1, planes[0].shape[1]).astype(np.float32)


def _turns(length: int, positions: int) -> tuple[Array, Array]:
    """The rows that give the real and imaginary part of a DFT, from both parts side by side."""
    cos, sin = _waves(length, length, positions)
    return np.hstack([cos, sin]), np.hstack([-sin, cos])


class SpectralConvolution:
    """One product of inputs by outputs at each frequency. Best with many small input maps.

    A valid convolution wraps around nowhere, so the transforms have the maps' own size. At such
    sizes a DFT is fastest as a matrix product: `down` the columns, `across` the rows, and after
    the product `back` and `up`. A complex product takes three real ones, after Gauss:
    (a + ib)(c + id) = (k1 - k3) + i(k1 + k2), with k1 = (a + b)c, k2 = a(d - c) and k3 = b(c + d).
    The sums on either side are folded into those matrices, so the adjoints are their transposes.
    """

    group = sys.maxsize

    def __init__(self, bank: Array, shape: Shape) -> None:
        height, width, _ = shape
        self.bank_shape, size, half = bank.shape, len(bank), height // 2 + 1
        cos, sin = _waves(height, half, height)
        self.down = _interleave(cos, -sin)
        self.bank_down = self.down[:, :size].copy()
        # Each frequency stands for its mirror image too, unless it is its own.
        count = np.where(2 * np.arange(half) % height == 0, 1, 2)[:, None] / (height * width)
        self.up = _interleave(count * cos, -count * sin)[:, : height - size + 1].T.copy()

        real, imaginary = _turns(width, width)
        self.across = _interleave(real + imaginary, real, imaginary)
        real, imaginary = _turns(width, width - size + 1)
        self.back = _interleave(real + imaginary, imaginary, -real).T.copy()
        real, imaginary = _turns(width, size)  # Correlation takes the conjugate: d = -imaginary.
        self.bank_across = _interleave(real, -imaginary - real, real - imaginary)

        self.spectra = np.empty((half, 3 * width, *bank.shape[2:]), np.float32)
        self.load(bank)

    def load(self, bank: Array) -> None:
        half, planes, size = *self.spectra.shape[:2], len(bank)
        columns = self.bank_down @ bank.reshape(size, -1).astype(np.float32, copy=False)
        out = self.spectra.reshape(half, planes, -1)
        np.matmul(self.bank_across, columns.reshape(half, 2 * size, -1), out=out)

    def _input_spectra(self, maps: Array) -> Iterator[Array]:
        height, width, images, inputs = maps.shape
        columns = (self.down @ maps.reshape(height, -1)).reshape(-1, 2 * width, images * inputs)
        return ((self.across @ column).reshape(-1, images, inputs) for column in columns)

    def __call__(self, maps: Array) -> Array:
        (half, planes, _, outputs), images = self.spectra.shape, maps.shape[2]
        mixed = np.empty((planes, images, outputs), np.float32)
        restored = np.empty((half, len(self.back), images * outputs), np.float32)
        for k, spectrum in enumerate(self._input_spectra(maps)):
            np.matmul(spectrum, self.spectra[k], out=mixed)
            np.matmul(self.back, mixed.reshape(planes, -1), out=restored[k])
        return (self.up @ restored.reshape(2 * half, -1)).reshape(len(self.up), -1, images, outputs)

    def adjoint(self, maps: Array, grad: Array) -> tuple[Array, Array]:
        """The gradients of the maps and of the bank."""
        (half, planes, inputs, outputs), images = self.spectra.shape, maps.shape[2]
        restored = (self.up.T @ grad.reshape(len(grad), -1)).reshape(half, len(self.back), -1)
        d_columns = np.empty((half, self.across.shape[1], images * inputs), np.float32)
        d_bank = np.empty((half, self.bank_across.shape[1], inputs * outputs), np.float32)
        d_filters = np.empty_like(self.spectra[0])
        for k, spectrum in enumerate(self._input_spectra(maps)):
            mixed = (self.back.T @ restored[k]).reshape(planes, images, outputs)
            d_spectrum = mixed @ self.spectra[k].transpose(0, 2, 1)
            np.matmul(self.across.T, d_spectrum.reshape(planes, -1), out=d_columns[k])
            np.matmul(spectrum.transpose(0, 2, 1), mixed, out=d_filters)
            np.matmul(self.bank_across.T, d_filters.reshape(planes, -1), out=d_bank[k])
        return (
            (self.down.T @ d_columns.reshape(2 * half, -1)).reshape(maps.shape),
            (self.bank_down.T @ d_bank.reshape(2 * half, -1)).reshape(self.bank_shape),
        )
