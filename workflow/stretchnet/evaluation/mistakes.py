"""The images that the model got wrong, and those whose own label is the likelier fault."""

import numpy as np

from stretchnet.classifiers.intervals import Outcomes
from stretchnet.common import Array

DOUBTING_ODDS = 10


def worst_first(outcomes: Outcomes, decisions: Array) -> list[tuple[int, int, float]]:
    """From (tested, classes), list each mistaken image, the class it got and its worst margin."""
    images = outcomes.images
    truth = outcomes.truth
    predicted = outcomes.predicted
    margins = decisions.max(axis=1) - decisions[np.arange(len(truth)), truth]
    worst: dict[int, tuple[int, int, float]] = {}
    for row in np.argsort(-margins, kind="stable"):
        if predicted[row] != truth[row]:
            image = int(images[row])
            worst.setdefault(image, (image, int(predicted[row]), round(float(margins[row]), 4)))
    return list(worst.values())


def doubted(outcomes: Outcomes, probabilities: Array) -> list[tuple[int, int, float, float]]:
    """List each image whose label is far less probable than another class, most doubted first.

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
        for row in np.argsort(own / best, kind="stable")
        if best[row] >= DOUBTING_ODDS * own[row]
    ]
