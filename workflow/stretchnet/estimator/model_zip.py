"""The zip file that holds a model: writing it, reading it safely, and what it may replace."""

import json
import lzma
import math
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from stretchnet.common import Array, Arrays, Json, StretchnetError
from stretchnet.files import digest, whole_file
from stretchnet.images.arrays import shape_and_type
from stretchnet.images.opening import why_absent
from stretchnet.methods import NotAllowedError

KIND = "stretchnet model"
DESCRIPTION = "model.json"
MOST_EXPANSION = 20  # We do not compress, and a model that another program did shrinks by less.
# What reading a file that is not sound can raise. Zip raises the last for a password, say.
FAULTS = (
    *(zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, OSError),
    *(LookupError, ValueError, TypeError, RuntimeError),
)


def _seal(archive: zipfile.ZipFile) -> bytes:
    return digest([(member.filename, member.CRC) for member in archive.filelist]).encode()


def _is_unedited(path: Path) -> bool:
    """Tell by the members' dates: ours have none, and any program that edits them adds one.

    From format 4, the file's comment is also a digest of the members.
    """
    with _opened(path) as archive:
        undated = all(
            member.date_time == zipfile.ZipInfo().date_time for member in archive.filelist
        )
        sealed = json.loads(archive.read(DESCRIPTION)).get("format") not in (1, 2, 3)
        return undated and archive.comment == (_seal(archive) if sealed else b"")


def refuse_replacing(path: Path) -> None:
    """Raise unless the path is free, an empty file, or a model as we wrote it."""
    if not path.exists() or (path.is_file() and not path.stat().st_size):
        return
    if not (path.is_file() and is_model(path)):
        raise StretchnetError(
            f"{path} exists and is not a model, so it is left alone. Name another."
        )
    if not _is_unedited(path):
        raise StretchnetError(
            f"{path} is a model that has been edited, so it is left alone. Name another."
        )


def write_archive(path: Path, description: Json, arrays: Arrays) -> None:
    """Write the description and the arrays as one sealed file, whole or not at all."""
    refuse_replacing(path)
    with whole_file(path) as stream, zipfile.ZipFile(stream, "w") as archive:
        # A bare ZipInfo carries no date, so equal models are equal files.
        archive.writestr(zipfile.ZipInfo(DESCRIPTION), json.dumps(description, indent=1))
        for name, array in arrays.items():
            with archive.open(zipfile.ZipInfo(f"{name}.npy"), "w", force_zip64=True) as member:
                np.save(member, array, allow_pickle=False)
        archive.comment = _seal(archive)


def _opened(path: Path) -> zipfile.ZipFile:
    archive = zipfile.ZipFile(path)
    if sum(member.file_size for member in archive.filelist) > MOST_EXPANSION * path.stat().st_size:
        archive.close()
        raise ValueError(f"it unpacks to more than {MOST_EXPANSION} times its size")
    return archive


def is_model(path: Path) -> bool:
    """Tell whether the file is a model, in this format or any other."""
    try:
        with _opened(path) as archive:
            return json.loads(archive.read(DESCRIPTION))["kind"] == KIND
    except FAULTS:
        return False


def _read_array(archive: zipfile.ZipFile, name: str) -> Array:
    with archive.open(name) as member:
        shape, dtype = shape_and_type(member)
        kind = "u" if name == "support/codes.npy" else "f"
        claimed_bytes = math.prod(shape) * dtype.itemsize
        if dtype.kind != kind or claimed_bytes > archive.getinfo(name).file_size:
            raise ValueError(f"{name} does not hold the real numbers that it should")
        member.seek(0)
        array = np.load(member, allow_pickle=False)
    if not np.isfinite(array).all():
        raise ValueError(f"{name} has values that are NaN or infinite")
    if name.endswith("moments.npy") and not (array[1] > 0).all():
        raise ValueError(f"{name} has divisors that are not positive")
    return array


def read_description(path: Path) -> Json:
    """Return the description as it was written. Raise if the file is not a model."""
    if not path.is_file():
        raise StretchnetError(f"There is no model file {path}.")
    cause = why_absent(path)
    if cause:
        raise StretchnetError(f"{path} is not a model: {cause}.")
    if not is_model(path):
        raise StretchnetError(
            f"{path} is not a model that `stretchnet fit` wrote, or is cut short or damaged."
        )
    with as_damage(path), _opened(path) as archive:
        return json.loads(archive.read(DESCRIPTION))


def read_arrays(path: Path) -> Arrays:
    """Return the arrays by their names. Each is checked to hold finite numbers."""
    with _opened(path) as archive:
        names = [name for name in archive.namelist() if name.endswith(".npy")]
        return {name.removesuffix(".npy"): _read_array(archive, name) for name in names}


@contextmanager
def as_damage(path: Path) -> Iterator[None]:
    """Report any fault in reading the file as damage to it."""
    try:
        yield
    except NotAllowedError:
        raise
    except (*FAULTS, StretchnetError) as error:
        reason = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise StretchnetError(f"{path} is damaged: {reason}.") from error
