"""Accuracy, in percent."""

import numpy as np

from stretchnet.common import Array


def scores(truth: Array, predicted: Array) -> dict[str, float]:
    """Plain `accuracy`, and `recall` averaged over the classes that occur in `truth`."""
    right = truth == predicted
    recall = np.mean([right[truth == label].mean() for label in np.unique(truth)])
    return {
        "accuracy": round(100 * float(right.mean()), 4),
        "recall": round(100 * float(recall), 4),
    }
