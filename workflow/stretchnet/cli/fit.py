"""`stretchnet fit`: train on all of the images but a given test set, and write the model."""

import sys
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from stretchnet.classifiers.catching import raised
from stretchnet.classifiers.levelling import LeftOut, probabilities
from stretchnet.cli.outputs import table_bytes, write_outputs
from stretchnet.cli.preparing import prepare, refuse_as_output, request_of, running
from stretchnet.cli.unlabelled import predict_unlabelled, way_on
from stretchnet.cli.work_folder import working_in
from stretchnet.common import Array
from stretchnet.datasets.grouping import groups_in_classes
from stretchnet.estimator.choosing import has_choice
from stretchnet.estimator.goals import Goal
from stretchnet.estimator.model import Model
from stretchnet.estimator.model_zip import refuse_replacing
from stretchnet.estimator.storage import save_model
from stretchnet.estimator.training import examples_among, fit_model
from stretchnet.evaluation.predictions import Prediction, found_groups, table
from stretchnet.evaluation.sentences import EARLIER_LEARNING
from stretchnet.images.listing import as_label
from stretchnet.images.survey import Survey


def _note_lone_specimens(surveyed: Survey, groups: Array) -> None:
    counts = groups_in_classes(surveyed.labels, groups, len(surveyed.classes))
    lone = [repr(surveyed.classes[label]) for label in np.flatnonzero(counts == 1)]
    if lone:
        print(
            f"Note: All images of {' and of '.join(lone)} seem to show one specimen. The model "
            "knows that one, and nothing shows how it will do on another.",
            file=sys.stderr,
        )


def _labelled(
    model: Model, left_out: LeftOut, surveyed: Survey, groups: Array
) -> Iterator[Prediction]:
    """Yield each training image, with what it got when it was left out, if it was."""
    decisions = left_out.decisions
    chances = probabilities(decisions, left_out.sharpness, model.mix)
    best = raised(decisions, model.catch).argmax(axis=1)
    answers = {
        image: (model.classes[label], own[label])
        for image, label, own in zip(left_out.rows, best, chances, strict=True)
    }
    for image, (entry, group) in enumerate(
        zip(surveyed.entries, found_groups(groups), strict=True)
    ):
        yield Prediction(entry, *answers.get(image, ("", None)), found_group=group)


def _tell_scores(model: Model, goal: Goal | None) -> None:
    scores = model.training["left_out"]
    if not scores:
        return
    low, high = scores["interval"]
    print(
        f"With each specimen left out, its balanced accuracy is {scores['balanced_accuracy']:.1f}% "
        f"(95% interval {low:.1f} to {high:.1f}). Its choices saw those images, so `evaluate` is "
        "the fairer test."
    )
    if goal:
        others = [recall for name, recall in scores["recall"].items() if name != goal.name]
        print(
            f"At its threshold, it caught {scores['recall'][goal.name]:.1f}% of {goal.name!r}, "
            f"and got {np.mean(others):.1f}% of the rest right."
        )


def run(options: Namespace) -> None:
    """Train a model, write its file, and say what was chosen and how it scored."""
    path: Path = options.model
    predictions = path.with_name(f"{path.stem}.predictions.csv")
    refuse_replacing(path)
    if options.unlabelled:
        refuse_as_output(predictions, options.data)
    request = request_of(options)
    goal = Goal(as_label(options.catch[0]), options.catch[1]) if options.catch else None
    with working_in(path.with_name(f".{path.name}.work"), options.keep_work), running(options):
        surveyed, recipe, cache, specimens, _ = prepare(options, request, tested=False)
        labels = surveyed.labels
        groups = specimens.together(surveyed.is_test).groups
        _note_lone_specimens(surveyed, groups)
        examples = examples_among(np.arange(len(labels)), labels, groups, recipe.seed)
        model, left_out = fit_model(
            surveyed.images, cache, examples, recipe, surveyed.classes, goal
        )
        save_model(model, path)
        if surveyed.unlabelled:
            rows = [
                *predict_unlabelled(model, surveyed),
                *_labelled(model, left_out, surveyed, groups),
            ]
            write_outputs({predictions: table_bytes(table(surveyed, rows))})
    if cache.has_earlier_learning:
        print(f"Note: {EARLIER_LEARNING}", file=sys.stderr)
    if has_choice(recipe):
        print(f"It chose {model.training['chosen']}.")
    _tell_scores(model, goal)
    print(
        f"Wrote {path} ({path.stat().st_size / 1e6:.0f} MB). "
        "It holds features of the training images, so share it only as you would them."
    )
    if surveyed.unlabelled:
        print(way_on(surveyed, predictions))
