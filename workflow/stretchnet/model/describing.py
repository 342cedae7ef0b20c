"""Learns all that needs no labels, and gives every image its features."""

import math
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple, cast

import numpy as np

from stretchnet.backends.current import to_host
from stretchnet.common import Array
from stretchnet.data.store import ImageStore
from stretchnet.extractors.base import FittedNetwork
from stretchnet.extractors.pretrained import Pretrained, backbone
from stretchnet.files import digest
from stretchnet.kernels.tiles import product_tiles, squared_norms
from stretchnet.model.parts import (
    HISTOGRAM,
    NETWORK,
    PRETRAINED,
    FittedExtractor,
    Histogram,
    Part,
    PretrainedPart,
    contrasts,
    for_backbone,
    moments_of,
    normalise,
    outputs,
    sample_colours,
)
from stretchnet.model.recipe import BEST, Method
from stretchnet.model.symmetry import SYMMETRIES, Symmetric
from stretchnet.model.workbench import Preparations, Workbench, distinct
from stretchnet.progress import silently
from stretchnet.seeds import Position

SAMPLED_IMAGES = 400  # That a histogram's bins are placed by.
SYMMETRY_BATCH = 8


def inner_products(features: Array) -> Array:
    products = np.empty((len(features),) * 2, np.float32)
    for i, j, tile in product_tiles(features):
        products[i, j] = to_host(tile)
        products[j, i] = products[i, j].T
    return products


class Features(NamedTuple):
    part: Part  # It gives the same for a new image.
    values: Array  # (images, iterations, features)
    digests: Array | None = None  # Of the images, where copies must get the same products.

    def products(self, rows: Array, iterations: int | None = None) -> Array:
        """The inner products among those images, averaged over the first iterations or over all."""
        count = min(iterations or self.values.shape[1], self.values.shape[1])
        firsts, places = distinct(rows if self.digests is None else self.digests[rows])
        total = inner_products(self.values[rows[firsts], 0])
        for iteration in range(1, count):
            total += inner_products(self.values[rows[firsts], iteration])
        total /= count
        return total[np.ix_(places, places)]


@dataclass
class Described:
    networks: dict[str, Features]  # By symmetry.
    others: dict[str, Features]
    contrasts: Array

    def with_symmetry(self, symmetry: str) -> dict[str, Features]:
        return {NETWORK: self.networks[symmetry], **self.others}

    @property
    def extractor(self) -> FittedExtractor:
        return cast(FittedExtractor, self.networks["none"].part)


def preparations(method: Method) -> Preparations:
    steps, channels = method.recipe.steps, method.channels
    return {
        f"{steps} {channels}": FittedExtractor(steps, channels, []).prepare,
        f"colours {channels}": partial(sample_colours, channels=channels),
    }


def learn_networks(
    bench: Workbench, method: Method, seen: Array, draw: int = 0
) -> list[FittedNetwork]:
    """What the rule `learn_filters` learns from the images `seen`, as each iteration's network."""
    extractor, (images, _) = method.recipe.extractor, bench.prepared(preparations(method))
    networks, learning = [], extractor.learning
    for position in (Position(method.seed, draw, t + 1) for t in range(method.iterations)):
        if position.iteration == 1 or learning.scope == "iteration":
            with silently():
                learn = partial(learning.learn, images, seen, position)
                learned = bench.kept((method.recipe, digest(seen), position), learn)
        networks.append(extractor.network(learned, position, images.shape))
    return networks


def _all_responses(network: Symmetric, images: ImageStore, rows: Array) -> Array:
    return np.concatenate(list(map(network.all_responses, images.batches(rows, SYMMETRY_BATCH))))


def _network_features(
    bench: Workbench, method: Method, seen: Array, draw: int
) -> dict[str, Features]:
    networks = learn_networks(bench, method, seen, draw)
    extractor = FittedExtractor(method.recipe.steps, method.channels, networks)
    (images, _), best = bench.prepared(preparations(method)), method.recipe.name == BEST
    shape = bench.count, len(networks), len(SYMMETRIES) if best else 1
    values = np.empty((*shape, math.prod(networks[0].output_shape)), np.float32)
    digests = np.array(list(map(digest, images.batches(np.arange(bench.count), 1))))
    for t, network in enumerate(networks):
        key = "outputs", method.recipe, digest(seen), Position(method.seed, draw, t + 1)
        if best:
            compute = partial(_all_responses, Symmetric(**vars(network)), images)
            bench.fill(values[:, t], "describing", key, compute, digests)
        else:
            compute = partial(outputs, network, images)
            bench.fill(values[:, t, 0], "describing", key, compute, digests)
    if not best:
        return {"none": Features(extractor, values[:, :, 0], digests)}
    features = {}
    for place, symmetry in enumerate(SYMMETRIES):
        symmetric = []
        for t, network in enumerate(networks):
            normalise(values[:, t, place], moments := moments_of(values[:, t, place], seen))
            symmetric.append(Symmetric(**vars(network), symmetry=symmetry))
            symmetric[-1].moments = moments.reshape(2, *network.output_shape)
        part = replace(extractor, iterations=symmetric)
        features[symmetry] = Features(part, values[:, :, place], digests)
    return features


def _histogram_features(bench: Workbench, method: Method, seen: Array) -> Features:
    _, samples = bench.prepared(preparations(method))
    sampled = seen[:: math.ceil(len(seen) / SAMPLED_IMAGES)]
    histogram = Histogram.unscaled(next(samples.batches(sampled, len(sampled))))
    roots = np.concatenate(list(map(histogram, samples.batches(np.arange(bench.count)))))
    mean = roots[seen].mean(axis=0)
    spread = np.sqrt(squared_norms(roots[seen] - mean).mean() + 1e-6)
    histogram.moments = np.stack([mean, np.full_like(mean, spread)])
    return Features(histogram, ((roots - mean) / histogram.moments[1])[:, None])


def _pretrained_features(
    bench: Workbench, pretrained: Pretrained, channels: int, seen: Array
) -> Features:
    def compute(rows: Array) -> Array:
        images = (for_backbone(pretrained, bench.read(row), channels) for row in rows)
        return np.concatenate([pretrained.describe(image[None]) for image in images])

    values = np.empty((bench.count, backbone(pretrained).width), np.float32)
    bench.fill(values, "pretrained network", (pretrained, channels), compute)
    moments = moments_of(values, seen)
    return Features(
        PretrainedPart(pretrained, channels, moments), normalise(values, moments)[:, None]
    )


def describe_images(bench: Workbench, method: Method, seen: Array, draw: int = 0) -> Described:
    """Only the images `seen` are learned from."""
    networks = _network_features(bench, method, seen, draw)
    others = {HISTOGRAM: _histogram_features(bench, method, seen)}
    if method.pretrained:
        others[PRETRAINED] = _pretrained_features(bench, method.pretrained, method.channels, seen)
    _, samples = bench.prepared(preparations(method))
    batches = samples.batches(np.arange(bench.count))
    return Described(networks, others, np.concatenate(list(map(contrasts, batches))))
