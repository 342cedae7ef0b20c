"""Tells the masks that are stored beside a set's pictures, which would give their classes away."""

import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import PurePosixPath
from typing import NamedTuple

import numpy as np

from stretchnet.common import Array
from stretchnet.images.layout import MASK_WORDS, words_of

DRAWN_ON_WORDS = {"overlay", "annotation", "annotated"}  # These may be the picture, with marks.
SAMPLE_SIDE = 64
MOST_LEVELS = 16


def is_flat(pixels: Array) -> bool:
    """Tell whether nearly all pixels have one of a few levels, or lie near the two extreme ones.

    The second holds for a mask that was smoothed or saved as JPEG.
    """
    step = max(1, min(pixels.shape[:2]) // SAMPLE_SIDE)
    levels = pixels[::step, ::step].sum(axis=2).ravel()
    counts = np.sort(np.unique(levels, return_counts=True)[1])
    if counts[-MOST_LEVELS:].sum() >= 0.98 * len(levels):
        return True
    from_extremes = np.minimum(levels - levels.min(), levels.max() - levels)
    return bool(np.mean(from_extremes < 0.05 * np.ptp(levels)) >= 0.9)


class Candidate(NamedTuple):
    """An image that may be a mask. It is `flat` if it has the few levels of one."""

    path: PurePosixPath  # As the user gave it.
    label: str
    flat: bool


def _beginnings(stem: str) -> list[str]:
    """For `12_mask_1`, return the stems `12_mask_1`, `12` and `12_mask`."""
    return [stem, *(stem[: gap.start()] for gap in re.finditer(r"[\W_]", stem))]


def _plain_stem(stem: str) -> str:
    """Return the stem without the words that make it a mask's."""
    pieces = re.findall(r"\d+|[^\W\d_]+", stem)
    return " ".join(
        piece for piece in pieces if not words_of(piece) & (MASK_WORDS | DRAWN_ON_WORDS)
    )


def find_masks(images: Sequence[Candidate]) -> list[bool]:
    """Tell for each image whether both its name and its content say that it annotates another.

    A set of nothing but masks has none: then they are the pictures.
    """
    words = [words_of(str(image.path.with_suffix(""))) for image in images]
    marks = [own & (MASK_WORDS | DRAWN_ON_WORDS) for own in words]
    # A word that all of the images have, such as a top folder's, tells none from another.
    everywhere = set.intersection(*marks) if marks else set()
    marks = [own - everywhere for own in marks]

    labels_of_stem = defaultdict(set)
    photographed = set()
    photographs = set()
    for image, own in zip(images, marks, strict=True):
        if not own:
            labels_of_stem[_plain_stem(image.path.stem)].add(image.label)
        if not own and not image.flat:
            photographed.add(image.label)
            photographs.add(image.path.with_suffix(""))

    def is_mask(image: Candidate, own: set[str]) -> bool:
        originals = labels_of_stem.get(_plain_stem(image.path.stem), set())
        if own & DRAWN_ON_WORDS and image.label in originals:
            return True
        if not image.flat:
            return False
        if own:
            return bool(originals) or image.label in photographed
        return any(image.path.parent / stem in photographs for stem in _beginnings(image.path.stem))

    return list(map(is_mask, images, marks))
