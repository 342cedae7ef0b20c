"""`stretchnet predict`: a row for every image, whether or not it can be read."""

import os
import sys
from argparse import Namespace
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from stretchnet.cli.labelling import Answer, label_images
from stretchnet.cli.outputs import refuse_replacing, table_bytes, write_outputs
from stretchnet.cli.showing import Labelled, map_name, marked_files, page_by_label
from stretchnet.common import StretchnetError, refuse_all
from stretchnet.estimator.model import Model
from stretchnet.estimator.storage import load_model
from stretchnet.files import refuse_unwritable
from stretchnet.images.arrays import Member
from stretchnet.images.listing import Walker, as_text
from stretchnet.images.medmnist import holds_images, list_archive
from stretchnet.images.opening import is_image, remarked
from stretchnet.images.reading import Reading
from stretchnet.images.table import list_table, where_paths_start

COLUMNS = ["path", "label", "runner_up", "margin", "error", "probability", "unfamiliar"]
GROUP_COLUMNS = ["group", "group_label", "group_agreement"]


class Listed(NamedTuple):
    """An image to label, with its name in the output and its group if a table gives one."""

    path: Path | Member
    name: str
    group: str | None = None


def _from_table(table: Path, encoding: str | None) -> list[Listed]:
    listing = list_table(table, encoding, "ignored")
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


def _cells(image: Listed, answer: Answer) -> dict[str, str]:
    numbers = {"margin": answer.margin, "probability": answer.probability}
    return {
        "path": image.name,
        "label": answer.label,
        "runner_up": answer.runner_up,
        "error": answer.error,
        "unfamiliar": {True: "yes", False: "no", None: ""}[answer.unfamiliar],
    } | {name: f"{value:.4f}" for name, value in numbers.items() if value is not None}


def _group_cells(model: Model, name: str | None, members: Sequence[Answer]) -> dict[str, str]:
    """A group gets the class of the highest mean score. Unfamiliar images count last."""
    cells = {"group": name or ""}
    read = [answer for answer in members if not answer.error]
    counted = [answer for answer in read if not answer.unfamiliar] or read
    if counted:
        scores = np.array([answer.scores for answer in counted])
        label = model.classes[scores.mean(axis=0).argmax()]
        agreement = np.mean([answer.label == label for answer in counted])
        cells |= {"group_label": label, "group_agreement": f"{agreement:.4f}"}
    return cells


def _table(
    model: Model, images: Sequence[Listed], answers: Sequence[Answer], maps: Sequence[str]
) -> list[list[str]]:
    """Return the heading and the rows. `maps` names each image's marked picture, if any do."""
    rows = list(map(_cells, images, answers))
    columns = COLUMNS
    if images[0].group is not None:
        columns = [*columns, *GROUP_COLUMNS]
        members = defaultdict(list)
        for image, answer in zip(images, answers, strict=True):
            members[image.group].append(answer)
        groups = {name: _group_cells(model, name, own) for name, own in members.items()}
        rows = [row | groups[image.group] for row, image in zip(rows, images, strict=True)]
    if maps:
        columns = [*columns, "map"]
        for row, name, answer in zip(rows, maps, answers, strict=True):
            row["map"] = "" if answer.error else name
    return [columns, *([row.get(name, "") for name in columns] for row in rows)]


def _refuse_outputs(options: Namespace) -> None:
    inputs = [options.model, *options.images]
    if options.page == options.output:
        raise StretchnetError("--page and --output name the same file.")
    for output in filter(None, [options.output, options.page]):
        if output.exists() and any(path.exists() and output.samefile(path) for path in inputs):
            raise StretchnetError(
                f"{output} is an input too, so it is left alone. Name another output."
            )
        refuse_replacing(output)
        refuse_unwritable(output)
    if options.maps:
        if options.maps.exists() and not options.maps.is_dir():
            raise StretchnetError(f"{options.maps} is a file. --maps takes a folder.")
        if any(options.maps.resolve().is_relative_to(path.resolve()) for path in options.images):
            raise StretchnetError(
                f"{options.maps} is among the images, where a later run would label its pictures. "
                "Put it elsewhere."
            )


def _load(options: Namespace) -> Model:
    model = load_model(options.model, options.pretrained, options.allow)
    model.reader = model.reader.with_choices(Reading(options.planes, options.alpha))
    model.prepare(np.zeros((1, 1, model.reader.channels)))  # A fault here is not an image's.
    if model.familiar is None:
        _note(["A model of release 0.2.0 gives no `probability` or `unfamiliar`. Fit it again."])
    return model


def _summary(output: Path, answers: Sequence[Answer]) -> str:
    failed = sum(bool(answer.error) for answer in answers)
    summary = f"Wrote {output}, with labels for {len(answers) - failed:,} images."
    strange = sum(bool(answer.unfamiliar) for answer in answers)
    if strange:
        summary += f" Unlike the training images: {strange:,}, in its column `unfamiliar`."
    if failed:
        summary += f" {failed:,} more could not be read: see its column `error`."
    return summary


def run(options: Namespace) -> None:
    """Label the images, write the table, and say how many were unfamiliar or unreadable."""
    _refuse_outputs(options)
    model = _load(options)
    images = _find(options.images, options.encoding)
    maps = [map_name(n, image.name) for n, image in enumerate(images, 1)] if options.maps else []
    for name in maps:
        refuse_replacing(options.maps / name)
    answers = label_images(model, [image.path for image in images])
    write_outputs({options.output: table_bytes(_table(model, images, answers, maps))})
    _note(remarked((it.name, answer.remark) for it, answer in zip(images, answers, strict=True)))
    read = [number for number, answer in enumerate(answers) if not answer.error]
    if not read:
        raise StretchnetError(
            f"No image could be read. {options.output} gives the reasons. For "
            f"{images[0].name}, {answers[0].error}."
        )
    print(_summary(options.output, answers))
    labelled = [Labelled(images[n].path, images[n].name, answers[n]) for n in read]
    if options.page:
        write_outputs({options.page: page_by_label(model, labelled, options.output.name).encode()})
        print(f"Wrote {options.page}. It holds copies of the images.")
    if options.maps:
        for number, content in zip(read, marked_files(model, labelled), strict=True):
            write_outputs({options.maps / maps[number]: content})
        print(f"Wrote a picture of each image to {options.maps}, with the evidence marked.")
