"""Finds a user's images in folders. Nothing is decoded here."""

import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path, PurePosixPath
from typing import NamedTuple, TypeAlias

from stretchnet.images.arrays import Member
from stretchnet.images.layout import Layout
from stretchnet.images.opening import is_image, why_absent

# It is told each image's label and whether it is a test image, and raises once there are too many.
Tally: TypeAlias = Callable[[str, bool], None]
CLUTTER = {"__macosx", "__pycache__", "@eadir", "$recycle.bin", "system volume information"}
CLUTTER |= {"dicomdir"}  # The index of a DICOM disc.


class Entry(NamedTuple):
    """One image that was listed, with what its folder or its row says of it."""

    path: Path | Member
    name: str  # How messages refer to it.
    label: str
    is_test: bool = False
    group: str | None = None
    further: tuple[tuple[str, str], ...] = ()  # The name and the cell of a table's other columns.
    given: str = ""  # The path as the table has it, or from the folder that was listed.

    @property
    def given_path(self) -> PurePosixPath:
        """The path as it was given, with forward slashes."""
        return PurePosixPath(self.given.replace("\\", "/"))


@dataclass
class Listing:
    """The images that were found, and what the user should be told about them."""

    entries: list[Entry] = field(default_factory=list)
    unlabelled: list[Entry] = field(default_factory=list)
    empty: list[str] = field(default_factory=list)  # Classes that have a folder and no image.
    notes: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)  # Notes that may explain a problem.


def as_text(name: str | Path) -> str:
    """Spell a name alike on every file system, so that it is safe to print whatever its bytes."""
    decoded = str(name).encode(errors="surrogateescape").decode(errors="backslashreplace")
    text = unicodedata.normalize("NFC", decoded)
    if text.isprintable():
        return text
    return "".join(ascii(c)[1:-1] if unicodedata.category(c) == "Cc" else c for c in text)


def as_label(name: str) -> str:
    """Return the name as text with single spaces, since all kinds and runs of space look alike."""
    return as_text(" ".join(name.split()) or name)


class Walker:
    """Lists folders in a fixed order, and counts what it passes over."""

    def __init__(self) -> None:
        self.ignored: Counter[str] = Counter()
        self.problems: list[str] = []
        self.children = cache(self._children)

    def _children(self, folder: Path) -> tuple[list[Path], list[Path]]:
        """Return the folders and the images directly in `folder`."""
        folders = []
        images = []
        try:
            paths = sorted(folder.iterdir(), key=lambda path: as_text(path.name))
        except OSError as error:
            self.problems.append(f"{as_text(folder)}: {error.strerror}")
            return [], []
        for path in paths:
            if path.name.startswith(".") or path.name.lower() in CLUTTER:
                self.ignored["hidden"] += 1
            elif path.is_dir():
                folders.append(path)
            elif is_image(path):
                images.append(path)
            elif not path.exists() and not path.suffix:  # It may have been a class's folder.
                self.problems.append(f"{as_text(path)}: {as_text(why_absent(path))}")
            else:
                self.ignored[as_text(path.suffix.lower()) or "with no extension"] += 1
        return folders, images

    def images(self, folder: Path, above: tuple[Path, ...] = ()) -> Iterator[Path]:
        """Yield the images at any depth. Links are followed, except back into a folder above."""
        real = folder.resolve()
        if not any(earlier.is_relative_to(real) for earlier in above):
            folders, images = self.children(folder)
            yield from images
            for inner in folders:
                yield from self.images(inner, (*above, real))

    def notes(self) -> list[str]:
        """Return a note on the files that were passed over, if there were any."""
        kinds = ", ".join(f"{count} {kind}" for kind, count in sorted(self.ignored.items()))
        note = f"Skipped {self.ignored.total()} that are hidden or not images: {kinds}."
        return [note] if kinds else []


def list_folders(root: Path, tally: Tally) -> Listing:
    """List the images of a folder for each class, with or without a training set and a test set."""
    walker = Walker()
    layout = Layout(root, walker.children)
    listing = Listing(notes=list(map(as_text, layout.notes)))
    for folder, name, is_test in layout.classes:
        label = as_label(name)
        before = len(listing.entries)
        for path in walker.images(folder, (layout.top.resolve(),)):
            tally(label, is_test)
            given = as_text(path.relative_to(root))
            listing.entries.append(Entry(path, given, label, is_test, given=given))
        if len(listing.entries) == before and not is_test:
            listing.empty.append(label)
    if layout.loose:
        example = as_text(layout.loose[0].relative_to(root))
        listing.notes.append(
            f"Skipped {len(layout.loose)} images in no class's folder, such as {example}."
        )
    listing.notes += walker.notes()
    listing.problems += [*map(as_text, layout.problems), *walker.problems]
    return listing
