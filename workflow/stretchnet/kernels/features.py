"""The vectors whose inner products the kernels are built from."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from stretchnet.common import Array, Json, StretchnetError
from stretchnet.data.splits import Split
from stretchnet.data.store import ImageStore
from stretchnet.filters.stretch import Basis, draw_weights
from stretchnet.network.coding import Coder, is_coding
from stretchnet.network.fast import FastNetwork
from stretchnet.network.stages import Network, Shape, Weights, build_network, pack, shapes
from stretchnet.progress import progress


@dataclass
class Stretched:
    """One iteration of a stretched network: what `Coder` is to our own recipe."""

    stages: Network
    weights: Weights
    image: Shape

    @property
    def output_shape(self) -> Shape:
        return shapes(self.stages, self.image)[-1]

    def arrays(self) -> dict[str, Array]:
        return pack(self.weights)


def iteration_of(
    stages: Sequence[Json],
    settings: Json,
    learned: dict[str, Array],
    position: tuple[int, int, int],
    image: Shape,
) -> Stretched | Coder:
    """That of a (seed, draw, iteration), from the filters that the workflow learned for it."""
    if is_coding(stages):
        return Coder.of(stages, settings, learned, image)
    network, later = build_network(stages), settings.get("later_weights", "normal")
    return Stretched(network, draw_weights(Basis(**learned), network, position, later), image)


def runnable(own: Stretched | Coder) -> FastNetwork | Coder:
    return own if isinstance(own, Coder) else FastNetwork(own.stages, own.weights, own.image)


def pooled_features(
    store: ImageStore, indices: Array, network: FastNetwork | Coder, batch: int
) -> Array:
    """The last pooling layer's output, one row an image."""
    features = np.empty((len(indices), math.prod(network.output_shape)), np.float32)
    starts = progress("batches", range(0, len(indices), batch))
    for start, images in zip(starts, store.batches(indices, batch), strict=True):
        features[start : start + batch] = network(images).reshape(len(images), -1)
    if not np.isfinite(features).all():
        raise StretchnetError("The network's output overflowed: set `normalise` in its stages.")
    return features


def standardise(train: Array, test: Array, fitted: Array) -> None:
    """In place, give each feature mean 0 and variance 1 over the `fitted` rows of `train`."""
    mean = train.mean(axis=0, dtype=np.float64, where=fitted[:, None])
    train -= mean
    test -= mean
    variance = np.einsum("ij,ij,i->j", train, train, fitted / fitted.sum())
    scale = 1 / np.sqrt(np.maximum(variance, 1e-8 * variance.max() or 1))
    train *= scale
    test *= scale


def split_features(
    store: ImageStore, split: Split, network: FastNetwork | Coder, batch: int, standardised: bool
) -> tuple[Array, Array]:
    """Of the training images, and of the test images."""
    train, test = (
        pooled_features(store, part, network, batch) for part in (split.train, split.test)
    )
    if standardised and not isinstance(network, Coder):  # That does so itself.
        standardise(train, test, ~split.held_out)
    return train, test
