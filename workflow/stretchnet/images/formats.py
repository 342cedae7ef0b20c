"""The formats that Pillow opens, with HEIC. imagecodecs decodes colour of more than 8 bits."""

import io
import struct
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from typing import Any, BinaryIO

import numpy as np
from PIL import ExifTags, Image, PngImagePlugin

from stretchnet.common import Array
from stretchnet.images.raster import Header, Raster, as_orientation, of_image, of_numbers
from stretchnet.images.reading import Alpha
from stretchnet.images.transparency import is_transparency, sampling_step

# Pillow knows these, but needs another program to decode them. PostScript is itself a program.
NOT_IMAGES = {"BUFR", "EPS", "GRIB", "HDF5", "MPEG", "WMF"}
# A phone's JPEG or HEIC has other frames too, but they are previews or maps of depth.
STACKED = {"AVIF", "GIF", "PNG", "TIFF", "WEBP"}
DECODED_IN_PLACE = {"BMP", "GIF", "JPEG", "MPO", "PNG", "PPM"}
PNG = b"\x89PNG\r\n\x1a\n"
CODESTREAM = b"\xff\x4f\xff\x51"  # In JPEG 2000. The depth of its first channel is 42 bytes on.


@cache
def formats() -> list[str]:
    """Return the names of the formats that Pillow may open, once HEIC is among them."""
    from pillow_heif import register_heif_opener

    register_heif_opener(decode_threads=1, thumbnails=False, depth_images=False, aux_images=False)
    # An editor's history or a colour profile can pass the limit for one piece of metadata.
    PngImagePlugin.MAX_TEXT_CHUNK = PngImagePlugin.MAX_TEXT_MEMORY
    Image.init()
    return [name for name in Image.ID if name not in NOT_IMAGES]


def _without_damaged_metadata(stream: BinaryIO) -> BinaryIO:
    """Return a PNG file less each optional chunk before its pixels that fails its checksum."""
    kept = [PNG]
    damaged = False
    stream.seek(len(PNG))
    head = stream.read(8)  # A chunk's length, and then its name.
    while len(head) == 8 and head[4:] != b"IDAT" and head[4:].isalpha():
        body = stream.read(struct.unpack(">I", head[:4])[0])
        checksum = stream.read(4)
        sound = struct.pack(">I", zlib.crc32(head[4:] + body)) == checksum
        if sound or head[4:5].isupper() or head[4:] == b"tRNS":
            kept += [head, body, checksum]
        else:
            damaged = True
        head = stream.read(8)
    return io.BytesIO(b"".join([*kept, head, stream.read()])) if damaged else stream


def _has_deep_colour(image: Any, start: bytes) -> bool:
    if image.mode not in ("LA", "RGB", "RGBA"):
        return False
    if image.format == "JPEG2000" and CODESTREAM in start[:-42]:
        return 8 < start[start.index(CODESTREAM) + 42] + 1 <= 16
    if image.format == "PPM":
        return image.tile[0].codec_name == "ppm" and image.tile[0].args[-1] > 255
    return image.format == "PNG" and start[24] == 16


def _deep_colour(image: Any, stream: BinaryIO, start: bytes, alpha: Alpha | None) -> Raster:
    from imagecodecs import jpeg2k_decode, png_decode

    stream.seek(0)
    content = stream.read()
    white = 65535
    values: Array
    if image.format == "PPM":
        white = image.tile[0].args[-1]
        offset = image.tile[0].offset
        values = np.frombuffer(content, ">u2", 3 * image.width * image.height, offset)
    elif image.format == "JPEG2000":
        white = 2 ** (start[start.index(CODESTREAM) + 42] + 1) - 1
        values = jpeg2k_decode(content)
    else:
        values = png_decode(content)
    values = values.reshape(image.height, image.width, -1)
    if values.shape[2] not in (2, 4):
        return of_numbers(values, None, white)
    colours = values[..., :-1]
    last = values[..., -1]
    if alpha == "transparency" or is_transparency(colours, last, alpha, False, white):
        return of_numbers(colours, last, white)
    return of_numbers(values, None, white, separate=True)


def _has_measured_alpha(image: Image.Image, alpha: Alpha | None) -> bool:
    if image.mode not in ("LA", "RGBA"):
        return False
    step = sampling_step(*image.size)
    size = image.width // step, image.height // step
    sample = np.asarray(image.resize(size, Image.Resampling.NEAREST))
    return not is_transparency(sample[..., :-1], sample[..., -1], alpha, saved_array=False)


def _decoded(image: Image.Image, alpha: Alpha | None) -> Raster:
    image.load()
    if image.mode.startswith(("I", "F")):  # Converting these would clip them at 255.
        return of_numbers(np.atleast_3d(np.asarray(image)))
    if _has_measured_alpha(image, alpha):
        return of_numbers(np.asarray(image), separate=True)
    return of_image(image)


def _orientation(image: Image.Image) -> int:
    """The rest of the metadata is not looked at, so it may be as odd as it likes."""
    with suppress(Exception):
        return as_orientation(image.getexif().get(ExifTags.Base.Orientation))
    return 1


def image_header(image: Image.Image, alpha: Alpha | None) -> Header:
    """Return the header of an image that Pillow has opened or made."""
    planes = getattr(image, "n_frames", 1) if image.format in STACKED else 1

    def decode(plane: int) -> Raster:
        if planes > 1:
            image.seek(plane)
        return _decoded(image, alpha)._replace(orientation=_orientation(image))

    channels = len(image.getbands())
    if image.mode.startswith(("I", "F")) or image.format not in DECODED_IN_PLACE:
        pixel_bytes = 5 * (channels + 1)
    else:
        pixel_bytes = 1 if channels == 1 else 4
        pixel_bytes += 2 * channels if "progressive" in image.info else 0
        pixel_bytes += 8 if image.mode in ("LA", "RGBA") else 0  # If alpha is a measurement.
    return Header(
        *image.size,
        channels,
        pixel_bytes * image.width * image.height,
        decode,
        planes,
        format="JPEG" if image.format == "MPO" else image.format or "",
        compression=str(sum(getattr(image, "quantization", {}).get(0, [])) or ""),
    )


@contextmanager
def ordinary_header(stream: BinaryIO, alpha: Alpha | None) -> Iterator[Header]:
    """Give the header of a file in one of Pillow's formats."""
    stream.seek(0)
    start = stream.read(100_000)
    if start.startswith(PNG):
        stream = _without_damaged_metadata(stream)

    def decode_deeply(_: int) -> Raster:
        return _deep_colour(image, stream, start, alpha)._replace(orientation=_orientation(image))

    with Image.open(stream, formats=formats()) as image:
        header = image_header(image, alpha)
        if header.planes == 1 and _has_deep_colour(image, start):
            working_bytes = 5 * (header.channels + 1) * image.width * image.height
            header = header._replace(working_bytes=working_bytes, decode=decode_deeply)
        yield header
