"""The papers' preprocessing. It sees one image at a time, so no test image informs another."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from stretchnet.common import Array
from stretchnet.datasets.pixels import LUMA, with_channels
from stretchnet.network.layers import WINDOW_RADIUS, normalise
from stretchnet.network.stages import Shape
from stretchnet.network.views import resized
from stretchnet.settings import Count, Settings

# Normalisation leaves only edges, which areas of colour at full strength would drown.
CHROMA = 0.1


class Preprocessing(Settings):
    """Pixel values are scaled to run from 0 to 1, and then these steps follow."""

    resize: Count | None = None
    """Scale the longer side to this. After the other steps, the shorter is padded with zeros."""
    standardise: bool = False
    """Subtract each image's mean, and divide by its standard deviation."""
    normalise: bool = False
    """Normalise local contrast with c = 1, which loses 4 pixels at each edge."""
    colour: bool | None = None
    """Keep colour. By default your own images keep it, and a `source` turns grey."""
    separate: bool = False
    """The channels are measurements, as a microscope's are. Each is prepared as a grey image."""

    def output_shape(self, raw: Sequence[int]) -> Shape:
        """Return the (height, width, channels) that an image of the shape `raw` ends with."""
        height, width = (self.resize, self.resize) if self.resize else raw[:2]
        lost = 2 * WINDOW_RADIUS if self.normalise else 0
        grey = self.colour is False if self.separate else raw[2] == len(LUMA) and not self.colour
        return height - lost, width - lost, 1 if grey else raw[2]

    def __call__(self, pixels: Array) -> Array:
        """Turn (height, width, channels), from 0 to 255, into `output_shape` in float32."""
        shape = self.output_shape(pixels.shape)
        if self.separate:
            alone = replace(self, separate=False)
            image = np.dstack([alone(plane[..., None]) for plane in np.moveaxis(pixels, 2, 0)])
            return image if image.shape == shape else image.mean(axis=2, keepdims=True)
        image = with_channels(pixels, shape[2])
        if self.resize:
            image = _resize(image, self.resize)
        image = image.astype(np.float64) / 255
        if self.standardise:
            # The floor is far below one grey level: it only keeps rounding noise from growing.
            image = (image - image.mean()) / max(image.std(), 1e-5)
        if self.normalise:
            # A thin image would lose most of itself with its edges, so it is given others.
            sides = zip(image.shape, shape, strict=True)
            thin = [length <= 4 * WINDOW_RADIUS and length < side for length, side in sides]
            margins = [(WINDOW_RADIUS, WINDOW_RADIUS) if grow else (0, 0) for grow in thin]
            image = _normalise(np.pad(image, margins))
        return _pad(image, shape).astype(np.float32)


def _normalise(image: Array) -> Array:
    """Of a colour image, the luminance is normalised, and a share of the colour is added back."""
    plain = with_channels(image, 1) if image.shape[2] == len(LUMA) else image
    edges = normalise(plain[None], "reweight", 1, relative=False)[0] + CHROMA * (image - plain)
    return edges[WINDOW_RADIUS:-WINDOW_RADIUS, WINDOW_RADIUS:-WINDOW_RADIUS]


def _resize(image: Array, longer_side: int) -> Array:
    height, width = (max(1, round(n * longer_side / max(image.shape[:2]))) for n in image.shape[:2])
    return resized(image, height, width)


def _pad(image: Array, shape: Shape) -> Array:
    if image.shape == shape:
        return image
    gaps = np.subtract(shape, image.shape)
    return np.pad(image, np.stack([gaps // 2, gaps - gaps // 2], axis=1))
