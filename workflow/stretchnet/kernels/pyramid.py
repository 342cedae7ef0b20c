"""The spatial pyramid match kernel, on each place's vector of map values."""

from itertools import pairwise

import numpy as np
from numba import njit
from sklearn.cluster import KMeans

from stretchnet.backends.base import Forward
from stretchnet.backends.cpu.compiling import cached
from stretchnet.backends.current import to_host
from stretchnet.common import Array, StretchnetError
from stretchnet.datasets.store import ImageStore
from stretchnet.progress import progress

# Cells along a side, and the level's weight in quarters.
LEVELS = ((1, 1), (2, 1), (4, 2))
VOCABULARY_IMAGES = 480
VECTORS_PER_WORD = 250


def learn_words(
    store: ImageStore, indices: Array, network: Forward, words: int, rng: np.random.Generator
) -> KMeans:
    """Cluster the vectors at the places of some images' maps into that many `words`."""
    batches = store.batches(rng.permutation(indices)[:VOCABULARY_IMAGES])
    maps = (to_host(network(images)) for images in batches)
    vectors = np.concatenate([part.reshape(-1, network.output_shape[2]) for part in maps])
    vectors = np.unique(rng.permutation(vectors)[: VECTORS_PER_WORD * words], axis=0)
    if len(vectors) < words:
        raise StretchnetError(
            f"`pyramid_words` is {words}, but the maps hold {len(vectors)} distinct vectors."
        )
    return KMeans(words, n_init=1, max_iter=50, random_state=int(rng.integers(2**31))).fit(vectors)


def histograms(assigned: Array, words: int) -> Array:
    """Turn (images, height, width) word numbers into weighted counts, (images, cells x words)."""
    counts = []
    for cells, weight in LEVELS:
        rows, columns = (
            np.linspace(0, n, cells + 1).round().astype(int) for n in assigned.shape[1:]
        )
        for top, bottom in pairwise(rows):
            for left, right in pairwise(columns):
                cell = assigned[:, top:bottom, left:right].reshape(len(assigned), -1)
                counts.append([weight * np.bincount(row, minlength=words) for row in cell])
    return np.hstack(counts).astype(np.float32)


def pyramids(
    store: ImageStore, indices: Array, network: Forward, words: KMeans, batch: int
) -> Array:
    """Return the `histograms` of the images `indices`, as (images, cells x words)."""
    all_cells = sum(cells**2 for cells, _ in LEVELS)
    counts = [np.zeros((0, all_cells * words.n_clusters), np.float32)]
    for images in progress(
        "batches", store.batches(indices, batch), total=-(-len(indices) // batch)
    ):
        maps = to_host(network(images))
        assigned = words.predict(maps.reshape(-1, maps.shape[3])).reshape(maps.shape[:3])
        counts.append(histograms(assigned, words.n_clusters))
    return np.concatenate(counts)


@cached
@njit
def intersections(rows: Array, columns: Array) -> Array:
    """Return the sum of the smaller counts for each pair of histograms, as (rows, columns)."""
    out = np.zeros((len(rows), len(columns)), np.float32)
    by_bin = np.ascontiguousarray(columns.T)
    for start in range(0, len(rows), 32):  # These rows of `out` stay in cache.
        for place in range(len(by_bin)):
            for i in range(start, min(start + 32, len(rows))):
                count = rows[i, place]
                if count > 0:  # Most are zero.
                    for j in range(len(columns)):
                        out[i, j] += min(count, by_bin[place, j])
    return out
