"""Files that are written whole or not at all, and checked when read."""

import hashlib
import json
import os
import re
import socket
import stat
import struct
import time
import uuid
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from stretchnet.common import Array, DamagedFileError, Json, StretchnetError

BUNDLE_FORMAT = 2  # A work file of another format is rebuilt.
WESTERN = "cp1252"
PARTIAL = re.compile(r"\..*\.(?P<host>\w{16})-(?P<process>\d+)-\w{8}\.partial")
FORMULA = re.compile(r"\s*([=@]|[+-](?![\d.]+$))")  # A signed number is none.
ABANDONED_SECONDS = 24 * 3600


def _has_ended(process: int) -> bool:
    """A killed job outlives its parent as a zombie, which a container may be slow to clear."""
    import psutil  # Few jobs come here.

    try:
        return psutil.Process(process).status() == psutil.STATUS_ZOMBIE
    except psutil.Error as error:
        return isinstance(error, psutil.NoSuchProcess)


def _discard_abandoned(folder: Path, host: str) -> None:
    """Delete what killed writers left. Of another host's processes, only their silence is known."""
    for name in os.listdir(folder):  # noqa: PTH208
        match = PARTIAL.fullmatch(name)
        if match:
            ended = match["host"] == host and _has_ended(int(match["process"]))
            with suppress(OSError):
                if ended or time.time() - (folder / name).stat().st_mtime > ABANDONED_SECONDS:
                    (folder / name).unlink()


def _take_access(old: Path, new: Path) -> None:
    """Give the new file the old one's mode and group, before anything is written to it."""
    if not old.is_file():
        return
    status = old.stat()
    mode = stat.S_IMODE(status.st_mode)
    if new.stat().st_gid != status.st_gid:
        try:
            os.chown(new, -1, status.st_gid)
        except PermissionError:  # What the old group was allowed is not for another.
            mode &= ~stat.S_IRWXG
    if mode != stat.S_IMODE(new.stat().st_mode):
        new.chmod(mode)


@contextmanager
def whole_file(path: Path) -> Iterator[BinaryIO]:
    """Open a file that takes the name `path` only once it is complete and on disk.

    Each writer has a hidden file of its own, so of several at once, the last to finish wins whole.
    A file that is replaced keeps who may read it.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    host = digest(socket.gethostname())
    with suppress(OSError):
        _discard_abandoned(path.parent, host)
    writer = f"{host}-{os.getpid()}-{uuid.uuid4().hex[:8]}"
    partial = path.with_name(f".{path.name[:50]}.{writer}.partial")
    try:
        with partial.open("wb") as stream:
            _take_access(path, partial)
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        partial.replace(path)
    except OSError as error:
        if error.filename == str(partial):  # The user knows nothing of that name.
            error.filename = str(path)
            error.filename2 = None
        raise
    finally:
        with suppress(OSError):
            partial.unlink()


def refuse_unwritable(path: Path) -> None:
    """Before long work, stop if its result could not be written."""
    folder = next(parent for parent in path.absolute().parents if parent.exists())
    if not (folder.is_dir() and os.access(folder, os.W_OK)):
        raise StretchnetError(f"{path} cannot be written: {folder} is not a folder that allows it.")


def decode_file(path: Path, encoding: str | None, advice: str) -> tuple[str, str]:
    """Return the text of a file that a person saved, and its encoding. `advice` ends an error."""
    from charset_normalizer import from_bytes  # Jobs have no use for it.

    try:
        content = path.read_bytes()
        if not encoding:
            # A few labels are too little to judge text by: its `best` can pass over sound UTF-8.
            matches = from_bytes(content, cp_isolation=["utf_8", "utf_16", WESTERN], threshold=1e9)
            match = min(matches, key=lambda match: match.encoding == WESTERN, default=None)
            if match is None or "\0" in str(match):
                raise StretchnetError(
                    f"{path} is not text in UTF-8, UTF-16 or Windows-1252. {advice}"
                )
            encoding = match.encoding
        return content.decode(encoding).removeprefix("\ufeff"), encoding
    except OSError as error:
        raise StretchnetError(f"{path} cannot be read: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        line = content[: error.start].count(b"\n") + 1
        raise StretchnetError(
            f"{path}, line {line}, is not text in {encoding}. {advice}"
        ) from error
    except (LookupError, ValueError) as error:
        raise StretchnetError(f"There is no encoding called {encoding!r}. {advice}") from error


def read_text(path: Path) -> str:
    """Return the text of a file that a person saved, in any of the usual encodings."""
    return decode_file(path, None, "Save it as UTF-8.")[0]


def as_cell(text: str) -> str:
    """Return the text for a table. An apostrophe keeps a spreadsheet from running a formula."""
    return f"'{text}" if FORMULA.match(text) else text


def write_text(path: Path, text: str) -> None:
    """Write the text as UTF-8, whole or not at all."""
    with whole_file(path) as stream:
        stream.write(text.encode())


def json_text(content: Json) -> str:
    """Return indented JSON, in which a list of numbers takes one line."""
    text = json.dumps(content, indent=1, ensure_ascii=False, allow_nan=False)
    return re.sub(r"\[\n[-\d.,\s]+\]", lambda m: json.dumps(json.loads(m[0])), text) + "\n"


def write_json(path: Path, content: Json) -> None:
    """Write `json_text` of the content, whole or not at all."""
    write_text(path, json_text(content))


def save_bundle(path: Path, meta: Json, arrays: Mapping[str, Array]) -> None:
    """Write named arrays and their JSON description as one `.npz` file, without pickle."""
    members: dict[str, Any] = {"meta": json.dumps({"format": BUNDLE_FORMAT, **meta}), **arrays}
    with whole_file(path) as stream:
        np.savez(stream, allow_pickle=False, **members)


@contextmanager
def _open_bundle(path: Path) -> Iterator[tuple[Json, Any]]:
    with path.open("rb") as stream:
        try:
            archive = np.load(stream, allow_pickle=False)
            meta = json.loads(archive["meta"].item())
            if meta.pop("format") != BUNDLE_FORMAT:
                raise DamagedFileError(path, "was written by another version")
            yield meta, archive
        except (zipfile.BadZipFile, EOFError, KeyError, ValueError) as error:
            raise DamagedFileError(path, "is cut short or damaged") from error


def load_meta(path: Path) -> Json:
    """Read a bundle's description, and none of its arrays."""
    with _open_bundle(path) as (meta, _):
        return meta


def load_bundle(path: Path) -> tuple[Json, dict[str, Array]]:
    """Read a bundle. Zip's checksums expose one that was cut short or altered."""
    with _open_bundle(path) as (meta, archive):
        return meta, {name: archive[name] for name in archive if name != "meta"}


def map_array(path: Path, name: str) -> Array:
    """Return one array of a bundle, left on disk until it is indexed. No checksum is tested."""
    with _open_bundle(path) as (_, archive), archive.zip.open(f"{name}.npy") as member:
        np.lib.format.read_magic(member)
        shape, fortran, dtype = np.lib.format.read_array_header_1_0(member)
        header = member.tell()
        start = archive.zip.getinfo(member.name).header_offset
    with path.open("rb") as stream:
        stream.seek(start + 26)  # A zip member's own header ends with two lengths of text.
        offset = start + 30 + sum(struct.unpack("<HH", stream.read(4))) + header
        return np.asarray(np.memmap(stream, dtype, "r", offset, shape, "F" if fortran else "C"))


def digest(*parts: object) -> str:
    """Return a short fingerprint of arrays and JSON values."""
    state = hashlib.sha256()
    for part in parts:
        if isinstance(part, np.ndarray):
            state.update(f"{part.dtype}{part.shape}".encode())
            state.update(np.ascontiguousarray(part).data)
        else:
            state.update(json.dumps(part, sort_keys=True).encode())
    return state.hexdigest()[:16]
