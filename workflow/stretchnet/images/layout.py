"""Tells the folders of classes from those of a training set and a test set."""

import re
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

TRAIN = "train"
VALIDATION = "validation"
TEST = "test"
PARTS = dict.fromkeys(["train", "training", "trainval", "trn"], TRAIN)
PARTS |= dict.fromkeys(["val", "valid", "validation", "validate", "dev"], VALIDATION)
PARTS |= dict.fromkeys(["test", "testing", "tst", "holdout", "heldout", "eval", "evaluation"], TEST)
FILLER = re.compile(r"(data|dataset|set|images|imgs?|files|folder|dir|split)$")
WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[^\W\da-zA-Z_]+")
MOST_PARTS = 3
MASK_WORDS = {"mask", "seg", "segmentation", "segmented", "label", "gt", "truth", "groundtruth"}


def words_of(name: str) -> set[str]:
    """Return the words of a name, in lower case and in the singular."""
    return {word.lower().removesuffix("s") for word in WORD.findall(name)}


class Part(NamedTuple):
    """What a name such as `seg_train` or `TestSet2` says."""

    kind: str
    rest: str  # Its other words, such as "seg". With none, the name means nothing else.


@cache
def part_named(name: str) -> Part | None:
    """Return the part of a data set that the name speaks of, if it speaks of just one."""
    words = [FILLER.sub("", word.lower()) for word in WORD.findall(name)]
    words = re.sub(r"\b(hold|held) out\b", "holdout", " ".join(words)).split()
    kinds = {PARTS[word] for word in words if word in PARTS}
    if kinds not in ({TRAIN}, {VALIDATION}, {TEST}, {TRAIN, VALIDATION}):
        return None
    return Part(min(kinds), " ".join(word for word in words if word not in PARTS))


def is_split_name(name: str) -> bool:
    """Tell whether it names a split, and means nothing else."""
    part = part_named(name)
    return part is not None and not part.rest


def _is_series(names: Sequence[str]) -> bool:
    """Tell names such as day1 and day2, or 40X and 100X. Bare numbers are often classes."""
    stems = {re.sub(r"\d+", "", name) for name in names}
    return len(stems) == 1 and stems != {""} and not stems & {"class", "class_", "c", "n"}


def _listed(folders: Sequence[Path]) -> str:
    names = [folder.name for folder in folders]
    return ", ".join(names if len(names) <= 5 else [*names[:4], f"and {len(names) - 4} more"])


class Images(NamedTuple):
    """A folder whose images, at any depth, are of one class and on one side."""

    folder: Path
    label: str
    is_test: bool = False


class Layout:
    """The classes' folders. `children` gives the folders and images directly in a folder.

    Validation images are training images here, since the method holds out its own.
    """

    def __init__(
        self, root: Path, children: Callable[[Path], tuple[list[Path], list[Path]]]
    ) -> None:
        self._children = children
        self.loose: list[Path] = []  # Images in no class's folder.
        self.notes: list[str] = []
        self.problems: list[str] = []
        self.top = root
        folders = self._enter(root)
        # An archive often unpacks to one folder around everything.
        while len(folders) == 1 and not folders[0].is_symlink() and self._only_folders(folders[0]):
            self.top = folders[0]
            folders = self._enter(self.top)
        self.classes = (
            self._parts_above(folders) or self._parts_below(folders) or self._plain(folders)
        )

    def _enter(self, folder: Path) -> list[Path]:
        folders, images = self._children(folder)
        self.loose += images
        return folders

    def _only_folders(self, folder: Path) -> bool:
        folders, images = self._children(folder)
        return bool(folders) and not images

    def _inner_names(self, folder: Path) -> set[str]:
        """Return its folders' names, less those of masks, which are no classes and no splits."""
        names = (inner.name for inner in self._children(folder)[0])
        return {name for name in names if not words_of(name) & MASK_WORDS}

    def _unwrapped(self, part: Path) -> Path:
        """Step from `seg_train` to `seg_train/seg_train`, or to `seg_train/images`."""
        folders, images = self._children(part)
        if len(folders) != 1 or images:
            return part
        name = folders[0].name
        return folders[0] if name == part.name or not FILLER.sub("", name.lower()) else part

    def _holds_classes(self, part: Path) -> bool:
        inner = self._unwrapped(part)
        return len(self._children(inner)[0]) > 1 or self._only_folders(inner)

    def _named_parts(self, folders: list[Path]) -> dict[Path, str]:
        """Find the splits. `test_tube` is none alone, but `seg_test` is one beside `seg_train`."""
        parts = {folder: part_named(folder.name) for folder in folders}
        named = {folder: part for folder, part in parts.items() if part}
        kinds = {part.kind for part in named.values()}
        sure = len(named) == len(folders) and len(kinds) > 1
        sure = sure or any(is_split_name(f.name) and self._holds_classes(f) for f in named)
        return {
            folder: part.kind
            for folder, part in named.items()
            if sure
            or not part.rest
            or any(other.rest == part.rest and other.kind != part.kind for other in named.values())
        }

    def _parts_above(self, folders: list[Path]) -> list[Images]:
        """Find `train/CLASS` and `test/CLASS`. A class may be called train, but it holds images."""
        named = self._named_parts(folders)
        parts = {folder: kind for folder, kind in named.items() if self._holds_classes(folder)}
        exact = {kind for folder, kind in parts.items() if folder.name.lower() in PARTS}
        parts = {
            f: kind for f, kind in parts.items() if f.name.lower() in PARTS or kind not in exact
        }
        if not parts:
            return []
        classes = [
            Images(inner, inner.name, kind == TEST)
            for part, kind in parts.items()
            for inner in self._enter(self._unwrapped(part))
        ]
        others = [folder for folder in folders if folder not in parts]
        if set(parts.values()) == {TEST}:  # The training set may be the classes beside it.
            beside = [f for f in others if any(f.name == images.label for images in classes)]
            classes += [Images(folder, folder.name) for folder in beside]
            others = [folder for folder in others if folder not in beside]
        if any(part.name.lower() not in (TRAIN, TEST, "val") for part in parts):
            uses = (f"{f.name} for {'test' if k == TEST else 'train'}ing" for f, k in parts.items())
            self.notes.append(f"Took {', '.join(uses)}.")
        flat = [f for f in others if f in named and not self._holds_classes(f)]
        if flat:
            self.notes.append(f"Skipped {_listed(flat)}, whose images are in no class's folder.")
        others = [folder for folder in others if folder not in flat]
        if others:
            self.notes.append(f"Skipped folders beside train and test: {_listed(others)}.")
        return classes

    def _parts_below(self, folders: list[Path]) -> list[Images]:
        """Find `CLASS/train` and `CLASS/test`."""
        if not all(map(self._only_folders, folders)):
            return []
        inner = [part for folder in folders for part in self._children(folder)[0]]
        if not all(is_split_name(folder.name) for folder in inner):
            return []
        parts = ((folder, part_named(folder.name)) for folder in inner)
        return [Images(f, f.parent.name, part.kind == TEST) for f, part in parts if part]

    def _plain(self, folders: list[Path]) -> list[Images]:
        """Take each folder for a class, unless some of them look like splits."""
        named = self._named_parts(folders)
        # A train is a thing to classify, and so is a test against one control.
        if len(named) == 1 and (len(folders) == 2 or next(iter(named)).name.lower() == TRAIN):
            named = {f: kind for f, kind in named.items() if f.name.lower() not in (TRAIN, TEST)}
        if named:
            self.problems.append(
                f"{_listed(list(named))}: a folder with such a name is a split, and needs a folder "
                "for each class in it. If it has no labels, move it away. If it is a class, rename "
                "it, or list the images in a table of path,label"
            )
        elif len(folders) > 1 and all(map(self._only_folders, folders)):
            self._question_twins(folders)
        return [Images(folder, folder.name) for folder in folders]

    def _question_twins(self, folders: list[Path]) -> None:
        """Folders with mostly the same folders in them may be splits, or classes divided alike."""
        names = [self._inner_names(self._unwrapped(folder)) for folder in folders]
        widest = max(map(sorted, names), key=len)
        if len(widest) < 2 or not all(2 * len(inner & {*widest}) > len(inner) for inner in names):
            return
        inner = _listed([Path(name) for name in widest])
        found = f"{_listed(folders)} hold folders of the same names ({inner})"
        like_splits = len(folders) <= MOST_PARTS or _is_series([f.name for f in folders])
        if like_splits and not _is_series(widest):
            self.problems.append(
                f"{found}, so either could be the classes. If the outer ones are splits, call them "
                "train and test. If they are classes, list the images in a table of path,label"
            )
        else:
            self.notes.append(f"{found}. The outer ones are taken for the classes.")
