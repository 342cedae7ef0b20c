"""The scores of the method and its baselines: in all, by class, and by stated probability."""

from itertools import pairwise

import numpy as np

from stretchnet.classifiers.intervals import Outcomes
from stretchnet.common import Array, Json
from stretchnet.evaluation.testing import Scored

PROBABILITY_BANDS = 0, 50, 70, 90, 99, 100


def summary(scored: Scored, predicted: Array | None = None) -> Json:
    """Score the method, or else another's answers, which are `predicted` as (tested,)."""
    outcomes = scored.outcomes(predicted)
    groups = scored.grouping.groups
    ends = np.cumsum([len(split.test) for split in scored.results.splits])
    return {
        "balanced_accuracy": outcomes.balanced_accuracy(),
        "interval": outcomes.interval(groups),
        "accuracy": round(100 * float(np.mean(outcomes.truth == outcomes.predicted)), 2),
        "splits": [
            outcomes.among(rows).balanced_accuracy()
            for rows in np.split(np.arange(ends[-1]), ends[:-1])
        ],
    }


def confusion(outcomes: Outcomes, classes: int) -> list[list[int]]:
    """Count the answers, with a row for each true class and a column for each predicted one."""
    counts = np.zeros((classes, classes), int)
    np.add.at(counts, (outcomes.truth, outcomes.predicted), 1)
    return counts.tolist()


def per_class(outcomes: Outcomes, names: list[str], groups: Array) -> list[Json]:
    """Return each class's recall and precision, which are None if never tested or answered."""
    recalls = outcomes.by_class(outcomes.truth, groups)
    precisions = outcomes.by_class(outcomes.predicted, groups)
    rows = []
    for label, name in enumerate(names):
        row: Json = {"class": name, "tested": len(set(outcomes.images[outcomes.truth == label]))}
        row["recall"], row["recall_interval"] = recalls.get(label, (None, None))
        row["precision"], row["precision_interval"] = precisions.get(label, (None, None))
        rows.append(row)
    return rows


def calibration(outcomes: Outcomes, probabilities: Array, groups: Array) -> list[Json]:
    """From (tested, classes), tell how often the answer was right in each band of probability."""
    stated = 100 * probabilities[np.arange(len(probabilities)), outcomes.predicted]
    bands = np.digitize(stated, PROBABILITY_BANDS[1:-1])
    limits = list(pairwise(PROBABILITY_BANDS))
    return [
        {
            "band": limits[band],
            "answers": int(np.sum(bands == band)),
            "stated": round(float(stated[bands == band].mean()), 2),
            "right": right,
            "interval": interval,
        }
        for band, (right, interval) in outcomes.by_class(bands, groups).items()
    ]
