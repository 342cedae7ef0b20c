"""What an estimator is given: images in any of their forms, labels, groups and weights."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image
from sklearn.utils import column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array

from stretchnet.common import Array, BadValueError
from stretchnet.images.image_set import ImageSet, Probe, channel_problems
from stretchnet.images.names import without_decimals
from stretchnet.images.opening import AnyImage
from stretchnet.images.reading import Reading

MOST_COLOURS = 4  # An axis no longer than this looks like one of channels.


def require(holds: bool, name: str, expected: str, value: object) -> None:
    """Raise a `ValueError` that says what the parameter must be, unless the condition holds."""
    if not holds:
        raise ValueError(f"{name} must be {expected}, not {value!r}.")


def _is_path(value: object) -> bool:
    return isinstance(value, str | os.PathLike)


def _is_one_image(value: object) -> bool:
    return _is_path(value) or isinstance(value, Image.Image) or np.ndim(value) >= 2  # type: ignore[arg-type]


def _as_image(value: Any) -> AnyImage:
    if isinstance(value, Image.Image):
        return value
    return Path(value) if _is_path(value) else check_array(value, allow_nd=True, input_name="X")


def listed_images(X: Any) -> Sequence[AnyImage] | None:
    """Return X's images by position, or None if X is rows of numbers or nothing that we know."""
    if _is_path(X):
        raise ValueError("X is one path, but must be a list of images. For one, pass [path].")
    if isinstance(X, Image.Image):
        raise ValueError("X is one image, but must be a list of images. For one, pass [image].")
    if hasattr(X, "iloc"):
        X = X.to_numpy() if X.ndim == 1 or X.shape[1] == 1 else X
    if isinstance(X, np.ndarray) and X.dtype.kind in "OU" and X.shape[1:] in ((), (1,)):
        X = list(X.ravel())
    if isinstance(X, list | tuple) and len(X) and _is_one_image(X[0]):
        return list(map(_as_image, X))
    if len(getattr(X, "shape", ())) > 2:
        if X.dtype == np.dtype(object):
            X = np.array(X.tolist())
        return check_array(X, allow_nd=True, input_name="X")
    return None


def check_shapes(images: Sequence[AnyImage]) -> None:
    """Raise unless each array is (height, width) or (height, width, channels)."""
    for shape in {image.shape for image in images if isinstance(image, np.ndarray)}:
        if not (
            len(shape) in (2, 3)
            and 0 not in shape
            and (len(shape) == 2 or shape[2] <= max(MOST_COLOURS, min(shape[:2]) - 1))
        ):
            raise ValueError(
                "Each image must be of shape (height, width) or (height, width, channels), "
                f"not {shape}."
            )


def name_of(image: AnyImage, position: int) -> str:
    """Return what a message calls the image: its path, or its place in X."""
    return str(image) if isinstance(image, Path) else f"X[{position}]"


def image_set(given: Sequence[AnyImage], used: Array, reading: Reading) -> ImageSet:
    """Return the images at the positions `used`, each of which is read once to check it."""
    images = [given[position] for position in used.tolist()]
    names = list(map(name_of, images, used.tolist()))
    probes = []
    for name, image in zip(names, images, strict=True):
        probe = Probe.of(image, reading)
        if probe.problem:
            raise BadValueError(f"{name}: {probe.problem}.")
        probes.append(probe)
    problems = list(channel_problems(names, probes))
    if problems:
        raise BadValueError("; ".join(dict.fromkeys([problems[0], problems[-1]])) + ".")
    return ImageSet(images, names, probes, np.zeros(len(images), bool), reading)


def _refuse_gaps(values: Any, name: str) -> None:
    """NumPy would turn a NaN in a list of texts into the text "nan"."""
    import pandas as pd

    gaps = pd.isna(np.asarray(values, object)).ravel()
    if gaps.any():
        raise ValueError(f"Input {name} contains NaN or None, at position {gaps.argmax()}.")


def _refuse_respelled(names: Array, what: str) -> None:
    texts = {name for name in names.tolist() if isinstance(name, str)}
    for text in sorted(texts):
        plain = without_decimals(text)
        if plain != text and plain in texts:
            raise ValueError(
                f"{what} has both {plain!r} and {text!r}. Make them equal, or distinct."
            )


def checked_labels(y: Any) -> Array:
    """Return y as (images,). Refuse gaps, continuous values and a class with two spellings."""
    _refuse_gaps(y, "y")
    labels = column_or_1d(check_array(y, ensure_2d=False, dtype=None, input_name="y"), warn=True)
    check_classification_targets(labels)
    _refuse_respelled(labels, "y")
    return labels


def checked_groups(groups: ArrayLike, count: int) -> Array:
    """Return the groups as (count,). Refuse gaps, and a group with two spellings."""
    names = np.asarray(groups, object)
    require(names.shape == (count,), "groups", f"of shape ({count},)", names.shape)
    _refuse_gaps(names, "groups")
    _refuse_respelled(names, "groups")
    return names


def checked_weights(sample_weight: ArrayLike | None, count: int) -> Array:
    """Return the weights as (count,), which are ones by default. None may be negative."""
    if sample_weight is None:
        return np.ones(count)
    weights = check_array(sample_weight, ensure_2d=False, dtype=float, input_name="sample_weight")
    require(weights.shape == (count,), "sample_weight", f"of shape ({count},)", weights.shape)
    require(weights.min() >= 0, "sample_weight", "0 or more", float(weights.min()))
    if not weights.any():
        raise ValueError("Every sample_weight is zero.")
    return weights
