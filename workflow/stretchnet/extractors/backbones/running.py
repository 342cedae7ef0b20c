"""Runs a loaded network, once it has shown that nothing in its features is random."""

from functools import cached_property
from typing import Any

import numpy as np

from stretchnet.common import Array, BadValueError
from stretchnet.extractors.backbones.checkpoint import Checkpoint, naming_the_cause
from stretchnet.extractors.backbones.reading import Reading

ROUNDING = 1e-4  # Two runs may differ by this share of the largest feature.


def outputs_of(checkpoint: Checkpoint, pixels: Array) -> Any:
    """Run the network on (images, 3, height, width) pixels, and return all that it gives."""
    import torch

    network = checkpoint.network
    device = next(network.parameters()).device
    inputs = {"pixel_values": torch.from_numpy(pixels).float().to(device)}
    if network.config.model_type == "vit_mae" and not network.config.mask_ratio:
        # It sorts its patches by this noise, and their order decides how sums are rounded.
        patches = network.embeddings.patch_embeddings.num_patches
        inputs["noise"] = torch.arange(patches, device=device).expand(len(pixels), -1)
    with torch.inference_mode():
        return network(**inputs)


def unmask(checkpoint: Checkpoint) -> None:
    """Let a masked autoencoder see all the patches. It would hide most of them at random."""
    if checkpoint.network.config.model_type == "vit_mae":
        checkpoint.network.config.mask_ratio = 0.0


class Backbone:
    """A network that gives an image the same `width` features in every run, or it is refused."""

    def __init__(self, checkpoint: Checkpoint, reading: Reading) -> None:
        self.checkpoint = checkpoint
        self.reading = reading
        self.width = len(self._checked_features())

    def __call__(self, images: Array) -> Array:
        """Turn (images, height, width, 3), from 0 to 1, into (images, features)."""
        return self.reading.pooled(self.outputs(images))

    def outputs(self, images: Array) -> Any:
        """Return all that the network gives for those images."""
        return outputs_of(self.checkpoint, self.reading.pixels(images))

    @cached_property
    def _trial(self) -> tuple[Array, Array | None]:
        """The features and the patches of one image."""
        outputs = self.outputs(self._noise())
        return self.reading.pooled(outputs), self.reading.patches(outputs)

    @property
    def patch_width(self) -> int:
        """The values of each of its last patches, or 0 if they lie in no grid."""
        _, patches = self._trial
        return 0 if patches is None else patches.shape[3]

    @property
    def ends_in_mean_patch(self) -> bool:
        """Whether the last of its features are the mean of those patches."""
        features, patches = self._trial
        if patches is None or self.patch_width > self.width:
            return False
        gaps = features[:, -self.patch_width :] - patches.mean(axis=(1, 2))
        return bool(np.abs(gaps).max() <= ROUNDING * np.abs(features).max())

    def _noise(self) -> Array:
        shape = 1, self.reading.height, self.reading.width, 3
        return np.random.default_rng(0).random(shape, np.float32)

    def _checked_features(self) -> Array:
        """Made-up weights become NaN, which reaches the features only if those depend on them.

        So a checkpoint may lack a layer that is not used, as ViT's classifiers lack its pooler.
        """
        folder = self.checkpoint.folder
        missing = self.checkpoint.missing
        for array in missing.values():
            if array.is_floating_point():
                array.fill_(np.nan)
        image = self._noise()
        with naming_the_cause(f"{folder} does not run on an image"):
            first = self(image)[0]
            second = self(image)[0]
        if not np.isfinite(first).all() and missing:
            raise BadValueError(
                f"The weights in {folder} do not match its config.json, so its features would be "
                f"random. {len(missing)} of its arrays are missing or have another shape, such as "
                f"{next(iter(missing))}. Fetch or save the network again, and fit a model on that."
            )
        if not np.isfinite(first).all():
            raise BadValueError(f"{folder} gives features that are NaN or infinite.")
        if np.abs(first - second).max() > ROUNDING * np.abs(first).max():
            raise BadValueError(
                f"{folder} gives random features, which differ each time that it sees an image."
            )
        return first
