"""Any ordinary image, as upright float32 pixels from 0 to 255: (height, width, channels)."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from PIL import Image, ImageFile, UnidentifiedImageError

from stretchnet.common import Array, StretchnetError
from stretchnet.images.arrays import NPY, ZIP, Member, array_header, saved_array_header
from stretchnet.images.formats import formats, image_header, ordinary_header
from stretchnet.images.picture import KEPT_SIDE, MOST_CHANNELS, Picture, picture_of
from stretchnet.images.raster import Header
from stretchnet.images.reading import Alpha, Reading

AnyImage: TypeAlias = Path | Member | Array | Image.Image
MOST_PIXELS = 170_000_000  # Just under Pillow's own limit. With more than 4 channels, it is less.
TIFF = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
DICOM = b"DICM"
DICOM_AT = 128
OTHER_SUFFIXES = ".dcm", ".dicom", ".npy", ".npz"  # Those that Pillow does not know.
MISSING = "there is no such file"
# What stands in a checkout for a large file that has not been fetched, and how to fetch it.
POINTERS = {
    b"version https://git-lfs": "a Git LFS pointer, and not the file itself. Run `git lfs pull`",
    b"/annex/objects/": "a git-annex pointer, and not the file itself. Run `git annex get`",
}


def remarked(remarks: Iterable[tuple[str, str]]) -> list[str]:
    """Return a note for each kind of remark, from each file's name and its remark."""
    names = defaultdict(list)
    for name, remark in remarks:
        names[remark].append(name)
    return [
        f"{files[0]} has {remark}."
        if len(files) == 1
        else f"Each of {len(files):,} files, such as {files[0]}, has {remark}."
        for remark, files in names.items()
        if remark
    ]


def _start(stream: Any) -> bytes:
    start = stream.read(DICOM_AT + len(DICOM))
    stream.seek(0)
    return start


def is_image(path: Path) -> bool:
    """Tell an image by its extension, or else by its first bytes. It may yet be damaged."""
    known = formats()
    suffix = path.suffix.lower()
    if suffix in OTHER_SUFFIXES or Image.registered_extensions().get(suffix) in known:
        return True
    try:
        if not path.is_file():
            return False
        with path.open("rb") as stream:
            start = _start(stream)
            if not start.startswith(TIFF) and start[DICOM_AT:] != DICOM:
                Image.open(stream, formats=known).close()
    except Image.DecompressionBombError:
        return True
    except Exception:  # Each of Pillow's decoders has its own ways to fail.
        return False
    return True


def why_absent(path: Path) -> str:
    """Say why there is no content at `path`, or return an empty text if there is."""
    if path.is_symlink() and not path.exists():
        return f"it is a link to {os.readlink(path)}, which does not exist"  # noqa: PTH115
    if not path.is_file():
        return "it is not a file" if path.exists() else MISSING
    with path.open("rb") as stream:
        start = _start(stream)
    pointers = (f"it is {what}" for mark, what in POINTERS.items() if start.startswith(mark))
    return next(pointers, "") if start else "the file is empty"


def _too_large(channels: int = 1) -> StretchnetError:
    if channels <= 4:
        return StretchnetError(f"it has more than the limit of {MOST_PIXELS:,} pixels")
    most = 4 * MOST_PIXELS // channels
    return StretchnetError(f"it has more than the limit of {most:,} pixels for {channels} channels")


def _opener(start: bytes) -> Any:
    """Choose what reads a file that starts so. Two readers are slow to import, and seldom used."""
    if start[DICOM_AT:] == DICOM:
        from stretchnet.images.dicom import dicom_header

        return dicom_header
    if start.startswith(TIFF):
        from stretchnet.images.tiff import tiff_header

        return tiff_header
    return saved_array_header if start.startswith((NPY, ZIP)) else ordinary_header


def _is_unread(image: Any) -> bool:
    """Tell whether it is a PIL image that was opened from a file, and not decoded or changed."""
    opened = isinstance(image, ImageFile.ImageFile) and bool(image.tile) and not image.tell()
    return opened and os.path.isfile(image.filename)  # noqa: PTH113


@contextmanager
def _opened(image: AnyImage, alpha: Alpha | None) -> Iterator[Header]:
    if _is_unread(image):  # Pillow would scramble some turned TIFFs, and drop levels of colour.
        image = Path(os.fsdecode(image.filename))  # type: ignore[union-attr]
    if isinstance(image, Image.Image):
        yield image_header(image, alpha)
    elif isinstance(image, np.ndarray):
        yield array_header(image, alpha, channels_last=True)
    elif isinstance(image, Member):
        yield array_header(image.values(), alpha)
    else:
        cause = why_absent(image)
        if cause:
            raise StretchnetError(cause)
        with image.open("rb") as stream, _opener(_start(stream))(stream, alpha) as header:
            yield header


@contextmanager
def _header(image: AnyImage, alpha: Alpha | None = None) -> Iterator[Header]:
    """Give the header of an image within the limits. Any error names its cause, and no path."""
    try:
        with _opened(image, alpha) as header:
            if header.channels > MOST_CHANNELS:
                raise StretchnetError(
                    f"it has {header.channels:,} channels, and the limit is {MOST_CHANNELS}"
                )
            if header.width * header.height * max(header.channels, 4) > 4 * MOST_PIXELS:
                raise _too_large(header.channels)
            yield header
    except (StretchnetError, MemoryError):
        raise
    except Image.DecompressionBombError as error:
        raise _too_large() from error
    except UnidentifiedImageError as error:
        raise StretchnetError("it is not an image in a format that we read") from error
    except OSError as error:
        raise StretchnetError(f"it cannot be read: {error.strerror or error}") from error
    except Exception as error:
        reason = " ".join(str(error).split())
        raise StretchnetError(f"it is damaged, or in a form we cannot read ({reason})") from error


def decoding_bytes(image: AnyImage) -> int:
    """Estimate from its header the memory that reading a file takes, or 0 if it is unreadable."""
    try:
        with _header(image) as header:
            # A band is at least as high as the factor, which only for a panorama is much.
            shorter, longer = sorted([header.width, header.height])
            band = min(shorter, longer // KEPT_SIDE) * longer * (header.channels + 4) * 4
            return int(header.working_bytes + band)
    except StretchnetError:
        return 0


def read_picture(image: AnyImage, reading: Reading) -> Picture:
    """Decode a file, an array or a PIL image, which all give the same picture."""
    with _header(image, reading.alpha) as header:
        return picture_of(header, reading.planes)
