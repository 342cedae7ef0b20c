"""What a model keeps of each kind of features: all that it takes to describe a new image."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import cycle
from typing import ClassVar, Self

import numpy as np

from stretchnet.common import Array, Arrays, Json
from stretchnet.datasets.pixels import with_channels
from stretchnet.datasets.preprocess import Preprocessing
from stretchnet.datasets.store import BATCH, ImageStore
from stretchnet.extractors.base import MISFIT, FittedNetwork
from stretchnet.extractors.pooling import as_map, covered_by
from stretchnet.extractors.symmetry import Symmetric
from stretchnet.kernels.features import pooled_features
from stretchnet.network.views import View
from stretchnet.progress import silently


class FittedFeatures:
    """One kind of features, with whatever it learned from the training images."""

    tells_unfamiliar: ClassVar[bool] = True  # Whether it has a say in calling an image so.

    @property
    def length(self) -> int:
        """This is the number of features of an image."""
        raise NotImplementedError

    def prepare(self, pixels: Array) -> Array:
        """Bring one image of (height, width, channels), from 0 to 255, to a fixed shape."""
        raise NotImplementedError

    def __call__(self, prepared: Array) -> Array:
        """Return (images, length). A row does not depend on the others, even in its rounding."""
        raise NotImplementedError

    def summarised(self, features: Array) -> Array:
        """Return the short form of (images, length) by which an image is called unfamiliar."""
        return features

    def evidence(self, pixels: Array, contributions: Array) -> Array:
        """Credit what each feature adds to a score to the image's places, as `as_map` has them."""
        raise NotImplementedError

    def arrays(self) -> Arrays:
        """Return what a model file keeps of it, which its class's `restored` takes."""
        raise NotImplementedError


def named_under(prefix: str, arrays: Arrays) -> Arrays:
    """Return the arrays whose names start with that prefix, without it."""
    return {
        name.removeprefix(prefix): array
        for name, array in arrays.items()
        if name.startswith(prefix)
    }


def network_outputs(
    network: FittedNetwork, images: ImageStore, rows: Array, batch: int = BATCH
) -> Array:
    """Return (rows, outputs), and show no progress bar."""
    with silently():
        return pooled_features(images, rows, network.prepared(), batch)


@dataclass
class NetworkFeatures(FittedFeatures):
    """Preprocessing, and each iteration's network."""

    steps: Preprocessing
    channels: int
    iterations: Sequence[FittedNetwork]

    @property
    def length(self) -> int:
        return len(self.iterations) * math.prod(self.iterations[0].output_shape)

    def prepare(self, pixels: Array) -> Array:
        return self.steps(with_channels(pixels, self.channels))

    def __call__(self, prepared: Array) -> Array:
        """Return all iterations' features side by side. Their products are the averaged kernel.

        BLAS rounds an image differently at each place in a batch, so images pass singly.
        """
        images = ImageStore(prepared)
        rows = np.arange(len(prepared))
        joined = np.hstack([network_outputs(net, images, rows, 1) for net in self.iterations])
        joined /= len(self.iterations) ** 0.5
        return joined

    def summarised(self, features: Array) -> Array:
        """Return each map's mean over the places and the iterations."""
        maps = self.iterations[0].output_shape[-1]
        return features.reshape(len(features), -1, maps).mean(axis=1)

    def evidence(self, pixels: Array, contributions: Array) -> Array:
        prepared = self.prepare(pixels)
        shape = len(self.iterations), *self.iterations[0].output_shape
        maps = []
        for network, own in zip(self.iterations, contributions.reshape(shape), strict=True):
            cells = own.sum(axis=2)
            covered = covered_by(pixels.shape, prepared.shape)
            if isinstance(network, Symmetric):
                cells = network.prepared().unposed(prepared, own)
                covered = [1, 1] if network.view.fill else covered
            maps.append(as_map(cells, covered))
        return np.sum(maps, axis=0)

    def arrays(self) -> Arrays:
        return {
            f"iteration{number}/{name}": array
            for number, network in enumerate(self.iterations)
            for name, array in network.arrays().items()
        }

    def restored(
        self, kind: type[FittedNetwork], description: Json, views: Sequence[View], arrays: Arrays
    ) -> Self:
        """Return it with the stored networks, whose iterations take the `views` in turn."""
        image = self.steps.output_shape((0, 0, self.channels))
        networks = []
        for number, view in zip(range(description["iterations"]), cycle(views)):
            own = named_under(f"iteration{number}/", arrays)
            networks.append(kind.restored(description | {"view": view}, own, image))
        if len({network.output_shape for network in networks}) > 1:
            raise ValueError(MISFIT)
        return type(self)(self.steps, self.channels, networks)
