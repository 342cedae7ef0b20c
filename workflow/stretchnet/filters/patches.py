"""Random patches, flattened as a filter bank's rows are.

Blank patches, such as those in an image's padding, are passed over.
"""

import math

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from stretchnet.common import Array
from stretchnet.datasets.store import ImageStore

# Normalisation leaves a flat area at zero or at 1e-16, as the processor happens to round. Were the
# two told apart, processors would draw different patches, and so learn different filters.
BLANK = 1e-9


class PatchSource:
    """Samples maps of shape (images, height, width, maps) that are held in memory."""

    def __init__(self, maps: Array, size: int, rng: np.random.Generator) -> None:
        self.windows = sliding_window_view(maps, (size, size, maps.shape[3]), (1, 2, 3))[:, :, :, 0]
        filled = (maps.max(axis=3) > BLANK) | (maps.min(axis=3) < -BLANK)
        filled = sliding_window_view(filled, size, axis=1).any(axis=3)
        filled = sliding_window_view(filled, size, axis=2).any(axis=3)
        self.places = np.flatnonzero(filled if filled.any() else ~filled)
        self.rng = rng

    def __call__(self, count: int) -> Array:
        """Draw random patches, as (count, values in a patch)."""
        places = np.unravel_index(self.rng.choice(self.places, count), self.windows.shape[:3])
        return self.windows[places].reshape(count, -1)


def sample_patches(
    store: ImageStore, indices: Array, size: int, count: int, rng: np.random.Generator
) -> Array:
    """Draw (count, values in a patch) random patches, spread evenly over the images."""
    each = math.ceil(count / len(indices))
    patches = [PatchSource(image, size, rng)(each) for image in store.batches(indices, 1)]
    return rng.permutation(np.concatenate(patches))[:count]
