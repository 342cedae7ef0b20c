"""A network and its classifier, as one differentiable function of named parameters."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from stretchnet.backends.base import DeviceArray
from stretchnet.backends.current import backend, namespace, to_device, to_host
from stretchnet.classifiers.logistic import cross_entropy
from stretchnet.common import Array
from stretchnet.datasets.store import ImageStore
from stretchnet.network.stages import Network, Shape, pack, unpack

# `bank0`, `gain0`, ... for the stages. `mean` and `scale`, which take no gradient, centre the
# features and bring their mean squared norm to 1. Then `dense0`, `bias0`, ... for the classifier's
# layers, with tanh after all but the last.
Parameters: TypeAlias = dict[str, Array]


def named(arrays: dict[str, Array], group: str) -> Parameters:
    """Return one group of the parameters that a saved state of training holds."""
    return {
        key.partition(".")[2]: value for key, value in arrays.items() if key.startswith(f"{group}.")
    }


class Dropout(NamedTuple):
    """The shares of the classifier's inputs and hidden units that a step leaves out."""

    inputs: float
    hidden: float
    rng: np.random.Generator

    def factors(self, share: float, shape: tuple[int, ...]) -> Array:
        """Draw factors of 0 for what is left out, and others that keep sums' expectations."""
        return to_device(
            (self.rng.random(shape, np.float32) >= share) * np.float32(1 / (1 - share))
        )


def moved(parameters: Parameters, move: Callable[[Any], Any]) -> Parameters:
    """Return the parameters with each array moved by `to_device` or `to_host`."""
    return {name: move(value) for name, value in parameters.items()}


def head(parameters: Parameters, features: Array, dropout: Dropout | None = None) -> list[Array]:
    """Return the (images, units) input of each of the classifier's layers, then the logits.

    A hidden unit that is left out goes to -1, which is the 0 of the sigmoid that it stands for.
    """
    steps = [(features - parameters["mean"]) / parameters["scale"]]
    depth = sum(name.startswith("dense") for name in parameters)
    for i in range(depth):
        units = steps[-1] @ parameters[f"dense{i}"] + parameters[f"bias{i}"]
        if i < depth - 1:
            units = namespace(units).tanh(units)
            if dropout and dropout.hidden:
                units = (units + 1) * dropout.factors(dropout.hidden, units.shape) - 1
        steps.append(units)
    return steps


def _slope(units: Array, dropped: float) -> Array:
    """Return the derivative of hidden units, from their values after any dropout."""
    return (units + 1) * (2 - (1 - dropped) * (units + 1)) if dropped else 1 - units**2


def head_adjoint(
    parameters: Parameters, inputs: Sequence[Array], grad: Array, dropped: float = 0
) -> tuple[Array, Parameters]:
    """Turn the logits' gradient into those of the first layer's sums and the head's weights."""
    gradients: Parameters = {}
    for i, layer_input in reversed(list(enumerate(inputs))):
        gradients |= {f"dense{i}": layer_input.T @ grad, f"bias{i}": grad.sum(axis=0)}
        if i:
            grad = grad @ parameters[f"dense{i}"].T
            grad *= _slope(layer_input, dropped)
    return grad, gradients


def _spread(features: Array) -> Array:
    xp = namespace(features)
    return xp.sqrt(xp.var(features, axis=0, correction=1).sum())


class Recogniser:
    """A network and its classifier, which together give a minibatch's gradients.

    With `recentre`, each minibatch is centred and scaled by its own `statistics`. A step of the
    filters then cannot move all images' features together, which would act on the classifier as a
    large random change of its biases.
    """

    def __init__(
        self, network: Network, parameters: Parameters, image: Shape, recentre: bool = False
    ) -> None:
        self.network = backend().trainable_pass(network, unpack(parameters), image)
        self.has_stages = bool(network)
        self.recentre = recentre
        self.statistics: Parameters = {}

    def gradients(
        self, parameters: Parameters, images: Array, labels: Array, dropout: Dropout | None = None
    ) -> tuple[DeviceArray, Parameters]:
        """Return a minibatch's mean cross-entropy and its gradients, all left on the device."""
        xp = backend().xp
        parameters = moved(parameters, to_device)
        self.network.load(unpack(parameters))
        maps = self.network(images)
        features = maps.reshape(len(images), -1)
        count = len(images)
        kept = None
        if dropout and dropout.inputs:
            kept = dropout.factors(dropout.inputs, features.shape)
            features = features * kept
        self.statistics = {}
        if self.recentre and count > 1:
            scale = _spread(features)
            own = {"mean": features.mean(axis=0), "scale": scale}
            # A minibatch of equal features has no scale, and keeps the model's.
            self.statistics = {
                name: xp.where(scale > 0, own[name], parameters[name]) for name in own
            }
        parameters = parameters | self.statistics
        *inputs, logits = head(parameters, features, dropout)
        losses, grad = cross_entropy(logits, labels)
        dropped = dropout.hidden if dropout else 0
        grad, gradients = head_adjoint(parameters, inputs, grad / count, dropped)
        if not self.has_stages:
            return losses.mean(), gradients
        grad = grad @ parameters["dense0"].T
        grad *= 1 / parameters["scale"]
        if self.statistics:
            through_scale = xp.vdot(grad.ravel(), inputs[0].ravel()) / (count - 1)
            grad -= (scale > 0) * (grad.mean(axis=0) + inputs[0] * through_scale)
        if kept is not None:
            grad *= kept
        return losses.mean(), gradients | pack(self.network.backward(grad.reshape(maps.shape)))

    def gradients_for_own_labels(
        self, parameters: Parameters, images: Array, rng: np.random.Generator
    ) -> Parameters:
        """Return a minibatch's gradients, for labels drawn from the model's own probabilities."""
        self.network.load(unpack(parameters))
        logits = to_host(head(parameters, self.network(images).reshape(len(images), -1))[-1])
        labels = (logits + rng.gumbel(size=logits.shape)).argmax(axis=1)
        return self.gradients(parameters, images, labels)[1]


def _features(
    network: Network, parameters: Parameters, store: ImageStore, indices: Array
) -> Iterator[Array]:
    forward = backend().forward_pass(network, unpack(parameters), store.shape)
    return (forward(images).reshape(len(images), -1) for images in store.batches(indices))


def mean_features(
    network: Network, parameters: Parameters, store: ImageStore, indices: Array
) -> Array:
    """Return the network's mean output over the images `indices`, as (features,)."""
    batches = _features(network, moved(parameters, to_device), store, indices)
    sums = [to_host(features).sum(axis=0, dtype=np.float64) for features in batches]
    return (np.sum(sums, axis=0) / len(indices)).astype(np.float32)


def logits(network: Network, parameters: Parameters, store: ImageStore, indices: Array) -> Array:
    """Return the (images, classes) logits of the images `indices`."""
    parameters = moved(parameters, to_device)
    batches = _features(network, parameters, store, indices)
    return np.concatenate([to_host(head(parameters, features)[-1]) for features in batches])
