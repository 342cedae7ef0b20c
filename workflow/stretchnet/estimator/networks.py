"""Learns the network that sees each image whole, and describes the images with it."""

import functools
from collections.abc import Sequence
from functools import partial

import numpy as np

from stretchnet.backends.current import to_host
from stretchnet.common import Array
from stretchnet.datasets.store import ImageStore
from stretchnet.estimator.features import Features, Forms
from stretchnet.estimator.recipe import Recipe
from stretchnet.extractors.base import FittedNetwork
from stretchnet.extractors.fitted import NetworkFeatures, network_outputs
from stretchnet.extractors.symmetry import Symmetric
from stretchnet.files import digest
from stretchnet.images.feature_cache import FeatureCache
from stretchnet.kernels.rounding import rounded
from stretchnet.kernels.standardising import moments_of, normalise
from stretchnet.kernels.tiles import pieces
from stretchnet.progress import silently
from stretchnet.seeds import Position

SYMMETRY_BATCH = 8


def _learn_networks(
    cache: FeatureCache, images: ImageStore, recipe: Recipe, seen: Array
) -> list[FittedNetwork]:
    """Learn what the rule `learn_filters` would, and build each iteration's network from it."""
    extractor = recipe.extractor
    networks = []
    for iteration in range(1, recipe.iterations + 1):
        position = Position(recipe.seed, 0, iteration)
        if iteration == 1 or extractor.learning.scope == "iteration":
            key = extractor.learning, recipe.steps, recipe.channels, position
            learn = partial(extractor.learning.learn, images, seen, position)
            with silently():
                learned = cache.learned(key, seen, learn)
        networks.append(extractor.network(learned, position, images.shape))
    return networks


def _outputs(
    network: FittedNetwork, symmetries: Sequence[str], images: ImageStore, rows: Array
) -> Array:
    """Return (rows, symmetries, outputs). Without symmetries, the second axis has one entry."""
    if not symmetries:
        return network_outputs(network, images, rows)[:, None]
    respond = partial(Symmetric(**vars(network)).prepared().responses_under, symmetries)
    return np.concatenate(list(map(respond, images.batches(rows, SYMMETRY_BATCH))))


def _standardised(
    network: FittedNetwork, symmetry: str, outputs: Array, seen: Array
) -> tuple[FittedNetwork, Array]:
    """Return the network that standardises these (images, outputs), and its features of them."""
    symmetric = Symmetric(**vars(network), symmetry=symmetry)
    moments = moments_of(outputs, seen)
    symmetric.moments = moments.reshape(2, *network.output_shape)
    values = np.empty(outputs.shape, np.int8) if symmetric.rounded else outputs
    for rows in pieces(len(outputs), SYMMETRY_BATCH):
        part = normalise(outputs[rows], moments)
        values[rows] = to_host(rounded(part)) if symmetric.rounded else part
    return symmetric, values


def _network_features(
    cache: FeatureCache,
    images: ImageStore,
    recipe: Recipe,
    networks: Sequence[FittedNetwork],
    symmetries: Sequence[str],
    rows: Array,
    seen: Array,
) -> dict[str, Features]:
    """Describe the images `rows` under each symmetry. `seen` are places among those."""

    def iteration(t: int) -> list[tuple[FittedNetwork, Array]]:
        weights = digest(*networks[t].arrays().values())
        key = recipe.extractor, recipe.steps, recipe.channels, symmetries, weights, t
        compute = partial(_outputs, networks[t], symmetries, images)
        outputs = cache.rows("describing", key, compute, rows)
        if not symmetries:
            return [(networks[t], outputs[:, 0])]
        named = zip(symmetries, outputs.swapaxes(0, 1), strict=True)
        return [_standardised(networks[t], name, own, seen) for name, own in named]

    features = {}
    by_symmetry = zip(*map(iteration, range(len(networks))), strict=True)
    for name, iterations in zip(symmetries or ["none"], by_symmetry, strict=True):
        fitted, values = zip(*iterations, strict=True)
        is_exact = values[0].dtype == np.int8  # Products of bytes do not depend on their place.
        network = NetworkFeatures(recipe.steps, recipe.channels, fitted)
        features[name] = Features(network, list(values), None if is_exact else cache.digests[rows])
    return features


def network_forms(
    cache: FeatureCache, images: ImageStore, recipe: Recipe, seen: Array, sample: Array | None
) -> Forms:
    """Return the network's features under each symmetry. A `sample` has the first iteration's."""
    networks = _learn_networks(cache, images, recipe, seen)
    symmetries = recipe.preset.symmetries
    describe = partial(_network_features, cache, images, recipe)
    everything = np.arange(cache.count)
    if sample is None:
        return Forms.of(describe(networks, symmetries, everything, seen))

    @functools.cache
    def of_all(symmetry: str) -> Features:
        return describe(networks, (symmetry,), everything, seen)[symmetry]

    return Forms(
        symmetries, of_all, describe(networks[:1], symmetries, sample, np.arange(len(sample)))
    )
