"""The matrix A of Definition 3.1: one column for each weight vector, learned without labels."""

import math
from dataclasses import fields

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from stretchnet.common import Array, Json
from stretchnet.data.store import ImageStore
from stretchnet.filters.rbm import RbmSettings, train_rbm


def sample_patches(
    store: ImageStore, indices: Array, size: int, count: int, rng: np.random.Generator
) -> Array:
    """Patches from random places, evenly over the images, flattened as a filter bank's rows are.

    Patches that are all zero, such as those in an image's padding, are passed over.
    """
    patches = []
    for (image,) in store.batches(indices, 1):
        windows = sliding_window_view(image, (size, size, image.shape[2]))[:, :, 0]
        filled = sliding_window_view(image.any(axis=2), size, axis=0).any(axis=2)
        filled = sliding_window_view(filled, size, axis=1).any(axis=2)
        places = np.argwhere(filled if filled.any() else ~filled)
        rows, columns = rng.choice(places, math.ceil(count / len(indices))).T
        patches.append(windows[rows, columns].reshape(len(rows), -1))
    return rng.permutation(np.concatenate(patches))[:count]


def learn_basis(
    store: ImageStore,
    indices: Array,
    patch_size: int | None,
    settings: Json,
    rng: np.random.Generator,
) -> tuple[Array, list[float]]:
    """A for patches, or for whole images if `patch_size` is None, and the training errors."""
    if settings["method"] == "identity":
        shape = store.shape if patch_size is None else (patch_size, patch_size, store.shape[2])
        return np.eye(math.prod(shape), dtype=np.float32), []
    if patch_size is None:
        data = store.rows(indices)
    else:
        data = sample_patches(store, indices, patch_size, settings["patches"], rng)
    if settings["visible"] == "gaussian":  # Those units have unit variance.
        data -= data.mean(axis=0, dtype=np.float64)
        data /= max(float(data.std()), 1e-6)
    rbm, errors = train_rbm(
        data,
        RbmSettings(**{field.name: settings[field.name] for field in fields(RbmSettings)}),
        rng,
    )
    return rbm.weights, errors
