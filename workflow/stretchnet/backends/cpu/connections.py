"""Applies a filter bank that is being trained, one connection at a time, in the Fourier domain.

New weights must be transformed for each minibatch, and their gradient back, which costs more than
the products do. A connection table leaves out most filters, and so most of that work. Arrays come
and go as in `convolution.py`; in between, a vector holds one value of each image.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from stretchnet.backends.cpu.convolution import Finish, as_they_are
from stretchnet.backends.cpu.fourier import (
    BLOCK_MAPS,
    column_transforms,
    interleave,
    transform,
    turns,
)
from stretchnet.backends.cpu.simd import LANES, compiled, empty, full, load, store, total, zeros
from stretchnet.common import Array
from stretchnet.network.stages import Shape


class _Block(NamedTuple):
    """Some output maps, and their connections in the order of those maps."""

    maps: slice
    inputs: Array  # The input map of each connection.
    ends: Array  # Where each output map's connections end, after a 0.
    places: Array  # Where each connection lies among all the bank's inputs by outputs.
    columns: Array  # The connections' filters, transformed down the columns.


@compiled
def _mix(spectrum: Array, filters: Array, inputs: Array, ends: Array, out: Array) -> None:
    """The first two axes of `spectrum`, `filters` and `out` are the frequency and the part."""
    for f in range(len(out)):
        for o in range(out.shape[2]):
            ac = bd = ad = bc = full(0)
            for j in range(ends[o], ends[o + 1]):
                a = load(spectrum, (f, 0, inputs[j], 0))
                b = load(spectrum, (f, 1, inputs[j], 0))
                c = filters[f, 0, j]
                d = filters[f, 1, j]
                ac = ac + a * c
                bd = bd + b * d
                ad = ad + a * d
                bc = bc + b * c
            store(out, (f, 0, o, 0), ac - bd)
            store(out, (f, 1, o, 0), ad + bc)


@compiled
def _unmix(
    spectrum: Array, filters: Array, inputs: Array, ends: Array, grad: Array, d_spectrum: Array
) -> None:
    """The adjoint. It adds to `d_spectrum`, and overwrites `filters` with their gradient."""
    for f in range(len(grad)):
        for o in range(grad.shape[2]):
            p = load(grad, (f, 0, o, 0))
            q = load(grad, (f, 1, o, 0))
            for j in range(ends[o], ends[o + 1]):
                real = (f, 0, inputs[j], 0)
                imaginary = (f, 1, inputs[j], 0)
                a = load(spectrum, real)
                b = load(spectrum, imaginary)
                c = filters[f, 0, j]
                d = filters[f, 1, j]
                store(d_spectrum, real, load(d_spectrum, real) + p * c + q * d)
                store(d_spectrum, imaginary, load(d_spectrum, imaginary) + q * c - p * d)
                filters[f, 0, j] = total(p * a + q * b)
                filters[f, 1, j] = total(q * a - p * b)


def _images_last(maps: Array) -> Array:
    height, width, images, depth = maps.shape
    out = (empty if images == LANES else zeros)((height, width, depth, LANES))
    out[..., :images] = maps.swapaxes(2, 3)
    return out


class ConnectionConvolution:
    """It applies a bank by connections. A filter of zeros is none, and gets no gradient."""

    group = LANES

    def __init__(self, bank: Array, shape: Shape) -> None:
        height, self.width, _ = shape
        size = len(bank)
        self.bank_shape = bank.shape
        self.half = height // 2 + 1
        self.down, self.bank_down, self.up = column_transforms(height, self.width, size)
        self.across = interleave(*turns(self.width, self.width))
        self.back = interleave(*turns(self.width, self.width - size + 1)).T.copy()
        real, imaginary = turns(self.width, size)
        self.bank_across = interleave(real, -imaginary)  # Correlation takes the conjugate.
        forwards = self.back, self.bank_across, self.across
        self.d_back, self.d_bank_across, self.d_across = (each.T.copy() for each in forwards)
        self.block = math.gcd(bank.shape[3], BLOCK_MAPS)
        self.load(bank)

    def load(self, bank: Array) -> None:
        """Use this (size, size, inputs, maps) bank from now on."""
        table = np.transpose(bank.any(axis=(0, 1)))
        taps = bank.reshape(len(bank) ** 2, -1)
        self.blocks = []
        for first in range(0, len(table), self.block):
            maps = slice(first, first + self.block)
            outputs, inputs = table[maps].nonzero()
            ends = np.searchsorted(outputs, np.arange(self.block + 1)).astype(np.uintp)
            places = inputs * len(table) + first + outputs
            if len(places):
                columns = transform(self.bank_down, taps.take(places, 1)).reshape(self.half, -1)
                self.blocks.append(_Block(maps, inputs.astype(np.uintp), ends, places, columns))

    def _spectra(self, maps: Array) -> Iterator[Array]:
        """Yield the (width, 2, inputs, LANES) spectrum at each frequency down the columns."""
        for column in transform(self.down, _images_last(maps)).reshape(self.half, -1):
            yield transform(self.across, column).reshape(self.width, 2, -1, LANES)

    def _filters(self, block: _Block, k: int) -> Array:
        return transform(self.bank_across, block.columns[k]).reshape(self.width, 2, -1)

    def __call__(self, maps: Array, finish: Finish = as_they_are) -> Array:
        images = maps.shape[2]
        tall = len(self.up)
        wide = len(self.back) // 2
        mixed = empty((self.width, 2, self.block, LANES))
        out = zeros((tall, wide, images, self.bank_shape[3]))
        restored = empty((len(self.blocks), self.half, 2 * wide, self.block * LANES))
        for k, spectrum in enumerate(self._spectra(maps)):
            for b, block in enumerate(self.blocks):
                _mix(spectrum, self._filters(block, k), block.inputs, block.ends, mixed)
                transform(self.back, mixed, restored[b, k])
        for block, columns in zip(self.blocks, restored, strict=True):
            pixels = transform(self.up, columns).reshape(tall, wide, -1, LANES)
            out[..., block.maps] = pixels[..., :images].swapaxes(2, 3)
        finish(out, 0)
        return out

    def adjoint(self, maps: Array, grad: Array) -> tuple[Array, Array]:
        """Return the gradients of the maps and of the bank, given that of the output."""
        height, width, images, inputs = maps.shape
        d_bank = zeros(self.bank_shape)
        restored = [
            transform(self.up.T, _images_last(grad[..., block.maps])).reshape(self.half, -1)
            for block in self.blocks
        ]
        d_blocks = [empty(block.columns.shape) for block in self.blocks]
        mixed = empty((width, 2, self.block, LANES))
        d_columns = empty((self.half, 2 * width, inputs * LANES))
        for k, spectrum in enumerate(self._spectra(maps)):
            d_spectrum = zeros(spectrum.shape)
            for b, block in enumerate(self.blocks):
                transform(self.d_back, restored[b][k], mixed)
                filters = self._filters(block, k)
                _unmix(spectrum, filters, block.inputs, block.ends, mixed, d_spectrum)
                transform(self.d_bank_across, filters, d_blocks[b][k])
            transform(self.d_across, d_spectrum, d_columns[k])
        taps = d_bank.reshape(len(d_bank) ** 2, -1)
        for block, d_block in zip(self.blocks, d_blocks, strict=True):
            taps[:, block.places] = transform(self.bank_down.T, d_block).reshape(len(taps), -1)
        d_maps = transform(self.down.T, d_columns).reshape(height, width, inputs, LANES)
        return d_maps[..., :images].swapaxes(2, 3), d_bank
