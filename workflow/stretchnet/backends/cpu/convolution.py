"""Applies a filter bank to patches, and says what every way to apply one has in common.

Maps have shape (height, width, images, maps). Banks, and so outputs, are `simd.padded`. `group` is
the most images that one call should take.
"""

import sys
from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from stretchnet.backends.cpu import patch_products, winograd
from stretchnet.backends.cpu.simd import padded
from stretchnet.common import Array
from stretchnet.network.stages import Shape

GROUP_VALUES = 300_000  # Output values in one call, so that they stay in the L3 cache.
# Is given rows of the output, which it may change, and the number of the first of them.
Finish: TypeAlias = Callable[[Array, int], None]


def as_they_are(rows: Array, top: int) -> None:
    """Leave the rows unchanged. This is the default `Finish`."""


class DirectConvolution:
    """It multiplies patches by filters, which is best with few input maps."""

    def __init__(self, bank: Array, shape: Shape) -> None:
        self.bank_shape = bank.shape
        height, width = (length - len(bank) + 1 for length in shape[:2])
        self.group = max(1, GROUP_VALUES // (height * width * bank.shape[3]))
        self.load(bank)

    def load(self, bank: Array) -> None:
        """Use this (size, size, inputs, maps) bank from now on."""
        self.filters = winograd.filter_terms(bank)

    def __call__(self, maps: Array, finish: Finish = as_they_are) -> Array:
        size = self.bank_shape[0]
        return winograd.correlate(np.ascontiguousarray(maps), size, self.filters, finish)

    def adjoint(self, maps: Array, grad: Array) -> tuple[None, Array]:
        """Return the bank's gradient alone, since a first stage's input is the image."""
        d_bank = patch_products.filters_gradient(np.ascontiguousarray(maps), grad)
        return None, d_bank.reshape(self.bank_shape)


class NoConvolution:
    """Stands in for a filter bank where a stage takes a second pass over its maps."""

    group = sys.maxsize

    def load(self, bank: Array) -> None:
        """Ignore the bank."""

    def __call__(self, maps: Array, finish: Finish = as_they_are) -> Array:
        out = padded(maps)
        finish(out, 0)
        return out

    def adjoint(self, maps: Array, grad: Array) -> tuple[Array, Array]:
        """Return the gradient without its padding, and an empty one for the bank."""
        return grad[..., : maps.shape[3]], np.zeros(0, np.float32)
