"""The kinds of filter learner. docs/add-a-method.md shows how to write one."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import ClassVar, Literal

import numpy as np

from stretchnet.backends.current import backend, to_host
from stretchnet.common import Array
from stretchnet.costs import FLOPS, Cost, Sizes
from stretchnet.datasets.store import ImageStore
from stretchnet.filters.patches import PatchSource, sample_patches
from stretchnet.filters.stretch import Basis, connection_table, stretched_weights
from stretchnet.kinds import Method
from stretchnet.network.stages import Filters, Network, Stage, Weights, forward_cost, shapes
from stretchnet.seeds import Position, stream
from stretchnet.settings import Count

HELD_VALUES = 50_000_000  # A stage learns from as many images' maps as this allows.
RECIPE = "our recipe"
PEER = "peer"
PAPERS = "the papers' method"
OUTSIDE = "a pretrained network"  # It has seen other data and backpropagation, so it is no peer.


class FilterMethod(Method):
    """An entry of `filters`."""

    family: ClassVar[str] = PAPERS  # Which of the tables its results go in.

    standardise: bool = False
    """For a kernel, standardise each of the network's outputs over the training images."""

    def problems(self, has_stages: bool) -> Iterator[str]:
        """Yield each setting that does not fit a network with stages, or one without."""
        yield from ()


class FilterLearner(FilterMethod):
    """Chooses the filters of the papers' networks from training images, without their labels."""

    def learn_weights(
        self, images: ImageStore, seen: Array, stages: Network, position: Position
    ) -> Weights:
        """Learn every stage's filters for an unstretched network, from the images `seen`."""
        raise NotImplementedError

    def weights_cost(self, sizes: Sizes, stages: Network) -> Cost:
        """Estimate the cost of `learn_weights`."""
        return Cost()


class StagewiseLearner(FilterLearner):
    """Chooses each stage's filters in turn. All such learners share a draw's connection tables."""

    def learn_stage(self, inputs: "StageInputs", rng: np.random.Generator) -> Filters:
        """Return one stage's filters, whose bank is (size, size, channels, maps)."""
        raise NotImplementedError

    def learn_weights(
        self, images: ImageStore, seen: Array, stages: Network, position: Position
    ) -> Weights:
        weights: list[Filters] = []
        for depth in range(len(stages)):
            place = position.seed, position.draw, depth
            inputs = StageInputs(images, seen, stages, weights[:], stream("connections", *place))
            weights.append(self.learn_stage(inputs, stream("fixed filters", *place)))
        return weights


class StageInputs:
    """What a stage learns from, once the stages before it have their `weights`."""

    def __init__(
        self,
        images: ImageStore,
        seen: Array,
        stages: Network,
        weights: Weights,
        rng: np.random.Generator,
    ) -> None:
        self.images = images
        self.seen = seen
        self.weights = weights
        self.depth = len(weights)
        self.earlier = stages[: self.depth]
        self.stage = stages[self.depth]
        self.channels = shapes(stages, images.shape)[self.depth][2]
        fan_in = self.stage.fan_in or self.channels
        table = connection_table(self.channels, self.stage.maps, fan_in, rng)
        self.mask = np.tile(table, (self.stage.size**2, 1))  # (values in a patch, maps)

    def patch_source(self, rng: np.random.Generator) -> PatchSource:
        """Return a source of patches of what the earlier stages make of some random images."""
        network = backend().forward_pass(self.earlier, self.weights, self.images.shape)
        count = max(HELD_VALUES // math.prod(network.output_shape), 1)
        batches = self.images.batches(rng.permutation(self.seen)[:count])
        maps = np.concatenate([to_host(network(images)) for images in batches])
        return PatchSource(maps, self.stage.size, rng)

    def as_filters(self, matrix: Array, gain: Array | None = None) -> Filters:
        """Turn a (values in a patch, maps) matrix and any (maps,) gains into filters."""
        size = self.stage.size
        maps = self.stage.maps
        bank = matrix.reshape(size, size, self.channels, maps).astype(np.float32)
        return Filters(bank, (np.ones(maps) if gain is None else gain).astype(np.float32))


def patch_source_cost(sizes: Sizes, stages: Network) -> Cost:
    """Estimate the cost of calling `StageInputs.patch_source` for every stage."""
    forward = forward_cost(stages, sizes)
    seconds = (len(stages) - 1) * min(sizes.train, 1000) * forward.seconds
    return Cost(seconds, forward.buffers + min(800e6, 16 * sizes.train * sizes.pixels + 50e6))


class BasisLearner(FilterLearner):
    """Learns the matrix A of the 2014 paper's Definition 3.1, which can be stretched."""

    centre: bool = False
    """With no stages, subtract the training images' mean from A'x."""
    rectify: bool = False
    """With no stages, stretch the positive part of A'x."""
    later_weights: Literal["normal", "zero_mean", "uniform", "positive"] = "normal"
    """The random weights of the stages after the first: normal, as in the paper; normal less each
    filter's mean; uniform about zero; or uniform and positive."""

    def learn_basis(
        self, images: ImageStore, seen: Array, patch_size: int | None, rng: np.random.Generator
    ) -> Basis:
        """Learn A, of (inputs, units), for patches or, with no `patch_size`, whole images."""
        raise NotImplementedError

    def first_stage(
        self, images: ImageStore, seen: Array, stage: Stage, rng: np.random.Generator
    ) -> Basis:
        """Learn an A that has one column for each of the stage's maps."""
        raise NotImplementedError

    def learn_weights(
        self, images: ImageStore, seen: Array, stages: Network, position: Position
    ) -> Weights:
        """Return A itself, then the later stages that stretching has in its first iteration."""
        rng = stream("filters", position.seed, position.draw)
        basis = self.first_stage(images, seen, stages[0], rng)
        return stretched_weights(basis, stages, position, self.later_weights, stretched=False)

    def columns(self, inputs: int) -> int:
        """Return the number of A's columns, if it has that many rows."""
        return inputs

    def basis_cost(self, sizes: Sizes, patch_size: int | None) -> Cost:
        """Estimate the cost of `learn_basis`."""
        weights = basis_rows(sizes.shape, patch_size) ** 2
        return Cost(0, 24 * weights, 4 * weights)

    def problems(self, has_stages: bool) -> Iterator[str]:
        if has_stages:
            misplaced = {"centre": self.centre, "rectify": self.rectify}
        else:
            unusual = self.later_weights != "normal"
            misplaced = {"later_weights": unusual, "standardise": self.standardise}
        needed = "no stages" if has_stages else "stages"
        for key, is_set in misplaced.items():
            if is_set:
                yield f"`{key}` in its filters needs a network with {needed}."


def basis_rows(image: tuple[int, int, int], patch_size: int | None) -> int:
    """Count the values in a patch, or in the whole image if `patch_size` is None."""
    return math.prod(image) if patch_size is None else patch_size**2 * image[2]


class PatchLearner(BasisLearner):
    """Learns A from random patches or, for a network with no stages, from whole images."""

    units: Count = 64
    """The columns of A, which is the M of stretching. An unstretched stage has one for each map."""
    patches: Count = 100_000
    """The number of patches that the first stage learns from."""

    def learn_from(self, rows: Array, rng: np.random.Generator) -> Basis:
        """Learn A, of (values, `units`), from float32 (rows, values), which it may overwrite."""
        raise NotImplementedError

    def learn_basis(
        self, images: ImageStore, seen: Array, patch_size: int | None, rng: np.random.Generator
    ) -> Basis:
        if patch_size is None:
            return self.learn_from(images.rows(seen), rng)
        return self.learn_from(sample_patches(images, seen, patch_size, self.patches, rng), rng)

    def first_stage(
        self, images: ImageStore, seen: Array, stage: Stage, rng: np.random.Generator
    ) -> Basis:
        return replace(self, units=stage.maps).learn_basis(images, seen, stage.size, rng)

    def columns(self, inputs: int) -> int:
        return self.units

    def passes(self) -> int:
        """Return how often it reads each row, for the estimate of its time."""
        return 1

    def basis_cost(self, sizes: Sizes, patch_size: int | None) -> Cost:
        inputs = basis_rows(sizes.shape, patch_size)
        rows = self.patches if patch_size else sizes.train
        weights = inputs * self.units
        seconds = rows * self.passes() * (5e-6 + 10 * weights / FLOPS)
        return Cost(seconds, 12 * rows * inputs + 24 * weights, 4 * weights)

    def weights_cost(self, sizes: Sizes, stages: Network) -> Cost:
        return self.basis_cost(sizes, stages[0].size)
