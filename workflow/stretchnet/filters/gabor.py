"""The 2009 paper's G and T: Gabor filters, and then templates."""

from itertools import product
from typing import Literal

import numpy as np

from stretchnet.common import Array, StretchnetError
from stretchnet.costs import Cost, Sizes
from stretchnet.filters.learner import StageInputs, StagewiseLearner, patch_source_cost
from stretchnet.network.stages import Filters, Network
from stretchnet.settings import Positive

GABOR_ORIENTATIONS = 8


def gabor_bank(size: int, count: int) -> Array:
    """Return (size, size, count) zero-mean filters, in 8 orientations and 2 phases.

    The count / 16 wavelengths run geometrically from 3 pixels to `size`. The envelope's sigma is
    0.4 of a wavelength.
    """
    if count % (2 * GABOR_ORIENTATIONS) or size < 3:
        raise StretchnetError(
            "Gabor filters need a `size` of 3 or more, and a multiple of 16 `maps`."
        )
    y, x = np.indices((size, size)) - (size - 1) / 2
    wavelengths = np.geomspace(3, size, count // (2 * GABOR_ORIENTATIONS))
    angles = np.arange(GABOR_ORIENTATIONS) * np.pi / GABOR_ORIENTATIONS
    filters = []
    for wavelength, angle, wave in product(wavelengths, angles, (np.cos, np.sin)):
        envelope = np.exp(-(x**2 + y**2) / (2 * (0.4 * wavelength) ** 2))
        carrier = wave(2 * np.pi / wavelength * (x * np.cos(angle) + y * np.sin(angle)))
        filters.append(envelope * (carrier - np.average(carrier, weights=envelope)))
    return np.stack(filters, axis=2)


class Gabor(StagewiseLearner):
    """Gabor filters in the first stage. Later stages take patches of their input as templates."""

    method: Literal["gabor"] = "gabor"
    scale: Positive = 1.0
    """Each filter gets the norm that a `random` filter of this scale has."""
    bound: Positive | None = None
    """In place of `scale`: each filter gets the norm that a `random` filter of this bound has."""

    def learn_stage(self, inputs: StageInputs, rng: np.random.Generator) -> Filters:
        size = inputs.stage.size
        maps = inputs.stage.maps
        if inputs.depth == 0:
            matrix = np.repeat(gabor_bank(size, maps).reshape(-1, maps), inputs.channels, 0)
        else:
            matrix = inputs.patch_source(rng)(maps).T
        matrix = matrix * inputs.mask
        scale = self.bound * np.sqrt(inputs.mask.sum(0)) if self.bound else self.scale
        matrix *= scale / 3**0.5 / np.maximum(np.linalg.norm(matrix, axis=0), 1e-12)
        return inputs.as_filters(matrix)

    def weights_cost(self, sizes: Sizes, stages: Network) -> Cost:
        return patch_source_cost(sizes, stages)
