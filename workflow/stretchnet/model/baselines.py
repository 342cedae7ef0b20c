"""Simpler methods, to set beside ours on the same splits. Each gives the test images' classes."""

import math
from dataclasses import replace
from functools import partial

import numpy as np

from stretchnet.classifiers.kernel import KernelClassifier
from stretchnet.common import Array
from stretchnet.data.preprocess import Preprocessing
from stretchnet.extractors.stretched import Convolutional
from stretchnet.filters.uniform import Random
from stretchnet.kernels.matrices import ExactKernel, Kernel, StoredKernel
from stretchnet.model.choosing import Examples
from stretchnet.model.describing import inner_products
from stretchnet.model.machines import fit_levelled, validated_c
from stretchnet.model.parts import FittedExtractor, outputs
from stretchnet.model.recipe import NETWORKS, Method, choose_recipe, classifiers
from stretchnet.model.workbench import Preparations, Workbench
from stretchnet.network.stages import Stage
from stretchnet.seeds import Position

PIXEL_SIDE = 32


def _on_kernel(
    kernel: Kernel, examples: Examples, classifier: KernelClassifier, test: Array
) -> Array:
    c = validated_c(kernel, examples, classifier)
    machine, _ = fit_levelled(kernel, examples, classifier, c)
    return machine.decisions(kernel, test).argmax(axis=1)


def logistic(features: Array, examples: Examples, test: Array) -> Array:
    """As one would first try with scikit-learn: on standardised features, with C = 1."""
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    regression = LogisticRegression(class_weight="balanced", max_iter=10_000)
    fitted = make_pipeline(StandardScaler(), regression).fit(
        features[examples.rows], examples.labels
    )
    return fitted.predict(features[test])


class Baselines:
    """The two that prepare the images in their own way. `side` is the images' typical one."""

    def __init__(self, bench: Workbench, method: Method, side: int) -> None:
        self.bench, self.method, recipe = bench, method, method.recipe
        colour, separate = bool(recipe.steps.colour), recipe.steps.separate
        if recipe.name not in NETWORKS:
            recipe = choose_recipe("auto", None, side, colour, separate=separate)
        stages = [stage for stage in recipe.stages if isinstance(stage, Stage)]
        self.stages = tuple(replace(stage, tanh=True, rectifier="abs") for stage in stages)
        pixels = Preprocessing(resize=PIXEL_SIDE, colour=colour, separate=separate)
        self.preparations: Preparations = {
            f"{steps} {method.channels}": FittedExtractor(steps, method.channels, []).prepare
            for steps in (pixels, recipe.steps)
        }

    def pixel_svm(self, examples: Examples, test: Array) -> Array:
        images, _ = self.bench.prepared(self.preparations)
        pixels = images.rows(np.arange(self.bench.count))
        pixels -= pixels[examples.rows[~examples.held_out]].mean(axis=0, dtype=np.float64)
        return _on_kernel(ExactKernel(pixels), examples, classifiers()["svm"], test)

    def random_kernel(self, draw: int) -> Kernel:
        """The linear kernel of two stages of random filters."""
        _, images = self.bench.prepared(self.preparations)
        position, nothing = Position(self.method.seed, draw), np.arange(0)
        weights = Random().learn_weights(images, nothing, self.stages, position)
        network = Convolutional(self.stages, weights, images.shape)
        values = np.empty((self.bench.count, math.prod(network.output_shape)), np.float32)
        key = self.stages, list(self.preparations), position
        self.bench.fill(values, "random network", key, partial(outputs, network, images))
        return StoredKernel(inner_products(values))

    def random_network(self, kernel: Kernel, examples: Examples, test: Array) -> Array:
        return _on_kernel(kernel, examples, self.method.classifier, test)
