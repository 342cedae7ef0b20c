"""Lists the images of a `.npz` file in MedMNIST's layout."""

import math
import zipfile
from pathlib import Path

import numpy as np

from stretchnet.common import Array, StretchnetError
from stretchnet.images.arrays import Member, shape_and_type
from stretchnet.images.listing import Entry, Listing, Tally, as_text
from stretchnet.machine import memory_budget_mb

PARTS = "train", "val", "test"
LAYOUT = "train_images and train_labels, and optionally the same for val and test"


def holds_images(path: Path) -> bool:
    """Tell whether it is a zip file with an array of images under one of the layout's names."""
    if not (path.is_file() and zipfile.is_zipfile(path)):
        return False
    with zipfile.ZipFile(path) as archive:
        return any(f"{part}_images.npy" in archive.namelist() for part in PARTS)


def _counts(archive: zipfile.ZipFile) -> dict[str, int]:
    """Return the number of images in each part. The arrays must fit in memory together."""
    counts = {}
    size = 0
    for part in PARTS:
        if f"{part}_images.npy" in archive.namelist():
            with archive.open(f"{part}_images.npy") as member:
                shape, dtype = shape_and_type(member)
            if len(shape) < 3:
                raise ValueError(
                    f"{part}_images has the shape {shape}, and not an image in each row"
                )
            counts[part] = shape[0]
            size += math.prod(shape) * dtype.itemsize
    if 2 * size > 1e6 * memory_budget_mb():
        raise ValueError(f"its images take {size / 1e6:,.0f} MB, which is over half of the memory")
    return counts


def _labels(labels: Array, part: str, count: int) -> list[str]:
    if labels.shape not in ((count,), (count, 1)):
        raise ValueError(
            f"{part}_labels has the shape {labels.shape}, and there must be one label for each of "
            f"the {count:,} images"
        )
    if labels.dtype.kind == "f":
        if not (np.isfinite(labels) & (labels == labels.round())).all():
            raise ValueError(f"{part}_labels has values that are not whole numbers")
        labels = labels.astype(int)
    return labels.ravel().astype(str).tolist()


def _listing(path: Path, labelled: bool, tally: Tally) -> Listing:
    listing = Listing()
    with path.open("rb") as stream, np.load(stream, allow_pickle=False) as archive:
        counts = _counts(archive.zip)
        if not counts:
            raise ValueError(f"it needs the arrays {LAYOUT}. It has {', '.join(archive.files[:8])}")
        for part, count in counts.items():
            if labelled and f"{part}_labels" not in archive:
                raise ValueError(f"it has {part}_images, but no {part}_labels")
            labels = _labels(archive[f"{part}_labels"], part, count) if labelled else [""] * count
            for number, label in enumerate(labels):
                tally(label, part == "test")
                name = f"{part}_images[{number}]"
                image = Member(path, f"{part}_images", number)
                listing.entries.append(Entry(image, name, label, part == "test", given=name))
    return listing


def list_archive(path: Path, labelled: bool = True, tally: Tally = lambda *_: None) -> Listing:
    """List a file's images. Those for validation train here, since the method holds out its own."""
    if not zipfile.is_zipfile(path):
        raise StretchnetError(f"{as_text(path)} is not a .npz file, or is cut short or damaged.")
    try:
        return _listing(path, labelled, tally)
    except (ValueError, EOFError, zipfile.BadZipFile) as error:
        raise StretchnetError(f"{as_text(path)} cannot be used as it is: {error}.") from error
