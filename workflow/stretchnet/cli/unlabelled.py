"""What `evaluate` and `fit` do with the images whose labels a table leaves blank."""

import sys
from pathlib import Path

from stretchnet.cli.labelling import label_images
from stretchnet.estimator.model import Model
from stretchnet.evaluation.predictions import Prediction
from stretchnet.images.survey import Survey


def predict_unlabelled(model: Model, surveyed: Survey) -> list[Prediction]:
    """Return a prediction for each, which is blank if the image cannot be read."""
    entries = surveyed.unlabelled
    answers = label_images(model, [entry.path for entry in entries])
    pairs = list(zip(entries, answers, strict=True))
    failed = [f"{entry.name}: {answer.error}" for entry, answer in pairs if answer.error]
    if failed:
        print(
            f"Note: Unlabelled images that cannot be read: {len(failed):,}, such as {failed[0]}.",
            file=sys.stderr,
        )
    return [Prediction(entry, answer.label, answer.probability) for entry, answer in pairs]


def way_on(surveyed: Survey, table: Path) -> str:
    """Return what to tell the user of them."""
    return (
        f"{table} starts with the images that have no label ({len(surveyed.unlabelled):,}), the "
        "least sure first. Fill in labels, save it under another name, and give that as DATA."
    )
