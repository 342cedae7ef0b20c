"""The filter learner that learns nothing."""

from typing import Literal

import numpy as np

from stretchnet.common import Array
from stretchnet.datasets.store import ImageStore
from stretchnet.filters.learner import BasisLearner, basis_rows
from stretchnet.filters.stretch import Basis
from stretchnet.network.stages import Stage


class Identity(BasisLearner):
    """A is the identity matrix, so stretching it gives purely random filters."""

    method: Literal["identity"] = "identity"

    def learn_basis(
        self, images: ImageStore, seen: Array, patch_size: int | None, rng: np.random.Generator
    ) -> Basis:
        return Basis(np.eye(basis_rows(images.shape, patch_size), dtype=np.float32))

    def first_stage(
        self, images: ImageStore, seen: Array, stage: Stage, rng: np.random.Generator
    ) -> Basis:
        return Basis(np.eye(basis_rows(images.shape, stage.size), stage.maps, dtype=np.float32))
