"""The matrix A of Definition 3.1: one column for each weight vector, learned without labels."""

import math
from dataclasses import replace

import numpy as np

from stretchnet.common import Array, Json, settings_of
from stretchnet.data.store import ImageStore
from stretchnet.filters.patches import sample_patches
from stretchnet.filters.psd import PsdSettings, train_psd
from stretchnet.filters.rbm import Rbm, RbmSettings, train_rbm
from stretchnet.filters.stretch import Basis


def learn_basis(
    store: ImageStore,
    indices: Array,
    patch_size: int | None,
    settings: Json,
    rng: np.random.Generator,
) -> Basis:
    """A for patches, or for whole images if `patch_size` is None."""
    if settings["method"] == "identity":
        shape = store.shape if patch_size is None else (patch_size, patch_size, store.shape[2])
        return Basis(np.eye(math.prod(shape), dtype=np.float32))
    if patch_size is None:
        data = store.rows(indices)
    else:
        data = sample_patches(store, indices, patch_size, settings["patches"], rng)
    if settings["method"] == "psd":
        mask = np.ones((data.shape[1], settings["units"]), bool)
        psd = settings_of(PsdSettings, settings)
        filters, gain = train_psd(lambda count: rng.choice(data, count), mask, psd, rng)
        return Basis(filters * gain)  # The encoder's slope at zero.
    rbm, centre, scale = _train_on_inputs(data, settings, rng)
    offset = rbm.hidden_bias / scale - centre @ rbm.weights
    return Basis(rbm.weights, offset if settings.get("biases") else None)


def _train_on_inputs(
    data: Array, settings: Json, rng: np.random.Generator
) -> tuple[Rbm, Array, float]:
    """An RBM of (data - centre) scale, which overwrites `data`, with that centre and scale."""
    centre, scale = np.zeros(data.shape[1]), settings.get("input_scale", 1)
    if settings["visible"] == "gaussian":  # Those units have unit variance.
        centre = data.mean(axis=0, dtype=np.float64)
        data -= centre
        scale /= max(float(data.std()), 1e-6)
    data *= scale
    rbm, _ = train_rbm(data, settings_of(RbmSettings, settings), rng)
    return rbm, centre.astype(np.float32), scale


def learn_belief_network(data: Array, settings: Json, rng: np.random.Generator) -> list[Array]:
    """A stack of sigmoid RBMs, each trained on the probabilities of the one before.

    Returns each layer's weights, with its biases as a last row.
    """
    rbm, centre, scale = _train_on_inputs(data, settings, rng)
    found = [np.vstack([scale * rbm.weights, rbm.hidden_bias - scale * centre @ rbm.weights])]
    for units in settings.get("later_units", []):
        data = rbm.activate(rbm.drive(data))
        own = replace(settings_of(RbmSettings, settings), units=units, visible="binary")
        rbm, _ = train_rbm(data, own, rng)
        found.append(np.vstack([rbm.weights, rbm.hidden_bias]))
    return found
