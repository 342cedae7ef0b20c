"""The classifier that refinement starts from."""

import numpy as np

from stretchnet.classifiers.logistic import fit_logistic
from stretchnet.common import Array, Json
from stretchnet.kernels.span import Span
from stretchnet.refinement.model import Parameters


def initial_head(
    features: Array, labels: Array, classes: int, classifier: Json, rng: np.random.Generator
) -> Parameters:
    """A logistic regression fitted to `features`, or random weights if there is a hidden layer.

    It overwrites `features`.
    """
    mean = features.mean(axis=0, dtype=np.float64)
    features -= mean
    scale = (
        float(np.sqrt(np.einsum("ij,ij", features, features, dtype=np.float64) / len(features)))
        or 1.0
    )
    found = {"mean": mean, "scale": np.array(scale)}
    if units := classifier.get("hidden_units"):
        found |= {
            "hidden": rng.normal(0, 0.5, (features.shape[1], units)),
            "hidden_bias": np.zeros(units),
            "output": rng.normal(0, units**-0.5, (units, classes)),
            "bias": np.zeros(classes),
        }
    else:
        span, grid = Span(features), classifier["c_grid"]
        (machine,) = fit_logistic(span.coordinates, labels, classes, grid, classifier["max_steps"])
        found |= {"output": scale * span.lift(machine.weights), "bias": machine.intercepts}
    return {name: value.astype(np.float32) for name, value in found.items()}
