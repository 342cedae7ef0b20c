"""The inputs that most excite a stage's pooled units, and how oriented they are (section 4.2)."""

from dataclasses import replace

import numpy as np

from stretchnet.common import Array
from stretchnet.network import layers
from stretchnet.network.stages import Filters, Stage
from stretchnet.progress import progress

STEPS = 60
CONTRAST = 0.3  # The stimuli's RMS, which is about that of preprocessed photographs.


def _at_contrast(images: Array) -> Array:
    rms = np.sqrt(np.mean(images**2, axis=(1, 2, 3), keepdims=True))
    return CONTRAST * images / np.maximum(rms, 1e-30)


def starting_noise(stage: Stage, channels: int, rng: np.random.Generator) -> Array:
    """Draw (maps, side, side, channels) noise that covers a pooled unit and its window."""
    side = stage.size - 1 + stage.pool_size + 2 * layers.WINDOW_RADIUS
    return _at_contrast(rng.standard_normal((stage.maps, side, side, channels), np.float32))


def optimal_stimuli(stage: Stage, filters: Filters, images: Array) -> Array:
    """Change image j by gradient ascent, at a fixed contrast, to excite map j's central unit."""
    network = [replace(stage, pool_stride=layers.WINDOW_RADIUS)]
    grad = np.zeros((stage.maps, 3, 3, stage.maps), images.dtype)
    grad[:, 1, 1] = np.eye(stage.maps)
    for step in progress("ascent", range(STEPS)):
        uphill, _ = layers.backward(images, network, [filters], grad)
        images = _at_contrast(images + (1 - step / STEPS) * _at_contrast(uphill))
    return images


def orientation_selectivity(images: Array) -> Array:
    """Return |sum P exp(2i angle)| / sum P over each image's power spectrum P, as (images,).

    It is 1 for a grating and near 0 for white noise. The corners of the spectrum are left out, as
    they would favour the diagonals.
    """
    centred = images - images.mean(axis=(1, 2), keepdims=True)
    power = (np.abs(np.fft.fft2(centred, axes=(1, 2))) ** 2).sum(axis=3)
    fy, fx = np.meshgrid(*map(np.fft.fftfreq, power.shape[1:]), indexing="ij")
    power *= np.hypot(fy, fx) < 0.5
    resultant = np.abs((power * np.exp(2j * np.arctan2(fy, fx))).sum(axis=(1, 2)))
    return resultant / np.maximum(power.sum(axis=(1, 2)), 1e-30)
