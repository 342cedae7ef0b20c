"""Images that are arrays: in memory, in a `.npy` file, or among those of a `.npz` file."""

import math
import threading
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import IO, BinaryIO, NamedTuple

import numpy as np
from numpy.lib import format as npy
from PIL import Image

from stretchnet.common import Array, StretchnetError
from stretchnet.images.raster import Header, Raster, of_image, of_numbers
from stretchnet.images.reading import Alpha
from stretchnet.images.transparency import is_transparency

NPY = b"\x93NUMPY"
ZIP = b"PK\3\4"
NARROWEST_PLANE = 17  # A shorter last axis is one of channels.
_unpacking = threading.Lock()


def shape_and_type(stream: IO[bytes]) -> tuple[tuple[int, ...], np.dtype]:
    """Read the shape and the type from a `.npy` file's header, without reading its values."""
    major, _ = npy.read_magic(stream)
    read_header = npy.read_array_header_1_0 if major == 1 else npy.read_array_header_2_0
    shape, _, dtype = read_header(stream)
    return shape, dtype


@lru_cache(3)  # The parts of one data set, whose images are read in any order.
def _unpacked(file: Path, array: str, _changed: int) -> Array:
    with np.load(file, allow_pickle=False) as archive:
        return archive[array]


class Member(NamedTuple):
    """One image of an array of images, in a `.npz` file."""

    file: Path
    array: str
    number: int

    def __str__(self) -> str:
        return f"{self.file}:{self.array}[{self.number}]"

    def values(self) -> Array:
        """Return the image as the file holds it."""
        with _unpacking:
            return _unpacked(self.file, self.array, self.file.stat().st_ctime_ns)[self.number]


def has_channels_last(shape: Sequence[int]) -> bool:
    """Tell whether a saved array of three axes is (height, width, channels), and not a stack."""
    return shape[2] < min(NARROWEST_PLANE, *shape[:2])


def _as_stack(shape: tuple[int, ...], dtype: np.dtype, channels_last: bool) -> tuple[int, ...]:
    """Return the shape as (planes, height, width, channels)."""
    if dtype.kind not in "buif":
        raise StretchnetError("its values are not real numbers")
    if len(shape) not in (2, 3, 4) or 0 in shape:
        raise StretchnetError(f"it is an array of shape {shape}, which is no image")
    if len(shape) == 2:
        return 1, *shape, 1
    if len(shape) == 3:
        return (1, *shape) if channels_last or has_channels_last(shape) else (*shape, 1)
    return shape


def _raster(values: Array, alpha: Alpha | None) -> Raster:
    """Three channels are red, green and blue, as they are when the array is saved as a picture."""
    if values.dtype == bool:
        values = values * np.uint8(255)
    channels = values.shape[2]
    covered = channels == 4 and is_transparency(values[..., :3], values[..., 3], alpha, True)
    if values.dtype == np.uint8 and (covered or channels in (1, 3)):
        return of_image(Image.fromarray(values[..., 0] if channels == 1 else values))
    if covered:
        return of_numbers(values[..., :3], values[..., 3])
    return of_numbers(values, separate=channels not in (1, 3))


def array_header(values: Array, alpha: Alpha | None, channels_last: bool = False) -> Header:
    """Return an array's header. Unless `channels_last`, one of three axes may be a stack."""
    stack = values.reshape(_as_stack(values.shape, values.dtype, channels_last))
    planes, height, width, channels = stack.shape
    return Header(width, height, channels, 0, lambda plane: _raster(stack[plane], alpha), planes)


def _streamed_header(stream: IO[bytes], alpha: Alpha | None) -> Header:
    shape, dtype = shape_and_type(stream)
    planes, height, width, channels = stacked = _as_stack(shape, dtype, channels_last=False)

    @lru_cache(1)
    def stack() -> Array:
        stream.seek(0)
        return npy.read_array(stream, allow_pickle=False).reshape(stacked)

    def decode(plane: int) -> Raster:
        return _raster(stack()[plane], alpha)

    size = math.prod(shape) * dtype.itemsize
    return Header(width, height, channels, 2 * size, decode, planes, format="NumPy")


@contextmanager
def saved_array_header(stream: BinaryIO, alpha: Alpha | None) -> Iterator[Header]:
    """Give the header of a `.npy` file, or of a `.npz` file that holds one array."""
    packed = stream.read(len(ZIP)) == ZIP
    stream.seek(0)
    if not packed:
        yield _streamed_header(stream, alpha)
        return
    with zipfile.ZipFile(stream) as archive:
        names = archive.namelist()
        if not any(name.endswith(".npy") for name in names):
            raise StretchnetError("it is not an image in a format that we read")
        if len(names) > 1:
            arrays = ", ".join(name.removesuffix(".npy") for name in names[:6])
            raise StretchnetError(f"it holds several arrays ({arrays}). Save the image alone")
        with archive.open(names[0]) as member:
            yield _streamed_header(member, alpha)
