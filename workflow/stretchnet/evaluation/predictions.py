"""The rows of predictions.csv."""

from collections.abc import Iterator

import numpy as np

from stretchnet.evaluation.testing import Trial

COLUMNS = ["path", "label", "predicted", "probability", "split", "group"]


def _group_names(trial: Trial) -> list[str]:
    """Return each image's group by the user's name, or else by number if it has several images."""
    surveyed = trial.task.survey
    groups = trial.scored.grouping.groups
    if surveyed.grouped:
        return [entry.group or "" for entry in surveyed.entries]
    shared = np.flatnonzero(np.bincount(groups) > 1)
    names = {group: f"specimen {number}" for number, group in enumerate(shared, 1)}
    return [names.get(group, "") for group in groups]


def predictions(trial: Trial) -> Iterator[list[str]]:
    """Yield a heading, and then a row for each time that an image was tested, by path."""
    surveyed = trial.task.survey
    results = trial.scored.results
    groups = _group_names(trial)
    splits = np.repeat(range(len(results.splits)), [len(split.test) for split in results.splits])
    paths = [surveyed.entries[image].given for image in results.tested]
    yield COLUMNS
    for row in sorted(range(len(paths)), key=paths.__getitem__):
        image = results.tested[row]
        predicted = results.predicted[row]
        yield [
            paths[row],
            surveyed.entries[image].label,
            surveyed.classes[predicted],
            f"{results.probabilities[row, predicted]:.4f}",
            str(splits[row] + 1),
            groups[image],
        ]
