"""The network and classifier that refinement starts from."""

import math
from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from stretchnet.backends.current import backend
from stretchnet.classifiers.logistic import Logistic, fit_logistic
from stretchnet.common import Array, Arrays
from stretchnet.extractors.base import Draw
from stretchnet.kernels.features import pooled_features
from stretchnet.kernels.span import Span
from stretchnet.network.stages import Network, pack, shapes, unpack
from stretchnet.refinement.trainable import Parameters
from stretchnet.seeds import stream


def _as_tanh(layers: Sequence[Array], mean: Array, scale: float) -> Iterator[tuple[Array, Array]]:
    """Rewrite sigmoid layers as the head's tanh ones, by sigmoid(x) = (1 + tanh(x/2)) / 2."""
    for layer in layers:  # Its last row is its biases.
        yield scale * layer[:-1] / 2, (mean @ layer[:-1] + layer[-1]) / 2
        mean = np.full(layer.shape[1], 0.5)
        scale = 0.5


def initial_head(
    features: Array,
    labels: Array,
    classes: int,
    classifier: Logistic,
    rng: np.random.Generator,
    pretrained: Sequence[Array] = (),
) -> Parameters:
    """Fit a regression to (images, features), or draw a random one after any hidden layers.

    Those are the `pretrained` sigmoid layers, then the classifier's own. It overwrites `features`.
    """
    mean = features.mean(axis=0, dtype=np.float64)
    features -= mean
    squares = np.einsum("ij,ij", features, features, dtype=np.float64)
    scale = float(np.sqrt(squares / len(features))) or 1.0
    layers = list(_as_tanh(pretrained, mean, scale))
    units = classifier.hidden_units
    if units:
        inputs = len(layers[-1][1]) if layers else features.shape[1]
        spread = inputs**-0.5 if layers else 0.5
        layers.append((rng.normal(0, spread, (inputs, units)), np.zeros(units)))
    if layers:
        units = len(layers[-1][1])
        layers.append((rng.normal(0, units**-0.5, (units, classes)), np.zeros(classes)))
    else:
        span = Span(features)
        grid = classifier.c_grid
        (machine,) = fit_logistic(span.coordinates, labels, classes, grid, classifier.max_steps)
        layers.append((scale * span.lift(machine.weights), machine.intercepts))
    head = {"mean": mean, "scale": np.array(scale)}
    for i, (matrix, bias) in enumerate(layers):
        head |= {f"dense{i}": matrix, f"bias{i}": bias}
    return {name: value.astype(np.float32) for name, value in head.items()}


def starting_point(
    draw: Draw, stages: Network, learned: Arrays, classifier: Logistic, rows: Array
) -> Parameters:
    """Return the filters as `learned`, with a classifier of those `rows` of training images."""
    split = draw.split
    weights = unpack(learned)
    network = backend().forward_pass(stages, weights, draw.images.shape)
    features = pooled_features(draw.images, split.train[rows], network, draw.batch)
    labels = split.train_labels[rows]
    classes = int(split.train_labels.max()) + 1
    pretrained = [layer for name, layer in learned.items() if name.startswith("sigmoid")]
    rng = stream("classifier", draw.position.seed, draw.position.draw)
    copies = {name: value.copy() for name, value in pack(weights).items()}  # Descent is in place.
    return copies | initial_head(features, labels, classes, classifier, rng, pretrained)


def random_start(
    draw: Draw, stages: Network, learned: Arrays, classifier: Logistic, rows: Array
) -> Parameters:
    """Return the filters as `learned`, with a random classifier of their outputs as they are.

    As in the 2009 group's library, weights are uniform within 1/√n for n inputs, and biases zero.
    """
    width = math.prod(shapes(stages, draw.images.shape)[-1])
    hidden = [classifier.hidden_units] if classifier.hidden_units else []
    classes = int(draw.split.train_labels.max()) + 1
    rng = stream("classifier", draw.position.seed, draw.position.draw)
    start = pack(unpack(learned)) | {"mean": np.zeros(width), "scale": np.ones(())}
    for i, (inputs, units) in enumerate(pairwise([width, *hidden, classes])):
        start[f"dense{i}"] = rng.uniform(-1, 1, (inputs, units)) / inputs**0.5
        start[f"bias{i}"] = np.zeros(units)
    return {name: value.astype(np.float32) for name, value in start.items()}


STARTS = {"momentum": starting_point, "marquardt": random_start}  # For each optimiser.


def connection_masks(learned: Arrays) -> Parameters:
    """Return each bank's (channels, maps) connection table, which refinement must keep."""
    return {name: (bank != 0).max(axis=(0, 1)) for name, bank in learned.items() if bank.ndim == 4}
