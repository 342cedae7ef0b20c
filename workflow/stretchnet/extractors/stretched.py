"""The 2014 paper's convolutional network, whose first filters are stretched in each iteration.

This is the paper's Algorithm 2, with the function that takes each step:

1. Learn the matrix A from patches, without labels: `BasisLearning.learn`.
2. In each iteration:
   a. Draw a standard normal W, and take A W / sqrt(L) as the first stage's L filters. Draw the
      later stages' filters at random: `Stretched.network`, by `filters.stretch.stretched_weights`.
   b. Convolve, rectify, normalise and pool each image, stage by stage:
      `IteratedExtractor.features`. `network.layers.forward` is the plain form of that pass.
   c. Take the outputs' inner products, which are one shard: `kernels.shards.linear_kernel`.
3. Average the iterations' shards (Equation 4): `kernels.shards.running_averages`.
4. Apply the arc-cosine step to the average: `kernels.matrices.StoredKernel.from_shard`, by
   `kernels.last_layers.arc_cosine.arc_cosine`.

A classifier is then fitted to that kernel: `classifiers.selection.select_and_refit`.
"""

from dataclasses import asdict, dataclass
from typing import ClassVar, Self

from stretchnet.backends.base import Forward
from stretchnet.backends.current import backend
from stretchnet.common import Array, Arrays, Json
from stretchnet.costs import Cost, Pass, Sizes
from stretchnet.datasets.store import ImageStore
from stretchnet.extractors.base import MISFIT, IteratedExtractor, Learning
from stretchnet.filters.learner import BasisLearner
from stretchnet.filters.stretch import Basis, stretched_weights
from stretchnet.network import layers
from stretchnet.network.stages import Shape, Stage, Weights, forward_cost, pack, shapes, unpack
from stretchnet.seeds import Position, stream


class BasisLearning(Learning):
    """The matrix A: for patches, or for whole images if `patch_size` is None."""

    filters: BasisLearner
    patch_size: int | None

    def learn(self, images: ImageStore, seen: Array, position: Position) -> Arrays:
        rng = stream("filters", position.seed, position.draw)
        return self.filters.learn_basis(images, seen, self.patch_size, rng).arrays()

    def cost(self, sizes: Sizes) -> Cost:
        return self.filters.basis_cost(sizes, self.patch_size)


@dataclass
class Convolutional:
    """One iteration's `FittedNetwork`, which holds its stages and their weights."""

    FORMAT: ClassVar[int] = 1

    stages: tuple[Stage, ...]
    weights: Weights
    image: Shape

    @property
    def output_shape(self) -> Shape:
        return shapes(self.stages, self.image)[-1]

    def prepared(self) -> Forward:
        return backend().forward_pass(self.stages, self.weights, self.image)

    def first_filters(self) -> Array:
        return self.weights[0].bank.transpose(3, 0, 1, 2)

    def first_maps(self, images: Array) -> Array:
        return layers.forward(images, self.stages[:1], self.weights[:1])

    def description(self) -> Json:
        return {"network": list(map(asdict, self.stages))}

    def arrays(self) -> Arrays:
        return pack(self.weights)

    @classmethod
    def restored(cls, description: Json, arrays: Arrays, image: Shape) -> Self:
        stages = tuple(Stage(**stage) for stage in description["network"])
        weights = unpack(arrays)
        inputs = zip(stages, shapes(stages, image)[:-1], strict=True)
        banks = [(stage.size, stage.size, shape[2], stage.maps) for stage, shape in inputs]
        if [filters.bank.shape for filters in weights] != banks:
            raise ValueError(MISFIT)
        for bank, *scalars in weights:
            if any(part is not None and part.shape != bank.shape[3:] for part in scalars):
                raise ValueError(MISFIT)
        return cls(stages, weights, image)


class Stretched(IteratedExtractor):
    """The extractor of Algorithm 2, which learns A once and stretches it in each iteration."""

    stages: tuple[Stage, ...]
    filters: BasisLearner

    @property
    def learning(self) -> Learning:
        return BasisLearning(filters=self.filters, patch_size=self.stages[0].size)

    @property
    def standardises(self) -> bool:
        return self.filters.standardise

    def network(self, learned: Arrays, position: Position, image: Shape) -> Convolutional:
        later = self.filters.later_weights
        weights = stretched_weights(Basis(**learned), self.stages, position, later)
        return Convolutional(self.stages, weights, image)

    def check_fit(self, image: Shape) -> None:
        shapes(self.stages, image)

    def pass_cost(self, sizes: Sizes) -> Pass:
        return forward_cost(self.stages, sizes)
