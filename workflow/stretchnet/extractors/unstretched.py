"""Networks that use one set of filters as it is, as the 2009 paper's do."""

from typing import ClassVar

import numpy as np

from stretchnet.backends.base import Forward
from stretchnet.backends.current import backend
from stretchnet.common import Array, Arrays, Json
from stretchnet.costs import FLOPS, Cost, KernelCost, Pass, Sizes
from stretchnet.datasets.store import ImageStore
from stretchnet.extractors.base import Draw, Learning, WholeExtractor, features_of_draw, shard_cost
from stretchnet.filters.learner import FilterLearner
from stretchnet.filters.rbm import Rbm
from stretchnet.kernels.features import pooled_features
from stretchnet.kernels.shards import linear_kernel
from stretchnet.kernels.span import Span
from stretchnet.network.stages import Shape, Stage, forward_cost, pack, shapes, unpack
from stretchnet.seeds import Position, stream


class WeightsLearning(Learning):
    """Every stage's filters."""

    file: ClassVar[str] = "weights"

    filters: FilterLearner
    stages: tuple[Stage, ...]

    def learn(self, images: ImageStore, seen: Array, position: Position) -> Arrays:
        return pack(self.filters.learn_weights(images, seen, self.stages, position))

    def cost(self, sizes: Sizes) -> Cost:
        return self.filters.weights_cost(sizes, self.stages)


class BeliefLearning(Learning):
    """The layers of a deep belief network, as `sigmoid0`, `sigmoid1` and so on."""

    file: ClassVar[str] = "weights"

    filters: Rbm

    def learn(self, images: ImageStore, seen: Array, position: Position) -> Arrays:
        rng = stream("filters", position.seed, position.draw)
        layers = self.filters.learn_layers(images.rows(seen), rng)
        return {f"sigmoid{depth}": layer for depth, layer in enumerate(layers)}

    def cost(self, sizes: Sizes) -> Cost:
        return self.filters.layers_cost(sizes)


class Unstretched(WholeExtractor):
    """Gives the outputs as coordinates in the span of the training images', for a linear model."""

    stages: tuple[Stage, ...]
    filters: FilterLearner

    @property
    def learning(self) -> Learning:
        if not self.stages and isinstance(self.filters, Rbm):
            return BeliefLearning(filters=self.filters)
        return WeightsLearning(filters=self.filters, stages=self.stages)

    @property
    def pretrained_units(self) -> tuple[int, ...]:
        """These are the units of each dense layer that it learns for a refinement."""
        belief = self.learning
        if isinstance(belief, BeliefLearning):
            return belief.filters.units, *belief.filters.later_units
        return ()

    def refined_inputs(self, images: ImageStore, needed: Array, learned: Arrays) -> ImageStore:
        """Return what a refined network reads in place of the images that are `needed`."""
        return images

    def _network(self, draw: Draw, learned: Arrays) -> Forward:
        return backend().forward_pass(self.stages, unpack(learned), draw.images.shape)

    def extract(self, draw: Draw, learned: Arrays) -> tuple[Json, Arrays]:
        network = self._network(draw, learned)
        span = Span(pooled_features(draw.images, draw.split.train, network, draw.batch))
        test = span.project(pooled_features(draw.images, draw.split.test, network, draw.batch))
        return {"kind": "linear"}, {"features": np.concatenate([span.coordinates, test])}

    def check_fit(self, image: Shape) -> None:
        shapes(self.stages, image)

    def pass_cost(self, sizes: Sizes) -> Pass:
        return forward_cost(self.stages, sizes)

    def extraction_cost(self, sizes: Sizes) -> Cost:
        each, buffers, width = self.pass_cost(sizes)
        images = sizes.images
        rank = min(width, sizes.train)
        seconds = images * each + (2 * images * width * rank + 8 * rank**3) / FLOPS
        working = buffers + 4.5 * images * width + 16 * rank**2 + 12 * images * rank
        return Cost(seconds, working, 4 * images * rank)

    def reading_cost(self, sizes: Sizes) -> KernelCost:
        rank = min(self.pass_cost(sizes).width, sizes.train)
        return KernelCost(4 * sizes.images * rank, 0, rank)


class RawOutputs(Unstretched):
    """Gives the outputs as they are, for a classifier whose result depends on their origin."""

    @property
    def file(self) -> str:
        return "features_raw"

    def extract(self, draw: Draw, learned: Arrays) -> tuple[Json, Arrays]:
        images = np.concatenate([draw.split.train, draw.split.test])
        features = pooled_features(draw.images, images, self._network(draw, learned), draw.batch)
        return {"kind": "linear"}, {"features": features}

    def extraction_cost(self, sizes: Sizes) -> Cost:
        each, buffers, width = self.pass_cost(sizes)
        held = 4 * sizes.images * width
        return Cost(sizes.images * each, buffers + 1.3 * held, held)

    def reading_cost(self, sizes: Sizes) -> KernelCost:
        width = self.pass_cost(sizes).width
        return KernelCost(4 * sizes.images * width, 0, width)


class UnstretchedKernel(Unstretched):
    """Gives the outputs' inner products."""

    @property
    def file(self) -> str:
        return "unstretched_kernel"

    def extract(self, draw: Draw, learned: Arrays) -> tuple[Json, Arrays]:
        features = features_of_draw(draw, self._network(draw, learned), self.filters.standardise)
        return {"kind": "shard"}, linear_kernel(*features)._asdict()

    def extraction_cost(self, sizes: Sizes) -> Cost:
        return shard_cost(self.pass_cost(sizes), sizes)

    def reading_cost(self, sizes: Sizes) -> KernelCost:
        return WholeExtractor.reading_cost(self, sizes)


class PyramidKernel(UnstretchedKernel):
    """Quantises the outputs to `words`, and matches spatial pyramids of those."""

    words: int

    @property
    def file(self) -> str:
        return f"pyramid{self.words}"

    def extract(self, draw: Draw, learned: Arrays) -> tuple[Json, Arrays]:
        from stretchnet.kernels.pyramid import intersections, learn_words, pyramids

        network = self._network(draw, learned)
        split = draw.split
        rng = stream("words", draw.position.seed, draw.position.draw)
        words = learn_words(draw.images, split.seen, network, self.words, rng)
        train = pyramids(draw.images, split.train, network, words, draw.batch)
        test = pyramids(draw.images, split.test, network, words, draw.batch)
        return {"kind": "stored"}, {"matrix": intersections(np.concatenate([train, test]), train)}

    def extraction_cost(self, sizes: Sizes) -> Cost:
        each, buffers, _ = self.pass_cost(sizes)
        seconds = 0.075 * self.words + 1.4 * sizes.images * each + 1e-7 * sizes.entries
        stored = 4 * sizes.entries
        return Cost(seconds, buffers + 500e6 + 8e4 * sizes.images + stored, stored)
