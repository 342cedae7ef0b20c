"""The compiled loop behind `coding.encode`. It keeps one row of patches at a time, in cache."""

import numpy as np

from stretchnet.common import Array
from stretchnet.network.patch_products import filled_spans, offsets, product
from stretchnet.network.simd import LANES, compiled, full, if_above, inlined, load, store, total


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
def _pool_row(
    matches: Array, contrast: Array, threshold: np.float32, across: Array, spans: Array, out: Array
) -> None:
    for cell in range(len(across)):
        for c in range(0, matches.shape[1], LANES):
            energy = full(0)
            for x in range(spans[cell, 0], spans[cell, 1]):
                excess = load(matches, (x, c)) - threshold
                energy += if_above(excess, 0, excess * excess, 0) * (across[cell, x] * contrast[x])
            store(out, (cell, c), energy)


@compiled
def pooled_energy(
    image: Array,
    whitening: Array,
    atoms: Array,
    floor: np.float32,
    threshold: np.float32,
    down: Array,
    across: Array,
) -> Array:
    """`image` is (height, width, 1, inputs). Blank patches have no energy, and are skipped."""
    width, rank, maps = across.shape[1], whitening.shape[1], atoms.shape[1]
    size = image.shape[1] - width + 1
    pixels, taps = offsets(image, size, size)
    rows = (np.arange(width) * rank).astype(np.uintp)
    columns = np.arange(len(atoms), dtype=np.uintp)
    white, matches = np.zeros((width, rank), np.float32), np.zeros((width, maps), np.float32)
    contrast, line = np.zeros(width, np.float32), np.zeros((len(across), maps), np.float32)
    found = np.zeros((len(down), len(across), maps), np.float32)
    reach = np.zeros((len(across), 2), np.intp)
    for cell in range(len(across)):
        covered = np.flatnonzero(across[cell])
        reach[cell, 0], reach[cell, 1] = covered[0], covered[-1] + 1
    for y, (start, end) in enumerate(filled_spans(image, size)):
        if start >= end:
            continue
        product(image[y:].reshape(-1), pixels[start:end], taps, whitening, white[start:end])
        _normalise(white[start:end], floor, contrast[start:end])
        product(white.reshape(-1), rows[start:end], columns, atoms, matches[start:end])
        _pool_row(matches, contrast, threshold, across, reach.clip(start, end), line)
        for row in np.flatnonzero(down[:, y]):
            for x in range(len(across)):
                for c in range(0, maps, LANES):
                    place = row, x, c
                    store(found, place, load(found, place) + down[row, y] * load(line, (x, c)))
    return found
