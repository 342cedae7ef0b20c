"""Small pictures for the page, each as an address that holds its content."""

import base64
import io
from collections.abc import Iterator

import numpy as np
from PIL import Image

from stretchnet.common import Array, Json
from stretchnet.datasets.pixels import as_picture, with_channels
from stretchnet.extractors.fitted import NetworkFeatures
from stretchnet.images.survey import Survey

EXAMPLES = 4
MAPS = 5
FILTERS = 32
THUMBNAIL = 224


def address(content: io.BytesIO, kind: str) -> str:
    """Return a `data:` address that holds an image file of that kind, such as png."""
    return f"data:image/{kind};base64,{base64.b64encode(content.getvalue()).decode()}"


def picture(pixels: Array, kind: str = "png") -> str:
    """Return the address of (height, width[, channels]), stretched so that any range shows."""
    pixels = as_picture(np.atleast_3d(pixels))
    span = np.ptp(pixels)
    shown = (pixels - pixels.min()) * (255 / span) if span else pixels.clip(0, 255)
    image = Image.fromarray(with_channels(shown, 3).round().astype(np.uint8))
    image.thumbnail((THUMBNAIL, THUMBNAIL))
    content = io.BytesIO()
    image.save(content, kind)
    return address(content, kind)


def network_views(surveyed: Survey, extractor: NetworkFeatures) -> Iterator[Json]:
    """Yield a few classes' first images: as given, as prepared, and after the first stage."""
    for first in np.unique(surveyed.labels, return_index=True)[1][:EXAMPLES]:
        pixels = surveyed.images.pixels(first)
        prepared = extractor.prepare(pixels)
        (maps,) = extractor.iterations[0].first_maps(prepared[None])
        yield {
            "label": surveyed.entries[first].label,
            "given": picture(pixels, "jpeg"),
            "seen": [picture(prepared), *(picture(maps[..., k]) for k in range(MAPS))],
        }


def first_filters(extractor: NetworkFeatures) -> list[str]:
    """Return the addresses of pictures of the first stage's filters."""
    return list(map(picture, extractor.iterations[0].first_filters()[:FILTERS]))
