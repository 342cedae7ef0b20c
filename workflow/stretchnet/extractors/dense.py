"""Networks without convolution: A'x for whole images, stretched to a finite width or for ever."""

from collections.abc import Callable
from typing import Literal, TypeAlias

import numpy as np

from stretchnet.backends.current import to_device, to_host
from stretchnet.common import Array, Arrays, Json
from stretchnet.costs import FLOPS, Cost, KernelCost, Pass, Sizes
from stretchnet.extractors.base import Draw, Learning, WholeExtractor, features_reading_cost
from stretchnet.extractors.stretched import BasisLearning
from stretchnet.filters.learner import BasisLearner
from stretchnet.filters.stretch import Basis
from stretchnet.kernels.tiles import spans
from stretchnet.seeds import stream


def _sigmoid(drive: Array) -> Array:
    from scipy.special import expit

    return expit(drive)


Activation: TypeAlias = Literal["relu", "abs", "sigmoid", "tanh", "step", "linear"]
ACTIVATIONS: dict[Activation, Callable[[Array], Array]] = {
    "relu": lambda drive: np.maximum(drive, 0),
    "abs": np.abs,
    "sigmoid": _sigmoid,
    "tanh": np.tanh,
    "step": lambda drive: drive > 0,
    "linear": lambda drive: drive,
}


def narrowed(basis: Basis) -> Basis:
    """Return a basis with the same inner products, and no more columns than it has inputs."""
    stacked = np.vstack([part for part in basis if part is not None])
    if stacked.shape[1] <= stacked.shape[0]:
        return basis
    stacked = np.linalg.qr(stacked.T.astype(np.float64)).R.T.astype(stacked.dtype)
    return Basis(stacked) if basis.offset is None else Basis(stacked[:-1], stacked[-1])


def responses(draw: Draw, basis: Basis, filters: BasisLearner) -> Array:
    """Return A'x for the training images and then the test images, as (images, units)."""
    split = draw.split
    indices = np.concatenate([split.train, split.test])
    drives = np.empty((len(indices), basis.matrix.shape[1]), np.float32)
    matrix = to_device(basis.matrix)
    for span in spans(len(indices)):
        drives[span] = to_host(to_device(draw.images.rows(indices[span]), matrix.dtype) @ matrix)
    if basis.offset is not None:
        drives += basis.offset
    if filters.rectify:
        np.maximum(drives, 0, out=drives)
    if filters.centre:
        drives -= drives[: len(split.train)].mean(0, np.float64, where=~split.held_out[:, None])
    return drives


def finite_features(
    drives: Array, width: int | None, activation: Activation, rng: np.random.Generator
) -> Array:
    """Apply Equation 2, f(x'AW) / sqrt(L), to the (images, units) values of A'x.

    The result is (images, `width`). With no `width`, W is the identity.
    """
    if width is None:
        return ACTIVATIONS[activation](drives).astype(np.float32)
    mixing = to_device(rng.standard_normal((drives.shape[1], width), np.float32))
    features = np.empty((len(drives), width), np.float32)
    for span in spans(len(drives)):
        mixed = to_host(to_device(drives[span]) @ mixing)
        features[span] = ACTIVATIONS[activation](mixed) / width**0.5
    return features


class _Dense(WholeExtractor):
    filters: BasisLearner

    @property
    def learning(self) -> Learning:
        return BasisLearning(filters=self.filters, patch_size=None)

    def extraction_cost(self, sizes: Sizes) -> Cost:
        each, buffers, width = self.pass_cost(sizes)
        stored = 4 * sizes.images * width
        return Cost(sizes.images * each, buffers + 1.1 * stored, stored)


class Exact(_Dense):
    """Gives A'x, from which Theorem 4.1 gives any block of the infinitely stretched kernel."""

    @property
    def file(self) -> str:
        return "exact_kernel"

    def extract(self, draw: Draw, learned: Arrays) -> tuple[Json, Arrays]:
        basis = Basis(**learned) if self.filters.rectify else narrowed(Basis(**learned))
        features = responses(draw, basis, self.filters)
        return {"kind": "exact", "train": len(draw.split.train)}, {"features": features}

    def pass_cost(self, sizes: Sizes) -> Pass:
        units = self.filters.columns(sizes.pixels)
        width = units if self.filters.rectify else min(sizes.pixels, units)
        buffers = 4 * sizes.images * width + 24 * sizes.pixels * units
        return Pass(2 * sizes.pixels * width / FLOPS, buffers, width)

    def reading_cost(self, sizes: Sizes) -> KernelCost:
        return features_reading_cost(sizes, self.pass_cost(sizes).width)


class Finite(_Dense):
    """Gives the features of A stretched to a finite `width`, or of A itself if that is None."""

    width: int | None
    activation: Activation

    @property
    def file(self) -> str:
        return f"finite{self.width or 0}_{self.activation}"

    def extract(self, draw: Draw, learned: Arrays) -> tuple[Json, Arrays]:
        drives = responses(draw, Basis(**learned), self.filters)
        rng = stream("finite", draw.position.seed, draw.position.draw, self.width or 0)
        features = finite_features(drives, self.width, self.activation, rng)
        return {"kind": "linear"}, {"features": features}

    def pass_cost(self, sizes: Sizes) -> Pass:
        units = self.filters.columns(sizes.pixels)
        width = self.width or units
        return Pass(2 * units * width / FLOPS, 4 * units * (sizes.images + width), width)

    def reading_cost(self, sizes: Sizes) -> KernelCost:
        width = self.pass_cost(sizes).width
        return KernelCost(4 * sizes.images * width, 0, width)
