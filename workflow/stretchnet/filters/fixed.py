"""The weights of a network that is not stretched: the 2009 paper's R, U, G and T, or an RBM's."""

import math
from itertools import product

import numpy as np

from stretchnet.common import Array, Json, StretchnetError, settings_of
from stretchnet.data.store import ImageStore
from stretchnet.filters.learn import learn_basis
from stretchnet.filters.patches import PatchSource
from stretchnet.filters.psd import PsdSettings, train_psd
from stretchnet.filters.stretch import Basis, connection_table, draw_weights
from stretchnet.network.fast import FastNetwork
from stretchnet.network.stages import Filters, Network, Stage, Weights, shapes
from stretchnet.seeds import stream

HELD_VALUES = 50_000_000  # A stage learns from as many images' maps as this allows.
GABOR_ORIENTATIONS = 8


def gabor_bank(size: int, count: int) -> Array:
    """(size, size, count) zero-mean filters: 8 orientations, 2 phases and count / 16 wavelengths.

    Wavelengths run geometrically from 3 pixels to `size`. The envelope's sigma is 0.4 of one.
    """
    if count % (2 * GABOR_ORIENTATIONS) or size < 3:
        raise StretchnetError(
            "Gabor filters need a `size` of 3 or more, and a multiple of 16 `maps`."
        )
    y, x = np.indices((size, size)) - (size - 1) / 2
    wavelengths = np.geomspace(3, size, count // (2 * GABOR_ORIENTATIONS))
    angles = np.arange(GABOR_ORIENTATIONS) * np.pi / GABOR_ORIENTATIONS
    filters = []
    for wavelength, angle, wave in product(wavelengths, angles, (np.cos, np.sin)):
        envelope = np.exp(-(x**2 + y**2) / (2 * (0.4 * wavelength) ** 2))
        carrier = wave(2 * np.pi / wavelength * (x * np.cos(angle) + y * np.sin(angle)))
        filters.append(envelope * (carrier - np.average(carrier, weights=envelope)))
    return np.stack(filters, axis=2)


def stage_inputs(
    store: ImageStore, indices: Array, earlier: Network, weights: Weights, rng: np.random.Generator
) -> Array:
    """What the `earlier` stages make of a random subset of the images."""
    network = FastNetwork(earlier, weights, store.shape)
    chosen = rng.permutation(indices)[: max(HELD_VALUES // math.prod(network.output_shape), 1)]
    return np.concatenate([network(images) for images in store.batches(chosen)])


def _mask(stage: Stage, inputs: int, rng: np.random.Generator) -> Array:
    table = connection_table(inputs, stage.maps, stage.fan_in or inputs, rng)
    return np.tile(table, (stage.size**2, 1))


def fixed_weights(
    store: ImageStore, indices: Array, network: Network, settings: Json, seed: int, draw: int
) -> Weights:
    """Each stage's filters in turn. The 2009 paper's methods share a draw's connection tables."""
    method, weights = settings["method"], list[Filters]()
    if method in ("rbm", "identity"):  # With the later stages of stretching's first iteration.
        size, units = network[0].size, network[0].maps
        if method == "identity":
            basis = Basis(np.eye(size**2 * store.shape[2], units, dtype=np.float32))
        else:
            rng = stream("filters", seed, draw)
            basis = learn_basis(store, indices, size, settings | {"units": units}, rng)
        later = settings.get("later_weights", "normal")
        return draw_weights(basis, network, (seed, draw, 1), later, stretched=False)
    for depth, (stage, shape) in enumerate(
        zip(network, shapes(network, store.shape), strict=False)
    ):
        mask = _mask(stage, shape[2], stream("connections", seed, draw, depth))
        rng, gain = stream("fixed filters", seed, draw, depth), np.ones(stage.maps)
        if method == "random":
            matrix = (
                settings["scale"] * rng.uniform(-1, 1, mask.shape) * mask / np.sqrt(mask.sum(0))
            )
        elif method == "gabor" and depth == 0:
            matrix = np.repeat(
                gabor_bank(stage.size, stage.maps).reshape(-1, stage.maps), shape[2], 0
            )
        else:
            maps = stage_inputs(store, indices, network[:depth], weights, rng)
            patches = PatchSource(maps, stage.size, rng)
            if method == "psd":
                count = settings["later_patches" if depth else "patches"]
                psd = settings_of(PsdSettings, {**settings, "patches": count})
                matrix, gain = train_psd(patches, mask, psd, rng)
            else:
                matrix = patches(stage.maps).T
        if method == "gabor":  # To the norm that a random filter has.
            matrix = matrix * mask
            matrix *= settings["scale"] / 3**0.5 / np.maximum(np.linalg.norm(matrix, axis=0), 1e-12)
        bank = matrix.reshape(stage.size, stage.size, shape[2], stage.maps)
        offset = None
        if bound := settings.get("bias_scale"):
            offset = rng.uniform(-bound, bound, stage.maps).astype(np.float32)
        weights.append(Filters(bank.astype(np.float32), gain.astype(np.float32), offset))
    return weights
