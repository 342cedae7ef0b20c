"""Networks without convolution: A'x for whole images, and its stretching to a finite width."""

from collections.abc import Callable

import numpy as np
from scipy.special import expit

from stretchnet.common import Array, Json
from stretchnet.data.splits import Split
from stretchnet.data.store import ImageStore
from stretchnet.filters.stretch import Basis
from stretchnet.kernels.tiles import spans

ACTIVATIONS: dict[str, Callable[[Array], Array]] = {
    "relu": lambda drive: np.maximum(drive, 0),
    "abs": np.abs,
    "sigmoid": expit,
    "tanh": np.tanh,
    "step": lambda drive: drive > 0,
    "linear": lambda drive: drive,
}


def narrowed(basis: Basis) -> Basis:
    """One that gives the same inner products, in no more dimensions than its input has."""
    stacked = np.vstack([part for part in basis if part is not None])
    if stacked.shape[1] <= stacked.shape[0]:
        return basis
    stacked = np.linalg.qr(stacked.T.astype(np.float64)).R.T.astype(stacked.dtype)
    return Basis(stacked) if basis.offset is None else Basis(stacked[:-1], stacked[-1])


def responses(store: ImageStore, split: Split, basis: Basis, settings: Json) -> Array:
    """A'x for the training images and then the test images. `settings` are the filters'."""
    indices = np.concatenate([split.train, split.test])
    found = np.empty((len(indices), basis.matrix.shape[1]), np.float32)
    for span in spans(len(indices)):
        found[span] = store.rows(indices[span]) @ basis.matrix
    if basis.offset is not None:
        found += basis.offset
    if settings.get("rectify"):
        np.maximum(found, 0, out=found)
    if settings["centre"]:
        found -= found[: len(split.train)].mean(0, np.float64, where=~split.held_out[:, None])
    return found


def finite_features(
    drives: Array, width: int | None, activation: str, rng: np.random.Generator
) -> Array:
    """Equation 2, f(x'Aw) / sqrt(L), from rows of A'x. With no `width`, W is the identity."""
    if width is None:
        return ACTIVATIONS[activation](drives).astype(np.float32)
    mixing = rng.standard_normal((drives.shape[1], width), np.float32)
    features = np.empty((len(drives), width), np.float32)
    for span in spans(len(drives)):
        features[span] = ACTIVATIONS[activation](drives[span] @ mixing) / width**0.5
    return features
