"""What names an image's specimen where the user gave no groups: a column, a folder or a tag."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import PurePosixPath

from stretchnet.images.layout import is_split_name
from stretchnet.images.names import NO_VALUE

SPECIMEN_WORDS = "patient", "subject", "specimen", "participant", "donor", "animal", "slide"
LEAST_FOR_EACH_CLASS = 3  # With fewer values, a column names kinds or sites, and not specimens.
LEAST_AGREEMENT = 0.5  # Beyond chance, between the labels of two images that have one value.


def _pairs(counts: Counter) -> int:
    return sum(count * (count - 1) for count in counts.values())


def filled(values: Sequence[str]) -> list[str]:
    """Return the values, with a blank for each that stands for none."""
    return ["" if value in NO_VALUE or value == "NA" else value for value in values]


def names_specimens(title: str, values: Sequence[str], labels: Sequence[str]) -> bool:
    """Tell whether many values repeat, and the `title` or the labels say that they are specimens.

    The labels say so if images with one value mostly have one class.
    """
    rows = [(value, label) for value, label in zip(values, labels, strict=True) if value]
    counts = Counter(value for value, _ in rows)
    if not _pairs(counts) or len(counts) < LEAST_FOR_EACH_CLASS * len(set(labels)):
        return False
    if any(word in title.lower() for word in SPECIMEN_WORDS):
        return True
    by_chance = _pairs(Counter(labels)) / (len(labels) * (len(labels) - 1))
    agreement = _pairs(Counter(rows)) / _pairs(counts)
    return agreement - by_chance >= LEAST_AGREEMENT * (1 - by_chance)


def inner_folders(paths: Sequence[PurePosixPath], labels: Sequence[str]) -> list[str]:
    """Return each image's folder, less the names of splits, or a blank if it is the class's own."""
    folders = [
        PurePosixPath(*(part for part in path.parent.parts if not is_split_name(part)))
        for path in paths
    ]
    of_class = defaultdict(set)
    for folder, label in zip(folders, labels, strict=True):
        of_class[label].add(folder)
    return [
        "" if folder.name in (label, "") or len(of_class[label]) == 1 else str(folder)
        for folder, label in zip(folders, labels, strict=True)
    ]
