"""The features of a network that others trained, from Hugging Face or from a folder.

It needs the extra `pretrained`. No method of the papers uses it, and nor does our own recipe.
"""

import hashlib
from dataclasses import replace
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any, ClassVar, Literal, Self, cast

import numpy as np

from stretchnet.backends.current import backend
from stretchnet.common import Array, BadValueError, StretchnetError
from stretchnet.datasets.pixels import LUMA, as_picture, from_array, with_channels
from stretchnet.datasets.preprocess import Preprocessing
from stretchnet.extractors.backbones.checkpoint import load
from stretchnet.extractors.backbones.hub import WEIGHTS, download
from stretchnet.extractors.backbones.probing import former_reading, own_reading
from stretchnet.extractors.backbones.reading import Reading
from stretchnet.extractors.backbones.running import Backbone, unmask
from stretchnet.extractors.descriptor import Descriptor
from stretchnet.extractors.pooling import pooled, pooled_evidence
from stretchnet.filters.learner import OUTSIDE
from stretchnet.installing import install_command
from stretchnet.network.stages import Shape

DEFAULT = "facebook/dinov2-small"
# The statistics of its last patches that end the features, for each `pooling`.
OF_PATCHES: dict[str, tuple[str, ...]] = {
    "own": (),
    "extremes": ("maximum", "minimum"),
    "all": ("deviation", "maximum", "minimum"),
}
DIM = 64  # Of 255. It is the most that 14 bits fill of a 16-bit file.


def require_extra() -> None:
    """Raise an error that says what to install, if the extra `pretrained` is missing."""
    if not (find_spec("torch") and find_spec("transformers")):
        command = install_command("pretrained")
        raise StretchnetError(f"A pretrained network needs the extra `pretrained`. Run: {command}")


class Pretrained(Descriptor):
    """The outputs of a pretrained network. Give it images from 0 to 1, at its own size."""

    family: ClassVar[str] = OUTSIDE
    pixel_seconds: ClassVar[float] = 4e-6
    working_bytes: ClassVar[float] = 800e6

    method: Literal["pretrained"] = "pretrained"
    name: str = DEFAULT
    """A model's name on Hugging Face, or a folder that holds one."""
    revision: str | None = None
    """Its commit on Hugging Face. By default, the latest."""
    checksum: str | None = None
    """The SHA-256 that its weights must have."""
    reading: Reading | None = None
    """Its input and its pooling, which a model file pins. By default, the network's own."""
    pooling: Literal["own", "extremes", "all"] = "own"
    """Its own pooled features; each value's maximum and minimum over the last patches; or both,
    and the deviation."""

    def folder(self) -> Path:
        """Return the folder that holds the network, which is fetched if need be."""
        require_extra()
        folder = Path(self.name).expanduser()
        if folder.is_absolute() and not folder.is_dir():
            raise BadValueError(f"There is no folder {folder}, for the pretrained network.")
        return folder.absolute() if folder.is_dir() else download(self.name, self.revision)

    def _with_pinned_weights(self) -> Self:
        """Return it with all that it takes to find the same weights again."""
        folder = self.folder()
        state = hashlib.sha256()
        for path in sorted(folder.glob(WEIGHTS)):
            with path.open("rb") as stream:
                while block := stream.read(2**20):
                    state.update(block)
        if self.checksum not in (None, state.hexdigest()):
            raise BadValueError(f"{self.name} has other weights than the ones that were pinned.")
        if Path(self.name).expanduser().is_dir():
            return replace(self, name=str(folder), revision=None, checksum=state.hexdigest())
        return replace(self, revision=folder.name, checksum=state.hexdigest())

    def pinned(self) -> Self:
        pinned = self._with_pinned_weights()
        return replace(pinned, reading=pinned.loaded("cpu").reading)

    def loaded(self, device: str) -> Backbone:
        """Load the network onto a device, and check that its weights fit its settings."""
        checkpoint = load(self._with_pinned_weights().folder(), device)
        if checkpoint.surplus:
            raise BadValueError(
                f"The weights in {checkpoint.folder} do not match its config.json, which leaves "
                f"out some of their layers, such as {checkpoint.surplus[0]}."
            )
        unmask(checkpoint)
        return Backbone(checkpoint, self.reading or own_reading(checkpoint))

    def reopened(self) -> "Pretrained":
        """Release 0.3.0 pinned only the weights."""
        return self if self.reading else Pretrained030(**vars(self))

    def framed(self, pixels: Array, steps: Preprocessing) -> Array:
        """A dim image, such as a 12-bit camera's, is stretched: the network never saw the like."""
        picture = as_picture(pixels)
        if picture.max() <= DIM:
            picture = from_array(picture)
        return backbone(self).reading.framed(with_channels(picture, len(LUMA)))

    def describe(self, images: Array) -> Array:
        network = backbone(self)
        outputs = network.outputs(np.stack([with_channels(image, 3) for image in images]))
        parts = [] if self.pooling == "extremes" else [network.reading.pooled(outputs)]
        if self.pooling != "own":
            patches = network.reading.patches(outputs)
            if patches is None:
                raise BadValueError(f"{self.name} has no grid of patches. Use `pooling: own`.")
            parts.append(np.stack([pooled(cells, OF_PATCHES[self.pooling]) for cells in patches]))
        return np.hstack(parts)

    def forms(self) -> dict[str, tuple[Self, slice]]:
        network = backbone(self)
        if not network.patch_width:
            return super().forms()
        parts = {
            "own": slice(network.width),
            "extremes": slice(-len(OF_PATCHES["extremes"]) * network.patch_width, None),
            "all": slice(None),
        }
        return {name: (replace(self, pooling=cast(Any, name)), parts[name]) for name in parts}

    def evidence(self, image: Array, usual: Array, contributions: Array) -> Array:
        """A class token has no place, and nor has a network's own pooling of another kind."""
        network = backbone(self)
        patches = network.reading.patches(network.outputs(image[None]))
        statistics = OF_PATCHES[self.pooling]
        if self.pooling != "extremes" and network.ends_in_mean_patch:
            statistics = "mean", *statistics
        if patches is None or not statistics:
            return super().evidence(image, usual, contributions)
        placed = slice(-len(statistics) * network.patch_width, None)
        return pooled_evidence(patches[0], statistics, usual[placed], contributions[placed])

    def length(self, image: Shape) -> int:
        return 2048 * (1 + len(OF_PATCHES["all"]))


class Pretrained030(Pretrained):
    """The network of a model of release 0.3.0, which pinned no `reading`. It runs as it did."""

    def loaded(self, device: str) -> Backbone:
        checkpoint = load(self._with_pinned_weights().folder(), device)
        config = checkpoint.network.config
        if config.model_type == "vit_mae" and config.mask_ratio:
            raise BadValueError(
                f"Release 0.3.0 let {self.name} mask patches at random, so this model was "
                "trained on random features. Fit it again."
            )
        # A missing bias or scale starts at a constant, so it made nothing random.
        random = {
            key: array for key, array in checkpoint.missing.items() if array.unique().numel() > 1
        }
        return Backbone(checkpoint._replace(missing=random), former_reading(checkpoint.folder))


@cache
def _backbone_on(pretrained: Pretrained, device: str) -> Backbone:
    return pretrained.loaded(device)


def backbone(pretrained: Pretrained) -> Backbone:
    """Return the network on the current device. It is loaded only once."""
    return _backbone_on(replace(pretrained, pooling="own"), backend().device)
