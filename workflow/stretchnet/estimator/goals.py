"""What a user asks a model to catch, and how it did on the images that it left out."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from stretchnet.classifiers.catching import Catch, catch_for, raised, specimens_needed
from stretchnet.classifiers.intervals import Outcomes
from stretchnet.classifiers.levelling import LeftOut
from stretchnet.common import Array, BadValueError, Json
from stretchnet.datasets.grouping import groups_in_classes
from stretchnet.parsing.spelling import suggest


class Goal(NamedTuple):
    """A class, and the share of its new images that must get its label. That is between 0 and 1."""

    name: str
    share: float

    def check(self, labels: Array, groups: Array, classes: Sequence[str]) -> None:
        """Raise unless the images of those `labels` and `groups` can place its threshold."""
        if self.name not in classes:
            raise BadValueError(
                f"There is no class {self.name!r} to catch. {suggest(self.name, classes)}"
            )
        specimens = groups_in_classes(labels, groups, len(classes))[classes.index(self.name)]
        needed = specimens_needed(self.share)
        if specimens < needed:
            raise BadValueError(
                f"To catch {100 * self.share:g}% of {self.name!r}, {needed:,} of its specimens "
                f"must be scored when left out, and there are {specimens:,}. They allow up to "
                f"{1000 * specimens // (specimens + 1) / 10:g}%."
            )

    def catch(self, left_out: LeftOut, classes: Sequence[str]) -> Catch | None:
        """Return the threshold that meets it."""
        self.check(left_out.labels, left_out.groups, classes)
        return catch_for(left_out, classes.index(self.name), self.share)


def left_out_scores(left_out: LeftOut, catch: Catch | None, classes: Sequence[str]) -> Json | None:
    """Return the scores in percent, under any threshold, or None if no image could be left out."""
    if not len(left_out.rows):
        return None
    decisions = raised(left_out.decisions, catch)
    images = np.arange(len(decisions))
    outcomes = Outcomes(images, left_out.labels, decisions.argmax(axis=1), crossed=True)
    recalls = outcomes.by_class(outcomes.truth, left_out.groups)
    return {
        "images": len(images),
        "balanced_accuracy": outcomes.balanced_accuracy(),
        "interval": outcomes.interval(left_out.groups),
        "recall": {classes[label]: recall for label, (recall, _) in recalls.items()},
    }
