"""The matrix A of Definition 3.1: one column for each weight vector, learned without labels."""

import math

import numpy as np

from stretchnet.common import Array, Json, settings_of
from stretchnet.data.store import ImageStore
from stretchnet.filters.patches import sample_patches
from stretchnet.filters.psd import PsdSettings, train_psd
from stretchnet.filters.rbm import RbmSettings, train_rbm


def learn_basis(
    store: ImageStore,
    indices: Array,
    patch_size: int | None,
    settings: Json,
    rng: np.random.Generator,
) -> Array:
    """A for patches, or for whole images if `patch_size` is None."""
    if settings["method"] == "identity":
        shape = store.shape if patch_size is None else (patch_size, patch_size, store.shape[2])
        return np.eye(math.prod(shape), dtype=np.float32)
    if patch_size is None:
        data = store.rows(indices)
    else:
        data = sample_patches(store, indices, patch_size, settings["patches"], rng)
    if settings["method"] == "psd":
        mask = np.ones((data.shape[1], settings["units"]), bool)
        psd = settings_of(PsdSettings, settings)
        filters, gain = train_psd(lambda count: rng.choice(data, count), mask, psd, rng)
        return filters * gain  # The encoder's slope at zero.
    if settings["visible"] == "gaussian":  # Those units have unit variance.
        data -= data.mean(axis=0, dtype=np.float64)
        data /= max(float(data.std()), 1e-6)
    return train_rbm(data, settings_of(RbmSettings, settings), rng)[0].weights
