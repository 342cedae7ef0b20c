"""The tables and pages that the commands write, which replace only what they wrote before.

Beside each output lies a hidden receipt with its SHA-256. A file that does not match it is the
user's, or has the user's corrections in it.
"""

import csv
import hashlib
import io
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from stretchnet.common import StretchnetError
from stretchnet.files import as_cell, whole_file, write_text


def table_bytes(rows: Iterable[Iterable[str]]) -> bytes:
    """Return the rows as a CSV file that a spreadsheet opens safely."""
    table = io.StringIO()
    csv.writer(table).writerows(map(as_cell, row) for row in rows)
    # Excel needs the byte-order mark to read accents, and some programs stumble on it.
    return table.getvalue().encode("ascii" if table.getvalue().isascii() else "utf-8-sig")


def _receipt(path: Path) -> Path:
    return path.with_name(f".{path.name[:200]}.stretchnet")


def _checksum(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def refuse_replacing(path: Path) -> None:
    """Raise unless the path is free, an empty file, or a file that is as we wrote it."""
    if not path.exists() or (path.is_file() and not path.stat().st_size):
        return
    why = "exists, and nothing shows that stretchnet wrote it"
    with suppress(OSError):
        if _checksum(path).encode() in _receipt(path).read_bytes().split():
            return
        why = "has been changed since stretchnet wrote it"
    raise StretchnetError(f"{path} {why}, so it is left alone. Move it, or name another place.")


def write_outputs(contents: Mapping[Path, bytes]) -> None:
    """Write each file and its receipt. If one of the user's is in the way by now, write none."""
    for path in contents:
        refuse_replacing(path)
    for path, content in contents.items():
        # The receipt vouches for both versions, since a run may be killed between the two writes.
        checksums = [hashlib.sha256(content).hexdigest()]
        if path.exists():
            checksums.append(_checksum(path))
        write_text(_receipt(path), "".join(f"{checksum}\n" for checksum in checksums))
        with whole_file(path) as stream:
            stream.write(content)
