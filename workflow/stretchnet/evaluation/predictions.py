"""The rows of a table of predictions. Once it is corrected, it serves as a table of labels."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from stretchnet.common import Array
from stretchnet.evaluation.testing import Trial
from stretchnet.images.corrections import COLUMNS, FOUND_GROUP
from stretchnet.images.listing import Entry, as_text
from stretchnet.images.survey import Survey


class Prediction(NamedTuple):
    """What was said of one image. Its texts are blank where they are not known."""

    entry: Entry
    predicted: str = ""
    probability: float | None = None
    split: str = ""
    found_group: str = ""


def found_groups(groups: Array) -> list[str]:
    """Return a name for each image's group, or a blank if the image is alone in it."""
    shared = np.flatnonzero(np.bincount(groups) > 1)
    names = {group: FOUND_GROUP.format(number) for number, group in enumerate(shared, 1)}
    return [names.get(group, "") for group in groups]


def tested(trial: Trial) -> Iterator[Prediction]:
    """Yield a prediction for each time that an image was tested."""
    surveyed = trial.task.survey
    results = trial.scored.results
    groups = found_groups(trial.scored.grouping.groups)
    for row, (image, predicted) in enumerate(zip(results.tested, results.predicted, strict=True)):
        answer = surveyed.classes[predicted], results.probabilities[row, predicted]
        split = str(results.split_of[row] + 1)
        yield Prediction(surveyed.entries[image], *answer, split, groups[image])


def _place(prediction: Prediction) -> tuple[bool, float, str]:
    """Images with no label come first, the least sure first. The others follow by path."""
    entry = prediction.entry
    return bool(entry.label), 0 if entry.label else prediction.probability or 0, entry.given


def table(surveyed: Survey, predictions: Iterable[Prediction]) -> Iterator[list[str]]:
    """Yield a heading and the rows, which end with the further columns of the user's table."""
    yield COLUMNS + [f"{n} (yours)" if n.lower() in COLUMNS else n for n in surveyed.columns]
    for entry, predicted, probability, split, found_group in sorted(predictions, key=_place):
        yield [
            entry.given,
            entry.label,
            predicted,
            "" if probability is None else f"{probability:.4f}",
            split,
            (entry.group or "") if surveyed.grouped else found_group,
            as_text(entry.path) if isinstance(entry.path, Path) else "",
            *(cell for _, cell in entry.further),
        ]
