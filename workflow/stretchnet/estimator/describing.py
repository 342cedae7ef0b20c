"""Learns all that needs no labels, and gives every image its features."""

import math
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from stretchnet.common import Array, Arrays
from stretchnet.datasets.store import ImageStore
from stretchnet.estimator.details import detail_forms
from stretchnet.estimator.features import Features, Forms
from stretchnet.estimator.networks import network_forms
from stretchnet.estimator.recipe import DETAIL, HISTOGRAM, NETWORK, Recipe
from stretchnet.extractors.colours import Histogram, contrasts, sample_colours
from stretchnet.extractors.descriptor import Descriptor, DescriptorFeatures
from stretchnet.extractors.fitted import NetworkFeatures
from stretchnet.files import digest
from stretchnet.images.feature_cache import FeatureCache, Preparations
from stretchnet.kernels.standardising import moments_of, normalise

SAMPLED_IMAGES = 400  # That a histogram's bins are placed by.
# Every symmetry and scale takes further passes over an image, so of many only some try them all.
SAMPLED_FROM = 1000
SAMPLE = 600


@dataclass
class Described:
    """Every kind of features that a recipe tries."""

    kinds: dict[str, Forms]  # In the order in which they join an average.
    sample: Array | None  # The images that the costly kinds' `of_sample` describe.
    contrasts: Array

    def features(self, kind: str, form: str | None = None) -> Features:
        """Return all the images' features in that form, or in the kind's plainest."""
        forms = self.kinds[kind]
        return forms.of_all(form or forms.names[0])


def preparations(recipe: Recipe) -> Preparations:
    """Return how images are prepared for the network, and for the histogram."""
    unfitted = NetworkFeatures(recipe.steps, recipe.channels, [])
    return {
        f"{recipe.steps} {recipe.channels}": unfitted.prepare,
        f"colours {recipe.channels}": partial(sample_colours, channels=recipe.channels),
    }


def _histogram_features(
    cache: FeatureCache, samples: ImageStore, channels: int, seen: Array
) -> Features:
    def learn() -> Arrays:
        sampled = seen[:: math.ceil(len(seen) / SAMPLED_IMAGES)]
        return Histogram.unscaled(next(samples.batches(sampled, len(sampled)))).arrays()

    def compute(rows: Array) -> Array:
        return histogram(next(samples.batches(rows, len(rows))))

    histogram = Histogram(**cache.learned((HISTOGRAM, channels), seen, learn))
    roots = cache.rows("counting colours", (HISTOGRAM, digest(histogram.levels)), compute)
    histogram = histogram.scaled_to(roots[seen])
    mean, spread = histogram.moments
    return Features(histogram, [(roots - mean) / spread])


def _descriptor_forms(
    cache: FeatureCache, recipe: Recipe, descriptor: Descriptor, seen: Array
) -> Forms:
    forms = descriptor.forms()
    *_, (widest, _) = forms.values()
    unscaled = DescriptorFeatures.unscaled(widest, recipe.steps, recipe.channels)

    def compute(rows: Array) -> Array:
        return np.stack([unscaled.describe(unscaled.prepare(cache.read(row))) for row in rows])

    described = cache.rows(descriptor.method, (widest, unscaled.steps, recipe.channels), compute)
    features = {}
    for name, (form, columns) in forms.items():
        values = described[:, columns].copy() if form is not widest else described
        fitted = replace(unscaled, descriptor=form, moments=moments_of(values, seen))
        features[name] = Features(fitted, [normalise(values, fitted.moments)])
    return Forms.of(features)


def _sample(cache: FeatureCache, recipe: Recipe, seen: Array) -> Array | None:
    """Sample by the images' content, so that a few more or other labels leave most of it as is."""
    if len(recipe.preset.symmetries) < 2 or len(seen) < SAMPLED_FROM:
        return None
    lots = [digest(recipe.seed, name) for name in cache.digests[seen].tolist()]
    return np.sort(seen[np.argsort(lots, kind="stable")[:SAMPLE]])


def describe_images(cache: FeatureCache, recipe: Recipe, seen: Array) -> Described:
    """Describe all of the cache's images. Only those `seen` are learned from."""
    images, colours = cache.prepared(preparations(recipe))
    sample = _sample(cache, recipe, seen)
    kinds = {NETWORK: network_forms(cache, images, recipe, seen, sample)}
    if recipe.detail_sides:
        kinds[DETAIL] = detail_forms(cache, recipe, seen, sample)
    kinds[HISTOGRAM] = Forms.of({"": _histogram_features(cache, colours, recipe.channels, seen)})
    for kind, descriptor in recipe.descriptors.items():
        kinds[kind] = _descriptor_forms(cache, recipe, descriptor, seen)
    batches = colours.batches(np.arange(cache.count))
    return Described(kinds, sample, np.concatenate(list(map(contrasts, batches))))
