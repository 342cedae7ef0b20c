"""How often the peak of a map of evidence lies on the defect that a mask shows."""

from collections.abc import Callable, Iterator
from contextlib import chdir
from pathlib import Path
from typing import cast

import numpy as np
import pandas as pd
from PIL import Image, ImageDraw
from scipy.ndimage import distance_transform_edt

from stretchnet.cli.arguments import parser
from stretchnet.cli.preparing import prepare, request_of, running
from stretchnet.common import Array
from stretchnet.evaluation.answers import Answers
from stretchnet.evaluation.testing import run_trial
from stretchnet.progress import silently

NEAR = 1 / 20  # Of the side of a square with the image's area. That is one cell at 320 pixels.


def _tile_mask(path: Path) -> Array:
    return np.asarray(Image.open(path.with_suffix(".png")).convert("L")) > 127


def _commutator_mask(path: Path) -> Array:
    """Each line of its file is a class, and then an outline's points as shares of the sides."""
    mask = Image.new("1", Image.open(path).size)
    outlines = path.parents[2] / "labels" / path.parent.name / f"{path.stem}.txt"
    for line in outlines.read_text().splitlines():
        points = np.array(line.split()[1:], float).reshape(-1, 2) * mask.size
        if len(points) > 1:
            ImageDraw.Draw(mask).polygon(points.ravel().tolist(), fill=1)
    return np.asarray(mask)


MASKS: dict[str, Callable[[Path], Array]] = {"defects": _tile_mask, "commutators": _commutator_mask}


def _tested(table: pd.DataFrame, work: Path) -> Answers:
    """Return what `evaluate` finds."""
    work.mkdir(parents=True, exist_ok=True)
    table.to_csv(work / "labels.csv", index=False)
    options = parser().parse_args(["evaluate", str(work / "labels.csv"), "--out", str(work)])
    with chdir(work), running(options), silently():
        return run_trial(prepare(options, request_of(options), tested=True), None).scored.results


def peaks(name: str, table: pd.DataFrame, work: Path) -> Iterator[tuple[str, float]]:
    """Each image's map is for its own label, by the model of the split that tested it."""
    results = _tested(table, work)
    surveyed = results.survey
    masks = [MASKS[name](cast(Path, surveyed.entries[image].path)) for image in results.tested]
    rows = np.flatnonzero([mask.any() for mask in masks])
    labels = surveyed.labels[results.tested[rows]]
    found = []
    for row, evidence in zip(rows, results.evidence(rows, labels), strict=True):
        mask = masks[row]
        cell = np.array(np.unravel_index(evidence.argmax(), evidence.shape))
        peak = tuple(((cell + 0.5) * mask.shape / evidence.shape).astype(int))
        near = distance_transform_edt(~mask) <= NEAR * mask.size**0.5
        found.append([mask[peak], mask.mean(), near[peak], near.mean()])
    measures = ["peak on the defect", "on it by chance", "peak near it", "near it by chance"]
    for which, kept in ("", slice(None)), (", of right answers", results.predicted[rows] == labels):
        yield f"images with a mask{which}", len(rows[kept])
        means = 100 * np.mean(np.array(found)[kept], axis=0)
        yield from zip((measure + which for measure in measures), means, strict=True)
