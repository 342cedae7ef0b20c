"""Learns the networks for small details at each scale, and describes the images with them."""

import functools
from collections.abc import Sequence
from typing import cast

import numpy as np

from stretchnet.common import Array, Arrays
from stretchnet.estimator.features import Features, Forms
from stretchnet.estimator.recipe import Recipe
from stretchnet.extractors import detail
from stretchnet.extractors.coded import Kmeans
from stretchnet.extractors.detail import MAPS, POOLINGS, DetailFeatures, Detector, Pooling
from stretchnet.extractors.fitted import named_under
from stretchnet.files import digest
from stretchnet.images.feature_cache import FeatureCache
from stretchnet.kernels.standardising import moments_of
from stretchnet.parallel import each
from stretchnet.progress import silently
from stretchnet.seeds import Position, stream

LEARNING_IMAGES = 80


def form_name(pooling: Pooling, side: int) -> str:
    """Return what the features of that pooling and that finer scale are called."""
    return f"{pooling} at {side}"


def _learn_detectors(cache: FeatureCache, recipe: Recipe, seen: Array) -> dict[int, Detector]:
    """Return a detector for each side that the recipe may need."""
    sides = sorted({side for finer in recipe.detail_sides for side in detail.sides_up_to(finer)})
    scales = detail.scales_of(sides, recipe.steps, recipe.channels)
    chroma = cast(Kmeans, recipe.filters).chroma
    sample = stream("details", recipe.seed).permutation(seen)[:LEARNING_IMAGES]

    def crops(place: int) -> list[Array]:
        pixels = cache.read(sample[place])
        return [scale.crops(pixels, stream("crops", recipe.seed, place)) for scale in scales]

    def learn_scale(side_and_crops: tuple[int, Sequence[Array]]) -> Arrays:
        side, own = side_and_crops
        position = Position(recipe.seed, side)
        with silently():
            learned = detail.learn_dictionaries(np.concatenate(own), chroma, position)
        return {f"{side}/{name}": array for name, array in learned.items()}

    def learn() -> Arrays:
        by_scale = zip(*each(crops, range(len(sample))), strict=True)
        parts = each(learn_scale, list(zip(sides, by_scale, strict=True)))
        return {name: array for part in parts for name, array in part.items()}

    learned = cache.learned((scales, chroma, recipe.seed), seen, learn)
    return {it.side: Detector.of(it, named_under(f"{it.side}/", learned)) for it in scales}


def _statistics(
    cache: FeatureCache, detectors: Sequence[Detector], rows: Array
) -> dict[int, Array]:
    """Return each scale's statistics of those images, by its side."""
    steps = {
        f"{it.scale} {digest(*it.network.arrays().values())}": it.statistics for it in detectors
    }
    made = cache.from_pixels("looking closer", steps, rows)
    return {it.scale.side: own[rows] for it, own in zip(detectors, made, strict=True)}


def detail_forms(cache: FeatureCache, recipe: Recipe, seen: Array, sample: Array | None) -> Forms:
    """Return the features of each pooling, at each of the recipe's finer scales."""
    detectors = _learn_detectors(cache, recipe, seen)

    def described(finer_sides: Sequence[int], rows: Array, seen: Array) -> dict[str, Features]:
        sides = {side for finer in finer_sides for side in detail.sides_up_to(finer)}
        statistics = _statistics(cache, [detectors[side] for side in sorted(sides)], rows)
        features = {}
        for finer in finer_sides:
            pair = detail.sides_up_to(finer)
            for pooling, kept in POOLINGS.items():
                values = np.stack([statistics[side][:, : len(kept) * MAPS] for side in pair], 1)
                moments = np.stack([moments_of(own, seen) for own in values.swapaxes(0, 1)], 1)
                fitted = DetailFeatures([detectors[side] for side in pair], pooling, moments)
                own = Features(fitted, [fitted(values)], cache.digests[rows])
                features[form_name(pooling, finer)] = own
        return features

    everything = np.arange(cache.count)
    if sample is None:
        return Forms.of(described(recipe.detail_sides, everything, seen))
    sides = {form_name(pooling, side): side for side in recipe.detail_sides for pooling in POOLINGS}
    at_side = functools.cache(lambda side: described([side], everything, seen))
    of_sample = described(recipe.detail_sides, sample, np.arange(len(sample)))
    return Forms(list(sides), lambda name: at_side(sides[name])[name], of_sample)
