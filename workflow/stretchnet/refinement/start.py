"""The classifier that refinement starts from."""

from collections.abc import Iterator, Sequence

import numpy as np

from stretchnet.classifiers.logistic import fit_logistic
from stretchnet.common import Array, Json
from stretchnet.kernels.span import Span
from stretchnet.refinement.model import Parameters


def _as_tanh(layers: Sequence[Array], mean: Array, scale: float) -> Iterator[tuple[Array, Array]]:
    """The same function in the head's own terms, since sigmoid(x) = (1 + tanh(x/2)) / 2."""
    for layer in layers:  # Its last row is its biases.
        yield scale * layer[:-1] / 2, (mean @ layer[:-1] + layer[-1]) / 2
        mean, scale = np.full(layer.shape[1], 0.5), 0.5


def initial_head(
    features: Array,
    labels: Array,
    classes: int,
    classifier: Json,
    rng: np.random.Generator,
    pretrained: Sequence[Array] = (),
) -> Parameters:
    """A logistic regression fitted to `features`, or a random one after any hidden layers.

    Those are the `pretrained` sigmoid layers, then the classifier's own. It overwrites `features`.
    """
    mean = features.mean(axis=0, dtype=np.float64)
    features -= mean
    squares = np.einsum("ij,ij", features, features, dtype=np.float64)
    scale = float(np.sqrt(squares / len(features))) or 1.0
    layers = list(_as_tanh(pretrained, mean, scale))
    if units := classifier.get("hidden_units"):
        inputs = len(layers[-1][1]) if layers else features.shape[1]
        spread = inputs**-0.5 if layers else 0.5
        layers.append((rng.normal(0, spread, (inputs, units)), np.zeros(units)))
    if layers:
        units = len(layers[-1][1])
        layers.append((rng.normal(0, units**-0.5, (units, classes)), np.zeros(classes)))
    else:
        span, grid = Span(features), classifier["c_grid"]
        (machine,) = fit_logistic(span.coordinates, labels, classes, grid, classifier["max_steps"])
        layers.append((scale * span.lift(machine.weights), machine.intercepts))
    found = {"mean": mean, "scale": np.array(scale)}
    for i, (matrix, bias) in enumerate(layers):
        found |= {f"dense{i}": matrix, f"bias{i}": bias}
    return {name: value.astype(np.float32) for name, value in found.items()}
