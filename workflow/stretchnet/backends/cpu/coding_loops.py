"""One stage of our recipe, as a compiled loop. It keeps one row of patches at a time, in cache."""

import numpy as np

from stretchnet.backends.cpu.patch_products import filled_spans, offsets, product
from stretchnet.backends.cpu.simd import (
    LANES,
    compiled,
    empty,
    full,
    if_above,
    inlined,
    load,
    padded,
    store,
    total,
    zeros,
)
from stretchnet.common import Array
from stretchnet.network.coding import CodingStage, Dictionary, windows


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
def _find_reach(across: Array, reach: Array) -> None:
    """Fill `reach` with the first patch that each cell weighs, and the end of those."""
    for cell in range(len(across)):
        first = 0
        end = across.shape[1]
        while first < end and across[cell, first] == 0:
            first += 1
        while first < end and across[cell, end - 1] == 0:
            end -= 1
        reach[cell, 0] = first
        reach[cell, 1] = end


@inlined
def _pool_row(
    matches: Array,
    contrast: Array,
    threshold: np.float32,
    across: Array,
    reach: Array,
    start: int,
    end: int,
    out: Array,
) -> None:
    for cell in range(len(across)):
        first = max(reach[cell, 0], start)
        last = min(reach[cell, 1], end)
        for c in range(0, matches.shape[1], LANES):
            energy = full(0)
            for x in range(np.uintp(first), np.uintp(last)):
                excess = load(matches, (x, c)) - threshold
                energy += if_above(excess, 0, excess * excess, 0) * (across[cell, x] * contrast[x])
            store(out, (cell, c), energy)


@compiled
def _add_rows(
    values: Array,
    row_length: int,
    spans: Array,
    places: tuple[Array, Array, Array, Array],
    whitening: Array,
    atoms: Array,
    floor: np.float32,
    threshold: np.float32,
    down: Array,
    across: Array,
    room: tuple[Array, ...],
    pooled: Array,
) -> None:
    pixels, taps, rows, columns = places
    white, whitened, matches, contrast, line, reach = room
    _find_reach(across, reach)
    for y in range(len(spans)):
        start = spans[y, 0]
        end = spans[y, 1]
        if start >= end:
            continue
        product(values[y * row_length :], pixels[start:end], taps, whitening, white[start:end])
        _normalise(white[start:end], floor, contrast[start:end])
        product(whitened, rows[start:end], columns, atoms, matches[start:end])
        _pool_row(matches, contrast, threshold, across, reach, start, end, line)
        for row in range(len(down)):
            if down[row, y] == 0:
                continue
            for x in range(len(across)):
                for c in range(0, line.shape[1], LANES):
                    place = row, x, c
                    store(pooled, place, load(pooled, place) + down[row, y] * load(line, (x, c)))


def pooled_energy(
    image: Array,
    whitening: Array,
    atoms: Array,
    floor: np.float32,
    threshold: np.float32,
    down: Array,
    across: Array,
) -> Array:
    """Return the (cells, cells, maps) mean energies of one (height, width, 1, inputs) image.

    Blank patches have no energy, and are skipped.
    """
    cells, width = across.shape
    rank = whitening.shape[1]
    maps = atoms.shape[1]
    size = image.shape[1] - width + 1
    rows, columns = offsets((1, width, 1, rank), 1, 1)
    places = *offsets(image.shape, size, size), rows, columns[: len(atoms)]
    white = empty((width, rank))
    contrast = np.empty(width, np.float32)
    reach = np.empty((cells, 2), np.intp)
    room = white, white.reshape(-1), empty((width, maps)), contrast, empty((cells, maps)), reach
    spans = filled_spans(image, size)
    pooled = zeros((len(down), cells, maps))
    settings = whitening, atoms, floor, threshold, down, across
    _add_rows(image.reshape(-1), image[0].size, spans, places, *settings, room, pooled)
    return pooled


def encode(maps: Array, stage: CodingStage, dictionary: Dictionary) -> Array:
    """Turn (images, height, width, inputs) into (images, cells, cells, maps)."""
    whitening = padded(dictionary.whitening)
    atoms = padded(dictionary.atoms)
    down, across = (windows(n - stage.size + 1, stage.pooled(n)) for n in maps.shape[1:3])
    floor = np.float32(stage.floor)
    threshold = np.float32(stage.threshold)
    encoded = np.empty((len(maps), len(down), len(across), stage.maps), np.float32)
    for image, out in zip(maps, encoded, strict=True):
        single = np.array(image[:, :, None], np.float32, order="C")
        energy = pooled_energy(single, whitening, atoms, floor, threshold, down, across)
        np.sqrt(energy[..., : stage.maps], out=out)
    return encoded
