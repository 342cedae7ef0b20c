"""A network and its classifier, as one differentiable function of named parameters."""

from typing import TypeAlias

import numpy as np

from stretchnet.classifiers.logistic import cross_entropy
from stretchnet.common import Array
from stretchnet.data.store import ImageStore
from stretchnet.network.fast import FastNetwork
from stretchnet.network.stages import Network, Shape, pack, unpack

# `bank0`, `gain0`, ... for the stages. `mean` and `scale`, which stay fixed, centre the features
# and bring their mean squared norm to 1. Then `hidden` and `hidden_bias` if any, `output`, `bias`.
Parameters: TypeAlias = dict[str, Array]


def head(parameters: Parameters, features: Array) -> tuple[Array, Array, Array]:
    """The scaled features, the output layer's input, and the logits."""
    scaled = last = (features - parameters["mean"]) / parameters["scale"]
    if "hidden" in parameters:
        last = np.tanh(scaled @ parameters["hidden"] + parameters["hidden_bias"])
    return scaled, last, last @ parameters["output"] + parameters["bias"]


def head_adjoint(
    parameters: Parameters, scaled: Array, last: Array, grad: Array
) -> tuple[Array, Parameters]:
    """The gradients of the features and of the head's parameters, given the logits'."""
    found = {"output": last.T @ grad, "bias": grad.sum(axis=0)}
    grad = grad @ parameters["output"].T
    if "hidden" in parameters:
        grad *= 1 - last**2
        found |= {"hidden": scaled.T @ grad, "hidden_bias": grad.sum(axis=0)}
        grad = grad @ parameters["hidden"].T
    return grad / parameters["scale"], found


class Recogniser:
    def __init__(self, network: Network, parameters: Parameters, image: Shape) -> None:
        self.fast = FastNetwork(network, unpack(parameters), image, trainable=True)

    def gradients(
        self, parameters: Parameters, images: Array, labels: Array
    ) -> tuple[float, Parameters]:
        """The mean cross-entropy of a minibatch, and its gradient."""
        self.fast.load(unpack(parameters))
        maps = self.fast(images)
        scaled, last, logits = head(parameters, maps.reshape(len(images), -1))
        loss, grad = cross_entropy(logits, labels)
        grad, found = head_adjoint(parameters, scaled, last, grad / len(images))
        return loss / len(images), found | pack(self.fast.backward(grad.reshape(maps.shape)))


def logits(network: Network, parameters: Parameters, store: ImageStore, indices: Array) -> Array:
    fast = FastNetwork(network, unpack(parameters), store.shape)
    batches = (fast(images).reshape(len(images), -1) for images in store.batches(indices, 48))
    return np.concatenate([head(parameters, features)[2] for features in batches])
