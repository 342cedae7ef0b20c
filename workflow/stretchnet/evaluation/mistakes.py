"""The images that the model got wrong, and those whose own label is the likelier fault."""

import numpy as np

from stretchnet.classifiers.intervals import Outcomes
from stretchnet.common import Array

DOUBTING_ODDS = 10


def surest_mistakes(outcomes: Outcomes, probabilities: Array) -> list[int]:
    """From (tested, classes), list each mistaken image's surest row, the surest of them first."""
    stated = probabilities[np.arange(len(probabilities)), outcomes.predicted]
    rows: dict[int, int] = {}
    for row in np.argsort(-stated, kind="stable").tolist():
        if outcomes.predicted[row] != outcomes.truth[row]:
            rows.setdefault(int(outcomes.images[row]), row)
    return list(rows.values())


def doubted(outcomes: Outcomes, probabilities: Array) -> list[tuple[int, int, float, float]]:
    """List each image whose label is far less probable than another class, likeliest first.

    With it come that class, its probability and the label's, averaged over the image's tests.
    `probabilities` is (tested, classes).
    """
    images, first, place = np.unique(outcomes.images, return_index=True, return_inverse=True)
    means = np.zeros((len(images), probabilities.shape[1]))
    np.add.at(means, place, probabilities / np.bincount(place)[place, None])
    best = means.max(axis=1)
    own = means[np.arange(len(images)), outcomes.truth[first]]
    return [
        (int(images[row]), int(means[row].argmax()), float(best[row]), float(own[row]))
        for row in np.argsort(-best, kind="stable")
        if best[row] >= DOUBTING_ODDS * own[row]
    ]
