"""Small pictures for the page, each as an address that holds its content."""

import base64
import io
from collections.abc import Iterator, Sequence

import numpy as np
from PIL import Image
from scipy.ndimage import binary_dilation

from stretchnet.common import Array, Json
from stretchnet.datasets.pixels import as_picture, with_channels
from stretchnet.extractors.fitted import NetworkFeatures
from stretchnet.images.survey import Survey
from stretchnet.network.views import resized

EXAMPLES = 4
MAPS = 5
FILTERS = 32
THUMBNAIL = 224
LARGE = 512  # The longer side of a picture that shows evidence.
STRONG = 0.5  # Evidence is marked where it is above this share of the image's strongest.
# From outside a mark to inside it: clear, a dark edge, a yellow line and a faint tint.
MARK_COLOURS = (0, 0, 0, 0), (0, 0, 0, 160), (255, 214, 0, 255), (255, 214, 0, 36)


def address(content: io.BytesIO, kind: str) -> str:
    """Return a `data:` address that holds an image file of that kind, such as png."""
    return f"data:image/{kind};base64,{base64.b64encode(content.getvalue()).decode()}"


def _image(pixels: Array, side: int) -> Image.Image:
    pixels = as_picture(np.atleast_3d(pixels))
    span = np.ptp(pixels)
    shown = (pixels - pixels.min()) * (255 / span) if span else pixels.clip(0, 255)
    image = Image.fromarray(with_channels(shown, 3).round().astype(np.uint8))
    image.thumbnail((side, side))
    return image


def _encoded(image: Image.Image, kind: str) -> io.BytesIO:
    content = io.BytesIO()
    image.save(content, kind)
    return content


def picture(pixels: Array, kind: str = "png", side: int = THUMBNAIL) -> str:
    """Return the address of (height, width[, channels]), stretched so that any range shows."""
    return address(_encoded(_image(pixels, side), kind), kind)


def _marks(evidence: Array, image: Sequence[int]) -> Image.Image:
    """Return a clear layer in the image's shape that outlines and tints the strongest evidence."""
    height, width = (max(1, round(LARGE * length / max(image[:2]))) for length in image[:2])
    strength = resized(evidence[..., None], height, width)[..., 0]
    inside = strength > STRONG * max(strength.max(), 0)
    rings = [inside, *(binary_dilation(inside, iterations=n) for n in (3, 5))]
    layer = Image.fromarray(np.sum(rings, axis=0, dtype=np.uint8))
    layer.putpalette(np.ravel(MARK_COLOURS).tolist(), "RGBA")
    return layer


def marked(pixels: Array, evidence: Array) -> Json:
    """Return the addresses of an image's large `picture`, and of the `marks` to lay over it."""
    marks = _encoded(_marks(evidence, pixels.shape), "png")
    return {"picture": picture(pixels, "jpeg", LARGE), "marks": address(marks, "png")}


def marked_file(pixels: Array, evidence: Array) -> bytes:
    """Return the same as one JPEG file."""
    marks = _marks(evidence, pixels.shape).convert("RGBA")
    image = _image(pixels, LARGE).resize(marks.size)
    image.paste(marks, mask=marks)
    return _encoded(image, "jpeg").getvalue()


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
