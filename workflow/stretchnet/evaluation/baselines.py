"""Simpler methods, to set beside ours on the same splits. Each gives the test images' classes."""

from dataclasses import replace
from functools import partial
from typing import cast

import numpy as np

from stretchnet.classifiers.examples import Examples
from stretchnet.classifiers.kernel import KernelClassifier
from stretchnet.classifiers.selection import fit_final, validate
from stretchnet.classifiers.svm import Svm
from stretchnet.common import Array
from stretchnet.datasets.preprocess import Preprocessing
from stretchnet.datasets.store import ImageStore
from stretchnet.estimator.describing import preparations
from stretchnet.estimator.presets import AUTO, preset_named
from stretchnet.estimator.recipe import Recipe
from stretchnet.estimator.training import METRIC
from stretchnet.extractors.fitted import NetworkFeatures, network_outputs
from stretchnet.extractors.stretched import Convolutional
from stretchnet.filters.uniform import Random
from stretchnet.images.feature_cache import FeatureCache
from stretchnet.kernels.matrices import Finish, Kernel, StoredKernel
from stretchnet.kernels.shards import linear_kernel
from stretchnet.network.stages import Stage
from stretchnet.seeds import Position

PIXEL_SIDE = 32


def _on_kernel(
    kernel: Kernel, examples: Examples, classifier: KernelClassifier, test: Array
) -> Array:
    c = validate(kernel, examples, classifier, METRIC).best
    machine, _ = fit_final(kernel, examples, classifier, c)
    return machine.decisions(kernel, test).argmax(axis=1)


def logistic(features: Array, examples: Examples, test: Array) -> Array:
    """Classify (images, features) as one would first try with scikit-learn, with C = 1."""
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    regression = LogisticRegression(class_weight="balanced", max_iter=10_000)
    pipeline = make_pipeline(StandardScaler(), regression)
    pipeline.fit(features[examples.rows], examples.labels[examples.rows])
    return pipeline.predict(features[test])


class Baselines:
    """The two baselines that prepare images in their own way. `side` is the typical side."""

    def __init__(self, cache: FeatureCache, recipe: Recipe, side: int) -> None:
        self.cache = cache
        self.recipe = recipe
        preset = recipe.preset
        steps = recipe.steps
        if not isinstance(preset.stages[0], Stage):
            preset = preset_named(AUTO, side)
            steps = replace(steps, resize=preset.sizes[0], normalise=preset.normalise)
        stages = cast(tuple[Stage, ...], preset.stages)
        pixels = Preprocessing(resize=PIXEL_SIDE, colour=steps.colour, separate=steps.separate)
        own = {
            f"{each} {recipe.channels}": NetworkFeatures(each, recipe.channels, []).prepare
            for each in (pixels, steps)
        }
        cache.prepared({**preparations(recipe), **own})  # So that each image is read only once.
        self._pixels, images = cache.prepared(own)
        squashed = tuple(replace(stage, tanh=True, rectifier="abs") for stage in stages)
        self._random_kernel = self._kernel_of(squashed, images, list(own))

    def _kernel_of(self, stages: tuple[Stage, ...], images: ImageStore, prepared: object) -> Kernel:
        position = Position(self.recipe.seed, 0)
        weights = Random().learn_weights(images, np.arange(0), stages, position)
        network = Convolutional(stages, weights, images.shape)
        key = stages, prepared, position
        values = self.cache.rows("random network", key, partial(network_outputs, network, images))
        return StoredKernel(linear_kernel(values).matrix())

    def pixel_svm(self, examples: Examples, test: Array) -> Array:
        """Classify by an arc-cosine SVM on a few pixels, less the mean image."""
        pixels = self._pixels.rows(np.arange(self.cache.count))
        seen = examples.rows[~examples.held_out[examples.rows]]
        pixels -= pixels[seen].mean(axis=0, dtype=np.float64)
        kernel = StoredKernel.from_shard(linear_kernel(pixels), Finish())
        return _on_kernel(kernel, examples, Svm(balanced=True), test)

    def random_network(self, examples: Examples, test: Array) -> Array:
        """Classify by the linear kernel of two stages of random filters."""
        return _on_kernel(self._random_kernel, examples, self.recipe.classifier, test)
