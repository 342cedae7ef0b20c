"""One stage of our recipe, as a compiled loop.

It takes a band of a few rows of patches at a time, and matches it with a panel of a few atoms at a
time, so that the matches are pooled while they are still in the L1 cache.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from stretchnet.backends.cpu.byte_products import SHIFT, WIDTH, byte_panels, in_words
from stretchnet.backends.cpu.patch_products import HALF_WIDTH, filled_spans, offsets, product
from stretchnet.backends.cpu.simd import (
    LANES,
    VNNI,
    blank,
    compiled,
    empty,
    full,
    if_above,
    inlined,
    load,
    load_like,
    padded,
    store,
    total,
    use_whole_registers,
    zeros,
)
from stretchnet.common import Array
from stretchnet.network.coding import LEVELS, CodingStage, Dictionary, windows

BAND = 72  # A band ends with the row that brings it to this many patches.


class _Atoms(NamedTuple):
    """A dictionary's atoms, and room for the band of patches that they are matched with."""

    panels: Array  # (panels, words, atoms in a panel)
    levels: Array  # (patches, rank): the band, in bytes or in floats.
    words: Array  # The same memory, flat, as `product` reads it.
    rows: Array  # Where each patch starts in `words`.
    columns: Array  # Where each of its words lies.
    rounded: bool
    shift: int  # What was added to each value of the atoms.


class _Band(NamedTuple):
    """Room for some rows of patches, with the blank ones left out."""

    places: Array  # Where each patch starts in the image.
    white: Array
    contrast: Array
    thresholds: Array  # Each patch's, in the units of its `matches`.
    matches: Array


class _Windows(NamedTuple):
    """The cells' weights, and where they are not zero. Those places are a first one and an end."""

    down: Array
    across: Array
    reach: Array  # The patches that each cell across weighs.
    reached: Array  # The cells down that weigh each row of patches.


def _nonzero_spans(weights: Array) -> Array:
    return np.array([np.flatnonzero(row)[[0, -1]] + [0, 1] for row in weights])


@lru_cache(1024)
def _windows(down: tuple[int, int], across: tuple[int, int]) -> _Windows:
    """Each argument is a side's patches and its cells."""
    rows = windows(*down)
    columns = windows(*across)
    return _Windows(rows, columns, _nonzero_spans(columns), _nonzero_spans(rows.T))


def _atoms(atoms: Array, white: Array, rounded: bool) -> _Atoms:
    in_bytes = rounded and VNNI
    if rounded:
        atoms = np.rint(LEVELS * atoms)
    if in_bytes:
        panels = byte_panels(in_words(atoms.T.astype(np.int8)))
        levels = np.zeros(white.shape, np.int8)
        words = levels.view(np.int32)
    else:
        width = WIDTH if atoms.shape[1] > HALF_WIDTH else HALF_WIDTH
        panels = padded(padded(atoms, width).reshape(len(atoms), -1, width).swapaxes(0, 1))
        levels = words = white
    rows = np.arange(0, words.size, words[0].size, dtype=np.uintp)
    columns = np.arange(panels.shape[1], dtype=np.uintp)
    return _Atoms(panels, levels, words.reshape(-1), rows, columns, rounded, SHIFT * in_bytes)


@inlined
def _normalise(white: Array, floor: np.float32, contrast: Array) -> None:
    for x in range(len(white)):
        squares = full(0)
        for c in range(0, white.shape[1], LANES):
            squares += load(white, (x, c)) * load(white, (x, c))
        contrast[x] = np.sqrt(total(squares) + floor * floor)
        inverse = np.float32(1) / contrast[x]
        for c in range(0, white.shape[1], LANES):
            store(white, (x, c), load(white, (x, c)) * inverse)


@inlined
def _round(band: _Band, count: int, threshold: np.float32, atoms: _Atoms) -> None:
    """Fill the levels, and put the thresholds and contrasts in the units of their products."""
    use_whole_registers()
    for x in range(count):
        level_sum = np.float32(0)
        for c in range(band.white.shape[1]):
            level = np.rint(np.float32(LEVELS) * band.white[x, c])
            atoms.levels[x, c] = np.int32(level)
            level_sum += level
        band.thresholds[x] = threshold * LEVELS**2 + atoms.shift * level_sum
        band.contrast[x] *= np.float32(1 / LEVELS**4)


@inlined
def _pool_row(
    band: _Band, first: int, y: int, span: Array, cells: _Windows, pooled: Array, atom: int
) -> None:
    """Add the energies of row y, which starts at the band's patch `first`, from that atom on."""
    down, across, reach, reached = cells
    for cell in range(len(across)):
        start = max(reach[cell, 0], span[0])
        end = min(reach[cell, 1], span[1])
        for c in range(0, band.matches.shape[1], HALF_WIDTH):
            energy = blank(HALF_WIDTH)
            patch = np.uintp(first + start - span[0])
            for x in range(np.uintp(start), np.uintp(end)):
                excess = load_like(band.matches, (patch, c), energy) - band.thresholds[patch]
                excess = if_above(excess, 0, excess, 0)
                energy += excess * excess * (across[cell, x] * band.contrast[patch])
                patch += np.uintp(1)
            for row in range(reached[y, 0], reached[y, 1]):
                place = row, cell, atom + c
                store(pooled, place, load_like(pooled, place, energy) + down[row, y] * energy)


@compiled
def _add_energies(
    values: Array,
    row_length: int,
    spans: Array,
    pixels: Array,
    taps: Array,
    whitening: Array,
    floor: np.float32,
    threshold: np.float32,
    atoms: _Atoms,
    cells: _Windows,
    band: _Band,
    pooled: Array,
) -> None:
    """Add one flat image's mean energies to (cells, cells, maps). Blank patches have none."""
    bottom = 0
    while bottom < len(spans):
        top = bottom
        count = 0
        while bottom < len(spans) and count < BAND:
            for x in range(spans[bottom, 0], spans[bottom, 1]):
                band.places[count] = np.uintp(bottom * row_length) + pixels[x]
                band.thresholds[count] = threshold
                count += 1
            bottom += 1
        product(values, band.places[:count], taps, whitening, band.white)
        _normalise(band.white[:count], floor, band.contrast)
        if atoms.rounded:
            _round(band, count, threshold, atoms)
        for p in range(len(atoms.panels)):
            product(atoms.words, atoms.rows[:count], atoms.columns, atoms.panels[p], band.matches)
            first = 0
            for y in range(top, bottom):
                _pool_row(band, first, y, spans[y], cells, pooled, p * band.matches.shape[1])
                first += spans[y, 1] - spans[y, 0]


def encode(maps: Array, stage: CodingStage, dictionary: Dictionary, rounded: bool = False) -> Array:
    """Turn (images, height, width, inputs) into (images, cells, cells, maps)."""
    margin = stage.padding
    height, width = (side + 2 * margin for side in maps.shape[1:3])
    image = np.zeros((height, width, 1, maps.shape[3]), np.float32)
    inner = image[margin : height - margin, margin : width - margin, 0]
    cells = _windows(*((stage.patches(side), stage.pooled(side)) for side in maps.shape[1:3]))
    down, across, *_ = cells

    whitening = padded(dictionary.whitening)
    longest = BAND + width
    white = empty((longest, whitening.shape[1]))
    atoms = _atoms(dictionary.atoms, white, rounded)
    panels, _, panel = atoms.panels.shape
    contrast, thresholds = np.empty((2, longest), np.float32)
    band = _Band(np.empty(longest, np.uintp), white, contrast, thresholds, empty((longest, panel)))
    pooled = zeros((len(down), len(across), panels * panel))
    places = offsets(image.shape, stage.size, stage.size)
    settings = whitening, np.float32(stage.floor), np.float32(stage.threshold), atoms, cells

    encoded = np.empty((len(maps), len(down), len(across), stage.maps), np.float32)
    for given, out in zip(maps, encoded, strict=True):
        inner[:] = given
        spans = filled_spans(image, stage.size)
        _add_energies(image.reshape(-1), image[0].size, spans, *places, *settings, band, pooled)
        np.sqrt(pooled[..., : stage.maps], out=out)
        pooled.fill(0)
    return encoded
