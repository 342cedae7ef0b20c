"""`stretchnet predict`: a row for every image, whether or not it can be read."""

import os
import sys
from argparse import Namespace
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from stretchnet.classifiers.levelling import probabilities
from stretchnet.cli.outputs import refuse_replacing, table_bytes, write_outputs
from stretchnet.common import Array, StretchnetError, refuse_all
from stretchnet.estimator.model import Model, chunks, ranked
from stretchnet.estimator.storage import load_model
from stretchnet.files import refuse_unwritable
from stretchnet.images.arrays import Member
from stretchnet.images.listing import Walker, as_text
from stretchnet.images.medmnist import holds_images, list_archive
from stretchnet.images.opening import is_image, remarked
from stretchnet.images.reading import Reading
from stretchnet.images.table import list_table, where_paths_start
from stretchnet.progress import progress

COLUMNS = ["path", "label", "runner_up", "margin", "error", "probability", "unfamiliar"]
GROUP_COLUMNS = ["group", "group_label", "group_agreement"]


class Listed(NamedTuple):
    """An image to label, with its name in the output and its group if a table gives one."""

    path: Path | Member
    name: str
    group: str | None = None


def _from_table(table: Path, encoding: str | None) -> list[Listed]:
    listing = list_table(table, encoding, labelled=False)
    refuse_all(f"{as_text(table)} cannot be used as it is:", listing.problems)
    _note([*listing.notes, *listing.doubts])
    if listing.entries and not any(os.path.lexists(str(entry.path)) for entry in listing.entries):
        advice = where_paths_start(table, listing.entries[0])
        raise StretchnetError(f"None of the images in {as_text(table)} exists. {advice}")
    return [Listed(entry.path, entry.given, entry.group) for entry in listing.entries]


def _from_paths(given: Sequence[Path]) -> list[Listed]:
    walker = Walker()
    images = [
        image for path in given for image in (walker.images(path) if path.is_dir() else [path])
    ]
    refuse_all("These folders cannot be read:", walker.problems)
    _note(walker.notes())
    return [Listed(path, as_text(path)) for path in dict.fromkeys(images)]


def _note(notes: Iterable[str]) -> None:
    for note in notes:
        print(f"Note: {note}", file=sys.stderr)


def _find(given: Sequence[Path], encoding: str | None) -> list[Listed]:
    missing = (as_text(path) for path in given if not os.path.lexists(path))
    refuse_all("These do not exist:", missing)
    if len(given) == 1 and holds_images(given[0]):
        entries = list_archive(given[0], labelled=False).entries
        return [Listed(entry.path, entry.given) for entry in entries]
    is_table = len(given) == 1 and given[0].is_file() and not is_image(given[0])
    images = _from_table(given[0], encoding) if is_table else _from_paths(given)
    if not images:
        raise StretchnetError(f"There are no images in {', '.join(map(as_text, given))}.")
    return images


@dataclass
class Answer:
    """One image's row of the output, and what its group's label is computed from."""

    cells: dict[str, str]
    remark: str = ""
    scores: Array | None = None  # Each class's, with all classes weighing the same.


def _answers(model: Model, images: Sequence[Listed]) -> list[Answer]:
    answers = [Answer({"path": image.name}) for image in images]
    read = []
    prepared = []
    for image, answer in zip(images, answers, strict=True):
        try:
            picture = model.reader(image.path)
            prepared.append(model.prepare(picture.pixels))
            read.append(answer)
            answer.remark = picture.remark
        except StretchnetError as error:
            answer.cells["error"] = as_text(str(error))
    if not prepared:
        return answers
    decisions, chances, unfamiliar = model.judge(prepared)
    scores = decisions if model.sharpness is None else probabilities(decisions, model.sharpness)
    best, second, margins = ranked(decisions)
    for row, answer in enumerate(read):
        answer.scores = scores[row]
        answer.cells["label"] = model.classes[best[row]]
        answer.cells["runner_up"] = model.classes[second[row]]
        answer.cells["margin"] = f"{margins[row]:.4f}"
        if chances is not None and unfamiliar is not None:
            answer.cells["probability"] = f"{chances[row, best[row]]:.4f}"
            answer.cells["unfamiliar"] = "yes" if unfamiliar[row] else "no"
    return answers


def _label_groups(model: Model, images: Sequence[Listed], answers: Sequence[Answer]) -> None:
    """A group gets the class of the highest mean score. Unfamiliar images count last."""
    groups = defaultdict(list)
    for image, answer in zip(images, answers, strict=True):
        groups[image.group].append(answer)
    for name, members in groups.items():
        cells = {"group": name or ""}
        read = [answer for answer in members if answer.scores is not None]
        familiar = [answer for answer in read if answer.cells.get("unfamiliar") != "yes"]
        counted = familiar or read
        if counted:
            scores = np.array([answer.scores for answer in counted])
            label = model.classes[scores.mean(axis=0).argmax()]
            agreement = np.mean([answer.cells["label"] == label for answer in counted])
            cells |= {"group_label": label, "group_agreement": f"{agreement:.4f}"}
        for answer in members:
            answer.cells |= cells


def _refuse_output(output: Path, inputs: Sequence[Path]) -> None:
    if output.exists() and any(path.exists() and output.samefile(path) for path in inputs):
        raise StretchnetError(
            f"{output} is an input too, so it is left alone. Name another output."
        )
    refuse_replacing(output)
    refuse_unwritable(output)


def _load(options: Namespace) -> Model:
    model = load_model(options.model, options.pretrained, options.allow)
    model.reader = model.reader.with_choices(Reading(options.planes, options.alpha))
    model.prepare(np.zeros((1, 1, model.reader.channels)))  # A fault here is not an image's.
    if model.familiar is None:
        _note(["A model of release 0.2.0 gives no `probability` or `unfamiliar`. Fit it again."])
    return model


def run(options: Namespace) -> None:
    """Label the images, write the table, and say how many were unfamiliar or unreadable."""
    _refuse_output(options.output, [options.model, *options.images])
    model = _load(options)
    images = _find(options.images, options.encoding)
    answers: list[Answer] = []
    with progress("predicting", total=len(images), unit="image") as meter:
        for chunk in chunks(images):
            answers += _answers(model, chunk)
            meter.update(len(chunk))
    columns = COLUMNS
    if images[0].group is not None:
        columns = [*COLUMNS, *GROUP_COLUMNS]
        _label_groups(model, images, answers)
    rows = ([answer.cells.get(name, "") for name in columns] for answer in answers)
    write_outputs({options.output: table_bytes([columns, *rows])})
    _note(remarked((answer.cells["path"], answer.remark) for answer in answers))
    failed = sum("error" in answer.cells for answer in answers)
    if failed == len(answers):
        raise StretchnetError(
            f"No image could be read. {options.output} gives the reasons. For "
            f"{answers[0].cells['path']}, {answers[0].cells['error']}."
        )
    summary = f"Wrote {options.output}, with labels for {len(answers) - failed:,} images."
    strange = sum(answer.cells.get("unfamiliar") == "yes" for answer in answers)
    if strange:
        summary += f" Unlike the training images: {strange:,}, in its column `unfamiliar`."
    if failed:
        summary += f" {failed:,} more could not be read: see its column `error`."
    print(summary)
