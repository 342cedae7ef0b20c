"""Learns all that needs no labels, and gives every image its features."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple, cast

import numpy as np

from stretchnet.common import Array
from stretchnet.datasets.store import ImageStore
from stretchnet.estimator.feature_cache import FeatureCache, Preparations, distinct
from stretchnet.estimator.recipe import HISTOGRAM, NETWORK, Recipe
from stretchnet.extractors.base import FittedNetwork
from stretchnet.extractors.colours import Histogram, contrasts, sample_colours
from stretchnet.extractors.descriptor import Descriptor, DescriptorFeatures
from stretchnet.extractors.fitted import FittedFeatures, NetworkFeatures, network_outputs
from stretchnet.extractors.symmetry import Symmetric
from stretchnet.files import digest
from stretchnet.kernels.shards import Shard, average, linear_kernel
from stretchnet.kernels.standardising import moments_of, normalise
from stretchnet.progress import silently
from stretchnet.seeds import Position

SAMPLED_IMAGES = 400  # That a histogram's bins are placed by.
SYMMETRY_BATCH = 8


class Features(NamedTuple):
    """One kind of features, of all the images."""

    fitted: FittedFeatures  # It gives the same for a new image.
    values: Array  # (images, iterations, features)
    digests: Array | None = None  # Of the images, where copies must get the same products.

    def shard(self, rows: Array, iterations: int | None = None) -> Shard:
        """Return the products among those images, averaged over the first iterations or all."""
        count = min(iterations or self.values.shape[1], self.values.shape[1])
        firsts, places = distinct(rows if self.digests is None else self.digests[rows])
        shards = (linear_kernel(self.values[rows[firsts], t]) for t in range(count))
        return average(shards).repeated(places)

    def side_by_side(self, rows: Array) -> Array:
        """Return (rows, length), as `fitted` would give it for those images."""
        return self.values[rows].reshape(len(rows), -1) / self.values.shape[1] ** 0.5


@dataclass
class Described:
    """Every kind of features that a recipe tries."""

    networks: dict[str, Features]  # By symmetry.
    others: dict[str, Features]  # By kind.
    contrasts: Array

    def with_symmetry(self, symmetry: str) -> dict[str, Features]:
        """Return each kind's features, the network's first."""
        return {NETWORK: self.networks[symmetry], **self.others}

    @property
    def network(self) -> NetworkFeatures:
        """The network with no symmetry."""
        return cast(NetworkFeatures, self.networks["none"].fitted)


def preparations(recipe: Recipe) -> Preparations:
    """Return how images are prepared for the network, and for the histogram."""
    unfitted = NetworkFeatures(recipe.steps, recipe.channels, [])
    return {
        f"{recipe.steps} {recipe.channels}": unfitted.prepare,
        f"colours {recipe.channels}": partial(sample_colours, channels=recipe.channels),
    }


def _learn_networks(cache: FeatureCache, recipe: Recipe, seen: Array) -> list[FittedNetwork]:
    """Learn what the rule `learn_filters` would, and build each iteration's network from it."""
    extractor = recipe.extractor
    images, _ = cache.prepared(preparations(recipe))
    networks = []
    for iteration in range(1, recipe.iterations + 1):
        position = Position(recipe.seed, 0, iteration)
        if iteration == 1 or extractor.learning.scope == "iteration":
            key = extractor.learning, recipe.steps, digest(seen), position
            with silently():
                learned = cache.kept(key, partial(extractor.learning.learn, images, seen, position))
        networks.append(extractor.network(learned, position, images.shape))
    return networks


def _outputs(
    network: FittedNetwork, symmetries: Sequence[str], images: ImageStore, rows: Array
) -> Array:
    """Return (rows, symmetries, outputs). Without symmetries, the second axis has one entry."""
    if not symmetries:
        return network_outputs(network, images, rows)[:, None]
    respond = partial(Symmetric(**vars(network)).responses_under, symmetries)
    return np.concatenate(list(map(respond, images.batches(rows, SYMMETRY_BATCH))))


def _standardised(network: FittedNetwork, symmetry: str, outputs: Array, seen: Array) -> Symmetric:
    """Standardise (images, outputs) in place, and return the network that does so."""
    moments = moments_of(outputs, seen)
    normalise(outputs, moments)
    symmetric = Symmetric(**vars(network), symmetry=symmetry)
    symmetric.moments = moments.reshape(2, *network.output_shape)
    return symmetric


def _network_features(cache: FeatureCache, recipe: Recipe, seen: Array) -> dict[str, Features]:
    networks = _learn_networks(cache, recipe, seen)
    images, _ = cache.prepared(preparations(recipe))
    symmetries = recipe.preset.symmetries
    shape = cache.count, len(networks), len(symmetries) or 1, math.prod(networks[0].output_shape)
    values = np.empty(shape, np.float32)
    digests = np.array(list(map(digest, images.batches(np.arange(cache.count), 1))))
    for t, network in enumerate(networks):
        key = recipe.extractor, recipe.steps, symmetries, digest(seen), recipe.seed, t
        compute = partial(_outputs, network, symmetries, images)
        cache.fill(values[:, t], "describing", key, compute, digests)
    plain = NetworkFeatures(recipe.steps, recipe.channels, networks)
    features = {"none": Features(plain, values[:, :, 0], digests)}
    for place, symmetry in enumerate(symmetries):
        iterations = [
            _standardised(network, symmetry, values[:, t, place], seen)
            for t, network in enumerate(networks)
        ]
        fitted = replace(plain, iterations=iterations)
        features[symmetry] = Features(fitted, values[:, :, place], digests)
    return features


def _histogram_features(samples: ImageStore, count: int, seen: Array) -> Features:
    sampled = seen[:: math.ceil(len(seen) / SAMPLED_IMAGES)]
    histogram = Histogram.unscaled(next(samples.batches(sampled, len(sampled))))
    roots = np.concatenate(list(map(histogram, samples.batches(np.arange(count)))))
    histogram = histogram.scaled_to(roots[seen])
    mean, spread = histogram.moments
    return Features(histogram, ((roots - mean) / spread)[:, None])


def _descriptor_features(
    cache: FeatureCache, recipe: Recipe, descriptor: Descriptor, seen: Array
) -> Features:
    unscaled = DescriptorFeatures.unscaled(descriptor, recipe.steps, recipe.channels)

    def compute(rows: Array) -> Array:
        return np.stack([unscaled.describe(unscaled.prepare(cache.read(row))) for row in rows])

    values = np.empty((cache.count, compute(seen[:1]).shape[1]), np.float32)
    cache.fill(values, descriptor.method, (descriptor, unscaled.steps, recipe.channels), compute)
    fitted = replace(unscaled, moments=moments_of(values, seen))
    return Features(fitted, normalise(values, fitted.moments)[:, None])


def describe_images(cache: FeatureCache, recipe: Recipe, seen: Array) -> Described:
    """Describe all of the cache's images. Only those `seen` are learned from."""
    networks = _network_features(cache, recipe, seen)
    _, samples = cache.prepared(preparations(recipe))
    others = {HISTOGRAM: _histogram_features(samples, cache.count, seen)}
    for kind, descriptor in recipe.descriptors.items():
        others[kind] = _descriptor_features(cache, recipe, descriptor, seen)
    batches = samples.batches(np.arange(cache.count))
    return Described(networks, others, np.concatenate(list(map(contrasts, batches))))
