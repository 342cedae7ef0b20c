"""Labels images with a model. One that cannot be read gets an answer too."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from stretchnet.classifiers.levelling import probabilities
from stretchnet.common import Array, StretchnetError
from stretchnet.estimator.model import Model, chunks, ranked
from stretchnet.images.arrays import Member
from stretchnet.images.listing import as_text
from stretchnet.progress import progress


@dataclass
class Answer:
    """What a model says of one image, or else the `error` that reading it gave."""

    error: str = ""
    remark: str = ""
    label: str = ""
    runner_up: str = ""
    margin: float | None = None
    probability: float | None = None  # A model of release 0.2.0 gives none, nor the next.
    unfamiliar: bool | None = None
    scores: Array | None = None  # Each class's, with all classes weighing the same.


def _answers(model: Model, paths: Sequence[Path | Member]) -> list[Answer]:
    answers = [Answer() for _ in paths]
    read = []
    prepared = []
    for path, answer in zip(paths, answers, strict=True):
        try:
            picture = model.reader(path)
            prepared.append(model.prepare(picture.pixels))
            read.append(answer)
            answer.remark = picture.remark
        except StretchnetError as error:
            answer.error = as_text(str(error))
    if not prepared:
        return answers
    decisions, chances, unfamiliar = model.judge(prepared)
    scores = decisions if model.sharpness is None else probabilities(decisions, model.sharpness)
    best, second, margins = ranked(decisions)
    for row, answer in enumerate(read):
        answer.scores = scores[row]
        answer.label = model.classes[best[row]]
        answer.runner_up = model.classes[second[row]]
        answer.margin = float(margins[row])
        if chances is not None and unfamiliar is not None:
            answer.probability = float(chances[row, best[row]])
            answer.unfamiliar = bool(unfamiliar[row])
    return answers


def label_images(model: Model, paths: Sequence[Path | Member]) -> list[Answer]:
    """Return an answer for each image."""
    answers: list[Answer] = []
    with progress("predicting", total=len(paths), unit="image") as meter:
        for chunk in chunks(paths):
            answers += _answers(model, chunk)
            meter.update(len(chunk))
    return answers
