"""The vectors whose inner products the kernels are built from."""

import math

import numpy as np

from stretchnet.common import Array, StretchnetError
from stretchnet.data.store import ImageStore
from stretchnet.network.fast import FastNetwork
from stretchnet.progress import progress


def pooled_features(store: ImageStore, indices: Array, network: FastNetwork, batch: int) -> Array:
    """The last pooling layer's output, one row an image."""
    features = np.empty((len(indices), math.prod(network.output_shape)), np.float32)
    starts = progress("batches", range(0, len(indices), batch))
    for start, images in zip(starts, store.batches(indices, batch), strict=True):
        features[start : start + batch] = network(images).reshape(len(images), -1)
    if not np.isfinite(features).all():
        raise StretchnetError("The network's output overflowed: set `normalise` in its stages.")
    return features
