"""Accuracy, in percent."""

import numpy as np

from stretchnet.common import Array, Json
from stretchnet.datasets.splits import Split


def scores(truth: Array, predicted: Array) -> dict[str, float]:
    """Return plain `accuracy`, and `recall` averaged over the classes that occur in `truth`."""
    right = truth == predicted
    recall = np.mean([right[truth == label].mean() for label in np.unique(truth)])
    return {
        "accuracy": round(100 * float(right.mean()), 4),
        "recall": round(100 * float(recall), 4),
    }


def weighted_accuracy(truth: Array, predicted: Array, sizes: Array) -> float:
    """Return the accuracy to expect of a set that has `sizes[label]` images of each class."""
    weights = sizes[truth] / np.bincount(truth)[truth]
    return round(100 * float(np.average(truth == predicted, weights=weights)), 4)


def results_of_draw(split: Split, before_refit: Array, final: Array) -> Json:
    """Return a record's account of one draw, from both fits' predictions of the test images."""
    return {
        "images": split.sizes(),
        "test": scores(split.test_labels, final),
        "before_refit": scores(split.test_labels, before_refit),
    }
