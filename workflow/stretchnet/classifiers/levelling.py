"""Makes the classes weigh the same in the decision, and turns scores into probabilities.

A machine that nearly interpolates its training images scores a rare class too low on new ones,
whatever the weights of its loss. The scores of images that were left out show by how much.
"""

from typing import NamedTuple

import numpy as np

from stretchnet.common import Array
from stretchnet.datasets.grouping import groups_in_classes

SHARPNESS = 0.01, 1000  # Its range.


class Calibration(NamedTuple):
    """It says how to level a machine's scores, and how to make them probabilities."""

    offsets: Array  # They are added to each class's score.
    sharpness: float  # The inverse of the softmax's temperature.


class LeftOut(NamedTuple):
    """Training images, with the levelled scores that they got when their groups were left out."""

    rows: Array
    labels: Array
    groups: Array
    decisions: Array  # (rows, classes)
    sharpness: float  # It turns scores into probabilities.


def probabilities(decisions: Array, sharpness: float, mix: Array | None = None) -> Array:
    """Turn (images, classes) scores into probabilities, for classes of shares `mix` or equal."""
    logits = sharpness * decisions.astype(np.float64) + (0 if mix is None else np.log(mix))
    powers = np.exp(logits - logits.max(axis=1, keepdims=True))
    return powers / powers.sum(axis=1, keepdims=True)


def _likeliest(decisions: Array, truth: Array, weights: Array, free: Array) -> Calibration:
    """Fit a softmax's sharpness, and for each `free` class a bias with a unit normal prior."""
    from scipy.optimize import minimize
    from scipy.special import log_softmax

    def loss_and_gradient(parameters: Array) -> tuple[float, Array]:
        sharpness = parameters[0]
        biases = parameters[1:]
        logs = log_softmax(sharpness * decisions + biases, axis=1)
        errors = weights[:, None] * (np.exp(logs) - truth)
        loss = biases @ biases / 2 - weights @ np.sum(truth * logs, axis=1)
        return loss, np.append(np.sum(errors * decisions), errors.sum(axis=0) + biases)

    bounds = [SHARPNESS, *((None, None) if is_free else (0, 0) for is_free in free)]
    start = np.append(1, np.zeros(len(free)))
    exactly = {"ftol": 1e-13, "gtol": 1e-8}
    found = minimize(loss_and_gradient, start, jac=True, bounds=bounds, options=exactly).x
    return Calibration(found[1:] / found[0], float(found[0]))


def calibrate(decisions: Array, labels: Array, groups: Array, weights: Array) -> Calibration:
    """Calibrate on the (images, classes) scores that images got with their groups left out.

    A class of one group was unknown to the machine that scored it, so it says nothing, and it gets
    no offset. One made-up mistake is spread over the groups, so that a perfect score does not give
    certainty.
    """
    classes = decisions.shape[1]
    free = groups_in_classes(labels, groups, classes) > 1
    if free.sum() < 2:
        return Calibration(np.zeros(classes), SHARPNESS[0])
    usable = free[labels]
    decisions = decisions[usable].astype(np.float64)
    labels = labels[usable]
    weights = weights[usable]
    count = len(np.unique(groups[usable]))
    even_weights = weights / np.bincount(labels, weights)[labels] * count / free.sum()
    own = labels[:, None] == np.arange(classes)
    shortfall = free * np.average(np.where(own, 1, -1) - decisions, axis=0, weights=even_weights)
    doubt = 1 / (count + 2)
    truth = np.where(own, 1 - doubt, doubt / (classes - 1))
    offsets, sharpness = _likeliest(decisions + shortfall, truth, even_weights, free)
    return Calibration(shortfall + offsets, sharpness)
