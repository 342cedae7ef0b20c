"""Our recipe's network, made blind to mirroring or to quarter turns by summing over such copies."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from itertools import accumulate, islice
from typing import ClassVar, Self

import numpy as np

from stretchnet.backends.base import DeviceArray
from stretchnet.backends.current import to_host
from stretchnet.common import Array, Arrays, Json
from stretchnet.extractors.coded import Coder
from stretchnet.filters.dictionaries import TINY
from stretchnet.kernels.rounding import as_floats, rounded
from stretchnet.network.coding import CodingStage
from stretchnet.network.stages import Shape
from stretchnet.network.views import View, flips_and_turns

# The copies of an image that each sums. They start with those of the one before it.
SYMMETRIES = {"none": 1, "mirror": 2, "turns": 8}


@dataclass
class Symmetric(Coder):
    """A `Coder` of square images, which sums its responses to their flips and turns."""

    FORMAT: ClassVar[int] = 3

    symmetry: str = "none"

    def _sums(self, images: Array) -> Iterator[Array]:
        return accumulate(map(super().responses, flips_and_turns(images)))

    def responses(self, images: Array) -> Array:
        return next(islice(self._sums(images), SYMMETRIES[self.symmetry] - 1, None))

    def __call__(self, images: Array) -> DeviceArray:
        """With `rounded`, a new image's outputs are rounded as the training images' were."""
        outputs = super().__call__(images)
        if not self.rounded:
            return outputs
        return as_floats(rounded(outputs.reshape(len(outputs), -1))).reshape(outputs.shape)

    def responses_under(self, symmetries: Sequence[str], images: Array) -> Array:
        """Return (images, symmetries, outputs), at the cost of the last symmetry alone."""
        sums = list(islice(self._sums(images), SYMMETRIES[symmetries[-1]]))
        kept = [sums[SYMMETRIES[symmetry] - 1] for symmetry in symmetries]
        return np.stack(list(map(to_host, kept)), axis=1).reshape(len(images), len(symmetries), -1)

    def unposed(self, image: Array, contributions: Array) -> Array:
        """Credit each output's contribution to the cells of the image that it was summed from."""
        if self.symmetry == "none":
            return contributions.sum(axis=2)
        poses = islice(flips_and_turns(image[None]), SYMMETRIES[self.symmetry])
        responses = [to_host(Coder.responses(self, pose))[0] for pose in poses]
        shares = contributions / (np.sum(responses, axis=0) + TINY)
        evidence = np.zeros(contributions.shape[:2])
        cells = np.arange(evidence.size).reshape(1, *evidence.shape, 1)
        for own, origins in zip(responses, flips_and_turns(cells), strict=False):
            evidence.flat[origins.ravel()] += (own * shares).sum(axis=2).ravel()
        return evidence

    def description(self) -> Json:
        return super().description() | {"symmetry": self.symmetry}

    @classmethod
    def restored(cls, description: Json, arrays: Arrays, image: Shape) -> Self:
        """The `description` has this iteration's `view`, and the stages before that view."""
        if description["symmetry"] not in SYMMETRIES:
            raise ValueError(f"its symmetry is none of {', '.join(SYMMETRIES)}")
        view: View = description["view"]
        stages = view.stages([CodingStage(**stage) for stage in description["network"]])
        viewed = description | {"network": list(map(asdict, stages))}
        plain = super().restored(viewed, arrays, view.shape(image))
        return replace(plain, image=image, view=view, symmetry=description["symmetry"])
