"""Tests the method on new specimens, and perhaps on further shots of known ones."""

import sys
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from stretchnet.classifiers.intervals import Outcomes
from stretchnet.common import Array
from stretchnet.evaluation.answers import Answers, Evaluation
from stretchnet.evaluation.sentences import EARLIER_LEARNING, specimen_notes
from stretchnet.evaluation.task import Task
from stretchnet.images.specimens.finding import Grouping, refuse_too_few

SECOND_SCORE_FROM = 0.1  # The share of images with a look-alike. With fewer, it would tell little.


class Scored(NamedTuple):
    """The results of testing under one grouping of the images."""

    grouping: Grouping
    results: Answers

    def outcomes(self, predicted: Array | None = None) -> Outcomes:
        """Return the method's outcomes, or those of another's answers, `predicted` as (tested,)."""
        tested = self.results.tested
        surveyed = self.results.survey
        answers = self.results.predicted if predicted is None else predicted
        return Outcomes(
            tested, surveyed.labels[tested], answers, crossed=not surveyed.is_test.any()
        )


@dataclass
class Trial:
    """All that an evaluation found, from which its three files are written."""

    task: Task
    notes: list[str]
    scored: Scored
    apart: Scored | None  # With look-alikes on both sides of the splits.


def run_trial(task: Task, splits: int | None) -> Trial:
    """Score on new specimens and, if many images have look-alikes, with those apart too."""
    surveyed = task.survey
    specimens = task.specimens
    together = specimens.together(surveyed.is_test)
    refuse_too_few(surveyed, together)
    notes = specimen_notes(surveyed, specimens, together)
    for note in notes:
        print(f"Note: {note}", file=sys.stderr)
    evaluation = Evaluation(task, splits)
    if task.cache.has_earlier_learning:
        print(f"Note: {EARLIER_LEARNING}", file=sys.stderr)
        notes.append(EARLIER_LEARNING)
    trial = Trial(task, notes, Scored(together, evaluation.score(together)), None)
    if len(np.unique(specimens.look_alikes)) >= SECOND_SCORE_FROM * len(surveyed.entries):
        apart = specimens.with_look_alikes_apart(surveyed.is_test)
        trial.apart = Scored(apart, evaluation.score(apart))
    return trial
