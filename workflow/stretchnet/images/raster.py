"""From a decoded file to small, upright pixels. It goes by bands, and never copies the whole."""

from collections.abc import Callable, Iterator
from typing import NamedTuple, TypeAlias

import numpy as np
from PIL import Image

from stretchnet.common import Array
from stretchnet.datasets.pixels import Span, as_levels, span_of

Box: TypeAlias = tuple[int, int, int, int]  # Left, top, right and bottom.
Crop: TypeAlias = Callable[[Box], list[Image.Image]]
BAND_PIXELS = 500_000
# What makes a picture upright, by its orientation in EXIF or TIFF.
TURNS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}


class Raster(NamedTuple):
    """A picture as its file holds it."""

    width: int
    height: int
    crop: Crop  # A part of it from 0 to 255: one image of bytes, or one of floats for each channel.
    orientation: int = 1
    separate: bool = False  # Whether its channels are measurements, and not red, green and blue.
    span: Span = Span()
    remark: str = ""

    def _bands(self, factor: int) -> Iterator[Box]:
        """Yield bands from the top of the upright picture to its bottom."""
        sideways = self.orientation in (5, 6, 7, 8)
        length, breadth = (self.width, self.height) if sideways else (self.height, self.width)
        step = factor * max(1, BAND_PIXELS // (factor * breadth))
        for offset in range(0, length, step):
            start = offset
            stop = min(offset + step, length)
            if self.orientation in (3, 4, 7, 8):
                start, stop = length - stop, length - start
            yield (start, 0, stop, breadth) if sideways else (0, start, breadth, stop)

    def pixels(self, factor: int) -> Array:
        """Return (height, width, channels), upright and averaged over squares of that side."""

        def finished(layer: Image.Image) -> Array:
            turn = TURNS.get(self.orientation)
            upright = layer if turn is None else layer.transpose(turn)
            return np.asarray(upright.reduce(factor), np.float32)

        bands = (np.dstack(list(map(finished, self.crop(box)))) for box in self._bands(factor))
        return np.concatenate(list(bands))


class Header(NamedTuple):
    """What is known of a file before it is decoded."""

    width: int
    height: int
    channels: int
    working_bytes: float
    decode: Callable[[int], Raster]  # It is given the number of a plane.
    planes: int = 1
    format: str = ""
    compression: str = ""  # Equal for files that were saved at the same quality.
    patient: str = ""


def as_orientation(tag: object) -> int:
    """Read an orientation's tag. Some programs write the number as text, as a byte or twice."""
    first = tag[0] if isinstance(tag, tuple | bytes | str) and tag else tag
    return next((number for number in TURNS if first in (number, str(number))), 1)


def on_white(image: Image.Image) -> Image.Image:
    """Return an image of bytes in any mode on white, as grey or as red, green and blue."""
    if image.has_transparency_data:
        paper = Image.new("RGBA", image.size, "white")
        image = Image.alpha_composite(paper, image.convert("RGBA"))
    return image if image.mode in ("L", "RGB") else image.convert("RGB")


def opaque_level(alpha: Array) -> float:
    """Return the value that means fully opaque in that type of alpha."""
    return 1 if alpha.dtype.kind == "f" else np.iinfo(alpha.dtype).max


def within(values: Array, box: Box) -> Array:
    """Return the part of (height, width, ...) that lies in the box."""
    left, top, right, bottom = box
    return values[top:bottom, left:right]


def of_numbers(
    values: Array, alpha: Array | None = None, white: int | None = None, separate: bool = False
) -> Raster:
    """Return the raster of (height, width, channels) of any depth, with all its levels kept."""
    span = span_of(values, white, separate)

    def crop(box: Box) -> list[Image.Image]:
        levels = as_levels(within(values, box), span)
        if alpha is not None:
            opaque = np.float32(white or opaque_level(alpha))
            cover = within(alpha, box)[..., None].astype(np.float32) / opaque
            levels = cover * levels + 255 * (1 - cover)
        return list(map(Image.fromarray, np.moveaxis(levels, 2, 0)))

    return Raster(values.shape[1], values.shape[0], crop, separate=separate, span=span)


def of_image(image: Image.Image) -> Raster:
    """Return the raster of an image of bytes in any mode, on white."""
    return Raster(image.width, image.height, lambda box: [on_white(image.crop(box))])
