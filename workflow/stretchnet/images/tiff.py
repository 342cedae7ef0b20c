"""The picture that a TIFF file means. tifffile decodes its numbers, and its tags explain them."""

import logging
import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO

import numpy as np
from PIL import Image
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC, TiffFile

from stretchnet.common import Array, StretchnetError
from stretchnet.datasets.pixels import has_known_range
from stretchnet.images.arrays import has_channels_last
from stretchnet.images.formats import ordinary_header
from stretchnet.images.raster import (
    Box,
    Crop,
    Header,
    Raster,
    as_orientation,
    of_numbers,
    on_white,
    opaque_level,
    within,
)
from stretchnet.images.reading import Alpha
from stretchnet.images.transparency import is_transparency

# tifffile's letters for axes. Channels are named as such, as wavelengths, or as a pixel's samples.
MEASURED = "CE"
PICTURED = "YXCES"
READ_BYTES = 16_000_000
# Pillow's mode for each kind of colour, and how many of a pixel's samples it takes.
MODES = {
    PHOTOMETRIC.MINISWHITE: ("L", 1),
    PHOTOMETRIC.MINISBLACK: ("L", 1),
    PHOTOMETRIC.MASK: ("L", 1),
    PHOTOMETRIC.PALETTE: ("P", 1),
    PHOTOMETRIC.RGB: ("RGB", 3),
    PHOTOMETRIC.YCBCR: ("YCbCr", 3),
    PHOTOMETRIC.CIELAB: ("LAB", 3),
    PHOTOMETRIC.ICCLAB: ("LAB", 3),
    PHOTOMETRIC.SEPARATED: ("CMYK", 4),
    PHOTOMETRIC.LOGL: ("L", 1),
    PHOTOMETRIC.LOGLUV: ("RGB", 3),
}
TRUNCATED = "it cannot be read: the file is truncated"
PUT_ON_WHITE = (
    "transparency, so the picture is put on white. If that channel is a measurement, pass "
    "--alpha channel"
)
logging.getLogger("tifffile").addHandler(logging.NullHandler())  # It remarks on every odd tag.


class _Series:
    """One of a file's pictures or stacks."""

    def __init__(self, file: TiffFile, series: Any) -> None:
        self.file = file
        self.series = series
        self.page = series.keyframe
        self.axes = series.axes
        self.shape = series.shape
        if self.axes == "QYX" and has_channels_last(self.shape):
            self.axes = "YXC"
        self.stack = [
            n for axis, n in zip(self.axes, self.shape, strict=True) if axis not in PICTURED
        ]
        # A damaged ImageJ file is offered as plain pages.
        if (file.imagej_metadata or {}).get("channels", 1) > self.count(MEASURED + "S"):
            raise StretchnetError(TRUNCATED)

    def count(self, axes: str) -> int:
        return math.prod(n for axis, n in zip(self.axes, self.shape, strict=True) if axis in axes)

    def is_cut(self) -> bool:
        """Tell whether it is one page, and the file's last page names a next one."""
        if math.prod(self.shape) > self.page.size:
            return False
        self.file.filehandle.seek(self.file.pages.next_page_offset or 0)
        return any(self.file.filehandle.read(self.file.tiff.offsetsize))

    def _read_page(self, number: int, out: Array) -> None:
        if self.series.is_truncated:  # ImageJ describes only the first page of a large stack.
            self.file.filehandle.seek(self.series.dataoffset + number * out.nbytes)
            self.file.filehandle.read_array(self.file.byteorder + out.dtype.char, out.size, out=out)
            return
        page = self.series[number]
        if page is None:
            raise StretchnetError("some of its channels are missing, or are in other files")
        if len(page.dataoffsets) < math.prod(self.page.chunked) and not self.page.is_contiguous:
            raise StretchnetError("it is damaged: some of its strips or tiles are missing")
        ends = map(sum, zip(page.dataoffsets, page.databytecounts, strict=False))
        if self.page.compression != COMPRESSION.NONE and max(ends) > self.file.filehandle.size:
            raise StretchnetError(TRUNCATED)
        page.asarray(out=out, maxworkers=1, buffersize=READ_BYTES)

    def plane(self, number: int) -> Array:
        """Return a plane as (height, width, samples). Only the pages that hold it are decoded."""
        pages = math.prod(self.shape) // self.page.size
        outer = next(n for n in range(len(self.shape)) if math.prod(self.shape[:n]) == pages)
        places = iter(np.unravel_index(number, self.stack))
        wanted: list[Any] = []
        for axis in self.axes:
            if axis in PICTURED:
                wanted.append(slice(None))
            else:
                place = next(places)
                wanted.append(slice(place, place + 1))
        numbers = np.arange(pages).reshape(self.shape[:outer])[*wanted[:outer]]
        block = np.empty((numbers.size, *self.page.shape), self.page.dtype)
        for page, out in zip(numbers.ravel().tolist(), block, strict=True):
            self._read_page(page, out)
        plane = block.reshape(numbers.shape + self.shape[outer:])[..., *wanted[outer:]]
        plane = np.moveaxis(plane, [self.axes.index("Y"), self.axes.index("X")], [0, 1])
        return plane.reshape(*plane.shape[:2], -1)

    @property
    def working_bytes(self) -> float:
        size = self.page.dtype.itemsize
        decoded = max(self.count(PICTURED), self.page.size) * size
        piece = 0 if self.page.is_contiguous else math.prod(self.page.chunks) * size
        masks = 6 * self.count("YX") if "GDAL_NODATA" in self.page.tags else 0
        return decoded + 3 * piece + masks + 2 * READ_BYTES


def _fill_gaps(values: Array, declared: str) -> None:
    """Give each channel's mean to its pixels that have the no-data value."""
    gap = float(declared.replace(",", "."))
    empty = 0
    for plane in np.moveaxis(values, 2, 0):
        if abs(gap) > 1e38:  # The end of the floats' range, which the text may have rounded.
            missing = plane > 1e38 if gap > 0 else plane < -1e38
        else:
            missing = np.isnan(plane) if math.isnan(gap) else plane == gap
        empty += missing.all()
        plane[missing] = 0 if missing.all() else plane.mean(where=~missing, dtype=np.float64)
    if empty == values.shape[2]:
        raise StretchnetError("all of its pixels have the no-data value")


def _without_alpha(
    values: Array, colours: int, series: _Series, chosen: Alpha | None
) -> tuple[Array, Array | None]:
    """Of the samples after the colours, one may be alpha, and others are padding or channels."""
    kinds = series.page.extrasamples
    kinds = kinds or (EXTRASAMPLE.UNASSALPHA,) * (values.shape[2] == colours + 1 == 4)
    kept = list(range(colours))
    alpha = None
    for place in range(colours, values.shape[2]):
        plane = values[..., place]
        kind = dict(enumerate(kinds, colours)).get(place)
        may_cover = kind and alpha is None
        if may_cover and kind == EXTRASAMPLE.ASSOCALPHA:
            alpha = plane
            _divide(values[..., :colours], alpha)
        elif may_cover and is_transparency(
            values[..., :colours], plane, chosen, saved_array=series.file.is_shaped
        ):
            alpha = plane
        elif kind or colours == 1 or chosen == "channel" or plane.min() < plane.max():
            kept.append(place)
    return values[..., : len(kept)] if kept[-1] < len(kept) else values[..., kept], alpha


def _divide(colours: Array, alpha: Array) -> None:
    """Undo, in place, the multiplication of colours by their alpha."""
    opaque = opaque_level(alpha)
    for row, cover in zip(colours, alpha[..., None], strict=True):
        whole = row * np.float64(opaque) / np.where(cover > 0, cover, np.inf)
        row[:] = whole if alpha.dtype.kind == "f" else whole.clip(max=opaque)


def _of_bytes(values: Array, alpha: Array | None, mode: str, page: Any) -> Crop:
    """Crop colours that Pillow converts. These fill their range, so their first byte will do."""
    if mode == "P":
        palette = np.transpose(page.colormap)
        palette = (palette >> 8 if palette.max() > 255 else palette).astype(np.uint8)

    def first_bytes(part: Array) -> Array:
        if part.dtype.kind == "f":
            raise StretchnetError(f"its {mode} colours are floating-point. Save it as RGB")
        return (part >> 8 * (part.itemsize - 1)).astype(np.uint8)

    def crop(box: Box) -> list[Image.Image]:
        part = within(values, box)
        part = palette[part[..., 0].astype(int)] if mode == "P" else first_bytes(part)
        if page.photometric == PHOTOMETRIC.ICCLAB:
            part = part ^ np.array([0, 128, 128], np.uint8)
        image = Image.frombytes("RGB" if mode == "P" else mode, part.shape[1::-1], part.tobytes())
        if alpha is not None:
            image = image.convert("RGB")
            image.putalpha(Image.fromarray(first_bytes(within(alpha, box))))
        return [on_white(image)]

    return crop


def _decode(series: _Series, plane: int, chosen: Alpha | None) -> Raster:
    page = series.page
    values = series.plane(plane)
    alpha = None
    mode, colours = MODES[page.photometric]
    if mode == "YCbCr" and page.compression == COMPRESSION.JPEG and page.planarconfig == 1:
        mode = "RGB"  # The decoder has converted it.
    if series.count(MEASURED) > 1 or values.shape[2] < colours:
        mode = "L"
        colours = 1
    else:
        values, alpha = _without_alpha(values, colours, series, chosen)
    if mode not in ("L", "RGB"):
        values = values[..., :colours]
    separate = values.shape[2] > colours
    bits = page.bitspersample
    values = values.view(np.uint8) if values.dtype == bool else values
    white = 2**bits - 1 if has_known_range(values) and isinstance(bits, int) else 255
    if mode in ("L", "RGB") and values.itemsize > 1 and "GDAL_NODATA" in page.tags:
        _fill_gaps(values, page.tags.valueof("GDAL_NODATA"))
    if page.photometric == PHOTOMETRIC.MINISWHITE:
        if has_known_range(values):
            np.subtract(white, values, out=values)
        else:
            (np.negative if values.dtype.kind == "f" else np.invert)(values, out=values)
    if mode in ("L", "RGB") and values.dtype == np.uint8 and white in (1, 3, 15):
        values *= 255 // white
        white = 255
    if mode not in ("L", "RGB") or (values.dtype == np.uint8 and white == 255 and not separate):
        raster = Raster(values.shape[1], values.shape[0], _of_bytes(values, alpha, mode, page))
    else:
        raster = of_numbers(values, alpha, white if has_known_range(values) else None, separate)
    if alpha is not None and alpha.min() < opaque_level(alpha):
        raster = raster._replace(remark=PUT_ON_WHITE)
    return raster._replace(orientation=as_orientation(page.tags.valueof("Orientation")))


def _pictures(file: TiffFile) -> list[_Series]:
    """Return all but the thumbnails, the labels of slides and the lower levels of a pyramid."""
    full: list[Any] = [s for s in file.series if not s.keyframe.is_reduced] or file.series
    if not full:
        raise StretchnetError(TRUNCATED)
    area = full[0].keyframe.imagewidth * full[0].keyframe.imagelength
    large = (s for s in full if 2 * s.keyframe.imagewidth * s.keyframe.imagelength >= area)
    return [_Series(file, series) for series in large]


def _header(pictures: list[_Series], alpha: Alpha | None) -> Header:
    """The planes of all the pictures count as one stack. A page that is cut off is its last."""
    counts = [math.prod(series.stack) for series in pictures]

    def decode(plane: int) -> Raster:
        for series, count in zip(pictures, counts, strict=True):
            if plane < count:
                return _decode(series, plane, alpha)
            plane -= count
        raise StretchnetError(TRUNCATED)

    first = pictures[0]
    return Header(
        first.count("X"),
        first.count("Y"),
        first.count(MEASURED + "S"),
        max(series.working_bytes for series in pictures),
        decode,
        planes=sum(counts) + pictures[-1].is_cut(),
        format="TIFF",
        compression="JPEG" if first.page.compression == COMPRESSION.JPEG else "",
    )


@contextmanager
def tiff_header(stream: BinaryIO, alpha: Alpha | None) -> Iterator[Header]:
    """Give a TIFF file's header. A file that holds no picture is refused."""
    with TiffFile(stream, _multifile=False) as file:
        pictures = _pictures(file)
        page = pictures[0].page
        if page.photometric not in MODES:
            kind = getattr(page.photometric, "name", page.photometric)
            raise StretchnetError(f"it holds raw data ({kind}), and no picture. Export it as RGB")
        if page.dtype is None or page.dtype.kind not in "buif":
            raise StretchnetError("its samples are not real numbers")
        # tifffile leaves these two early forms to libtiff, which Pillow has.
        if page.compression == COMPRESSION.OJPEG or (
            page.photometric == PHOTOMETRIC.YCBCR
            and page.compression not in (COMPRESSION.JPEG, COMPRESSION.NONE)
        ):
            with ordinary_header(stream, alpha) as header:
                yield header
        else:
            yield _header(pictures, alpha)
