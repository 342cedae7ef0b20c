"""The pictures that `predict` writes on request: a page of them by label, and a file for each."""

from collections.abc import Iterator, Sequence
from pathlib import Path, PurePosixPath
from typing import NamedTuple

import numpy as np

from stretchnet.cli.labelling import Answer
from stretchnet.common import Array
from stretchnet.estimator.model import EVIDENCE_CHUNK, Model, chunks
from stretchnet.evaluation.templating import filled
from stretchnet.evaluation.thumbnails import marked, marked_file
from stretchnet.images.arrays import Member
from stretchnet.progress import progress

MOST_FOR_A_LABEL = 60
MOST_ON_A_PAGE = 600


class Labelled(NamedTuple):
    """An image that could be read, with its name in the table and what the model said."""

    path: Path | Member
    name: str
    answer: Answer


def _with_evidence(model: Model, images: Sequence[Labelled]) -> Iterator[tuple[Array, Array]]:
    """Yield each image's pixels, and the map of the evidence for its label."""
    for chunk in chunks(progress("finding evidence", images, unit="image"), EVIDENCE_CHUNK):
        pixels = [model.reader(image.path).pixels for image in chunk]
        labels = np.array([model.classes.index(image.answer.label) for image in chunk])
        yield from zip(pixels, model.evidence(pixels, labels), strict=True)


def map_name(number: int, name: str) -> str:
    """Return what the marked picture is called, for the image in that row of the table."""
    stem = PurePosixPath(name.replace("\\", "/")).stem[:40]
    return f"{number}_{''.join(c if c.isalnum() else '_' for c in stem)}.jpg"


def marked_files(model: Model, images: Sequence[Labelled]) -> Iterator[bytes]:
    """Yield a JPEG file for each image, with the evidence for its label marked."""
    return (marked_file(*pair) for pair in _with_evidence(model, images))


def page_by_label(model: Model, images: Sequence[Labelled], table: str) -> str:
    """Return a page with each label's least sure images. `table` names the file that has all."""
    by_label: dict[str, list[Labelled]] = {}
    for image in sorted(images, key=lambda it: (it.answer.probability or 0, it.answer.margin)):
        by_label.setdefault(image.answer.label, []).append(image)
    most = min(MOST_FOR_A_LABEL, max(1, MOST_ON_A_PAGE // len(by_label)))
    shown = [image for own in by_label.values() for image in own[:most]]
    rows = [
        vars(image.answer) | {"image": image.name} | marked(*pair)
        for image, pair in zip(shown, _with_evidence(model, shown), strict=True)
    ]
    labels = [
        {"name": name, "count": len(own), "shown": [row for row in rows if row["label"] == name]}
        for name, own in sorted(by_label.items())
    ]
    return filled("labels.html", labels=labels, table=table)
