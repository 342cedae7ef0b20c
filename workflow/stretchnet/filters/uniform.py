"""The 2009 paper's R: random filters."""

from typing import Literal

import numpy as np

from stretchnet.filters.learner import StageInputs, StagewiseLearner
from stretchnet.network.stages import Filters
from stretchnet.settings import NonNegative, Positive


class Random(StagewiseLearner):
    """Uniform random filters, for a network that is not stretched."""

    method: Literal["random"] = "random"
    scale: Positive = 1.0
    """Weights lie within this over the root of the number of a unit's inputs."""
    bound: Positive | None = None
    """In place of `scale`: weights lie within this, however many inputs a unit has."""
    biases: bool = False
    """Give the filters biases, which start at zero and are refined too."""
    bias_scale: NonNegative = 0.0
    """Above 0, the filters have biases, which start at random within this."""

    def learn_stage(self, inputs: StageInputs, rng: np.random.Generator) -> Filters:
        mask = inputs.mask
        matrix = (self.bound or self.scale) * rng.uniform(-1, 1, mask.shape) * mask
        if not self.bound:
            matrix /= np.sqrt(mask.sum(0))
        filters = inputs.as_filters(matrix)
        if not (self.biases or self.bias_scale):
            return filters
        biases = rng.uniform(-self.bias_scale, self.bias_scale, inputs.stage.maps)
        return filters._replace(offset=biases.astype(np.float32))
