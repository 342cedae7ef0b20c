"""Checks all of a user's images before anything is computed, and puts them in a fixed order."""

import itertools
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from stretchnet.common import MOST_LINES, Array, StretchnetError, refuse_all
from stretchnet.datasets.grouping import joined_groups
from stretchnet.datasets.sources import USERS_IMAGES, Source
from stretchnet.datasets.splits import Protocol
from stretchnet.files import digest
from stretchnet.images.image_set import ImageSet, Probe, channel_problems
from stretchnet.images.kinship import filled, inner_folders, names_specimens
from stretchnet.images.listing import Entry, Listing, Tally, as_text, list_folders
from stretchnet.images.masks import Candidate, find_masks
from stretchnet.images.medmnist import list_archive
from stretchnet.images.names import ambiguities
from stretchnet.images.opening import MISSING, remarked, why_absent
from stretchnet.images.probing import probe_files
from stretchnet.images.reading import Reading
from stretchnet.images.table import Labels, list_table, where_paths_start

MOST_IMAGES = 20_000
MOST_CLASSES = 1_000
Probed = list[tuple[Entry, Probe]]


class Collection(NamedTuple):
    """Where a user's images are, and which of them count."""

    path: str
    skip_unreadable: bool = False
    tested: bool = True  # If not, any test set is left out, and a class needs one image less.
    exclude: tuple[str, ...] = ()
    encoding: str | None = None  # Of a table.
    reading: Reading = Reading()
    include: tuple[str, ...] = ()
    unlabelled: bool = False  # Whether a table may leave labels blank.

    def counts(self, label: str, is_test: bool) -> bool:
        """Tell whether an image of that class, and on that side, takes part."""
        kept = Protocol(include=self.include, exclude=self.exclude).keeps(label)
        return kept and (self.tested or not is_test)


@dataclass
class Survey:
    """A user's checked images, in the order of their labels and pixels, and not of their names."""

    title: str
    entries: list[Entry]
    probes: list[Probe]
    notes: list[str]
    reading: Reading
    unlabelled: list[Entry]  # They are not checked, and take no part in training.

    @cached_property
    def images(self) -> ImageSet:
        """The images, ready to be read."""
        paths = [entry.path for entry in self.entries]
        names = [entry.name for entry in self.entries]
        return ImageSet(paths, names, self.probes, self.is_test, self.reading)

    @cached_property
    def classes(self) -> list[str]:
        """The classes' names, sorted."""
        return sorted({entry.label for entry in self.entries})

    @cached_property
    def labels(self) -> Array:
        """Each image's place in `classes`, as (images,)."""
        numbers = {name: number for number, name in enumerate(self.classes)}
        return np.array([numbers[entry.label] for entry in self.entries], int)

    @cached_property
    def is_test(self) -> Array:
        """Whether each image is in a given test set, as (images,)."""
        return np.array([entry.is_test for entry in self.entries], bool)

    @cached_property
    def columns(self) -> dict[str, list[str]]:
        """The table's further columns, with a value for each entry. A value may be blank."""
        columns: dict[str, list[str]] = {}
        for entry in self.entries:
            for name, value in entry.further:
                columns.setdefault(name, []).append(value)
        return columns

    @cached_property
    def grouped(self) -> bool:
        """Whether the user gave groups."""
        return any(entry.group is not None for entry in self.entries)

    @cached_property
    def groups(self) -> Array:
        """A number for each image, shared with its given group and with its exact copies."""
        return joined_groups(self.images.digests, [entry.group for entry in self.entries])

    @cached_property
    def kinships(self) -> dict[str, list[str]]:
        """Without given groups, all else that names the specimens, with a value for each entry."""
        if self.grouped:
            return {}
        labels = [entry.label for entry in self.entries]
        paths = [entry.given_path for entry in self.entries]
        namings = {f"column {name!r}": filled(cells) for name, cells in self.columns.items()}
        namings["folder"] = inner_folders(paths, labels)
        namings["DICOM PatientID"] = [probe.form.patient for probe in self.probes]
        return {
            name: values
            for name, values in namings.items()
            if names_specimens(name, values, labels)
        }

    @cached_property
    def digest(self) -> str:
        """A fingerprint of the pixels, the labels, the test set and all that links the images."""
        pixels = self.images.digests.tolist()
        kin = list(map(joined_groups, self.kinships.values()))
        facts = self.classes, self.grouped, self.images.separate
        return digest(pixels, *facts, self.labels, self.is_test, self.groups, *kin)

    @cached_property
    def working_bytes(self) -> int:
        """About the memory that reading the largest image takes, and comparing all the images."""
        return self.images.working_bytes + len(self.entries) * (50_000 + 4 * len(self.entries))

    @cached_property
    def one_size(self) -> tuple[int, ...] | None:
        """The height and width of the images, if they are the same for all."""
        sizes = {probe.shape[:2] for probe in self.probes}
        return sizes.pop() if len(sizes) == 1 else None

    @cached_property
    def source(self) -> Source:
        """The images, described as a published data set is."""
        shape = *(self.one_size or (self.images.side,) * 2), self.images.channels
        counts = int(np.sum(~self.is_test)), int(np.sum(self.is_test))
        title = f"own images ({self.title})"
        return Source(USERS_IMAGES, title, "folders", counts, len(self.classes), shape, {})


def _tally(collection: Collection) -> Tally:
    """Return a tally that stops a listing as soon as that passes a limit."""
    labels: set[str] = set()
    numbers = itertools.count(1)

    def tally(label: str, is_test: bool) -> None:
        if collection.counts(label, is_test):
            labels.add(label)
            if next(numbers) > MOST_IMAGES:
                refuse(MOST_IMAGES, "images")
            if len(labels) > MOST_CLASSES:
                refuse(MOST_CLASSES, "classes")

    def refuse(most: int, what: str) -> None:
        path = as_text(collection.path)
        raise StretchnetError(f"{path} has more than {most:,} {what}, which is the limit.")

    return tally


def _list(collection: Collection) -> Listing:
    path = Path(collection.path)
    tally = _tally(collection)
    if not path.exists() and not path.is_symlink():
        raise StretchnetError(f"{as_text(path)} does not exist.")
    cause = "" if path.is_dir() else why_absent(path)
    if cause:
        raise StretchnetError(f"{as_text(path)}: {as_text(cause)}.")
    if path.is_dir():
        listing = list_folders(path, tally)
    elif path.suffix.lower() == ".npz":
        listing = list_archive(path, tally=tally)
    else:
        labels: Labels = "optional" if collection.unlabelled else "required"
        listing = list_table(path, collection.encoding, labels, tally)
    test_images = sum(entry.is_test for entry in listing.entries)
    if test_images and not collection.tested:
        listing.notes.append(f"Left out the {test_images} test images.")
    listing.entries = [e for e in listing.entries if collection.counts(e.label, e.is_test)]
    return listing


def _first(items: list[str]) -> list[str]:
    if len(items) <= MOST_LINES:
        return items
    return [
        *items[: MOST_LINES - 1],
        f"{items[MOST_LINES - 1]} (and {len(items) - MOST_LINES:,} more)",
    ]


def _without_masks(pairs: Probed, notes: list[str]) -> Probed:
    masks = find_masks([Candidate(e.given_path, e.label, probe.flat) for e, probe in pairs])
    if any(masks):
        notes.append(
            f"Skipped {sum(masks):,} masks or annotations of other images, such as "
            f"{pairs[masks.index(True)][0].name}."
        )
    return [pair for pair, is_mask in zip(pairs, masks, strict=True) if not is_mask]


def _settle_copies(pairs: Probed, notes: list[str]) -> Probed:
    """Note each picture that occurs twice, and keep none both in training and in a test set."""
    copies = defaultdict(list)
    for entry, probe in pairs:
        copies[probe.digest].append(entry)
    conflicts = (
        "; ".join(_first([f"{entry.name} is {entry.label!r}" for entry in same]))
        for same in copies.values()
        if len({entry.label for entry in same}) > 1
    )
    notes += [f"One picture has conflicting labels: {names}." for names in _first(list(conflicts))]
    twice = [same for same in copies.values() if len(same) > 1]
    if twice:
        notes.append(
            f"Pictures that occur more than once: {len(twice)}, such as {twice[0][0].name} and "
            f"{twice[0][1].name}. Copies stay on one side of each split."
        )
    tested = {probe.digest for entry, probe in pairs if entry.is_test}
    leaked = {entry for entry, probe in pairs if probe.digest in tested and not entry.is_test}
    if leaked:
        names = ", ".join(_first(sorted(entry.name for entry in leaked)))
        notes.append(f"Left out of training, as copies of test images: {names}.")
    return [pair for pair in pairs if pair[0] not in leaked]


def _name_problems(entries: Sequence[Entry]) -> Iterator[str]:
    yield from ambiguities("labels", ((entry.label, entry.name) for entry in entries))
    grouped = [(entry.group, entry) for entry in entries if entry.group is not None]
    yield from ambiguities("groups", ((group, entry.name) for group, entry in grouped))
    sides: dict[str, dict[bool, Entry]] = defaultdict(dict)
    for group, entry in grouped:
        sides[group].setdefault(entry.is_test, entry)
    for group, both in sides.items():
        if len(both) > 1:
            yield f"group {group!r} is in train, {both[False].name}, and test, {both[True].name}"


def _class_problems(surveyed: Survey, empty: Sequence[str], tested: bool) -> Iterator[str]:
    """A class needs something to fit, to validate, and to test unless there is a test set."""
    needed = 2 + (tested and not surveyed.is_test.any())
    names = sorted({*surveyed.classes, *empty})
    if len(names) < 2:
        there = (
            f"only {names[0]!r}"
            if names
            else "none. Put each class's images in a folder of its own"
        )
        yield f"at least 2 classes are needed, but there is {there}"
    for name in names:
        label = surveyed.classes.index(name) if name in surveyed.classes else -1
        in_class = surveyed.labels == label
        training = in_class & ~surveyed.is_test
        images = np.sum(training)
        count = len(set(surveyed.groups[training]))
        if in_class.any() and not images:
            yield f"class {name!r} is in the test set only"
        elif count < needed:
            unit = "distinct images" if count < images else "images"
            unit = "groups" if surveyed.grouped else unit
            yield f"class {name!r} needs at least {needed} {unit}, and has {count}"


def _advice(collection: Collection, listing: Listing, bad: Probed) -> list[str]:
    """Return the lines that may explain the problems, or get past them."""
    lines = [*listing.doubts, *(note for note in listing.notes if note.startswith("Skipped"))]
    missing = [entry for entry, probe in bad if probe.problem == MISSING]
    if missing and not Path(collection.path).is_dir():
        lines.append(where_paths_start(Path(collection.path), missing[0]))
    if any(problem.endswith("its label is blank") for problem in listing.problems):
        lines.append("With --unlabelled, `evaluate` and `fit` predict the labels that are blank.")
    if bad and not collection.skip_unreadable and len(missing) < len(listing.entries):
        lines.append("--skip-unreadable, or `skip_unreadable: true`, leaves out bad images.")
    return lines


def _column_notes(surveyed: Survey) -> Iterator[str]:
    for name in surveyed.kinships:
        yield (
            f"The {name} seems to name specimens, so images that share it stay on one side of "
            "each split. To decide that yourself, give a table with a column called group."
        )
    unused = [name for name in surveyed.columns if f"column {name!r}" not in surveyed.kinships]
    if unused:
        yield f"These columns play no part in training: {', '.join(unused)}."


@cache
def survey(collection: Collection) -> Survey:
    """List and check a user's images. It raises with all the problems at once."""
    listing = _list(collection)
    probes = probe_files([entry.path for entry in listing.entries], collection.reading)
    pairs = list(zip(listing.entries, probes, strict=True))
    bad = [pair for pair in pairs if pair[1].problem]
    good = _without_masks([pair for pair in pairs if not pair[1].problem], listing.notes)
    unreadable = [f"{entry.name}: {as_text(probe.problem)}" for entry, probe in bad]
    problems = [*listing.problems, *_name_problems(listing.entries)]
    problems += channel_problems([entry.name for entry, _ in good], [probe for _, probe in good])
    advice = _advice(collection, listing, bad)
    notes = listing.doubts + listing.notes
    if collection.skip_unreadable and good:
        skipped = [f"Skipped {line}." for line in _first(unreadable)]
        notes += skipped
        advice += skipped
    else:
        problems += unreadable
    notes += remarked((entry.name, probe.remark) for entry, probe in good)
    pairs = _settle_copies(good, notes)
    pairs.sort(key=lambda pair: (pair[0].label, pair[1].digest, pair[0].is_test, pair[0].name))
    title = as_text(Path(collection.path).resolve().name)
    entries = [entry for entry, _ in pairs]
    probes = [probe for _, probe in pairs]
    surveyed = Survey(title, entries, probes, notes, collection.reading, listing.unlabelled)
    named = {*listing.empty, *collection.include, *(entry.label for entry, _ in [*good, *bad])}
    empty = {label for label in named if collection.counts(label, is_test=False)}
    if good or not bad:  # With no image to read, every class would be too small.
        problems += _class_problems(surveyed, sorted(empty), collection.tested)
    refuse_all(f"{as_text(collection.path)} cannot be used as it is:", problems, advice)
    notes += _column_notes(surveyed)
    return surveyed
