"""Checks that a folder holds what the publisher released."""

import gzip
import hashlib
import os
import zlib
from pathlib import Path

from stretchnet.common import StretchnetError
from stretchnet.datasets.sources import Source
from stretchnet.files import write_text


def class_images(root: Path) -> list[Path]:
    """List the JPEGs one folder below `root`, in byte order whatever the file system or locale."""
    jpegs = (p for p in root.glob("[!._]*/[!.]*") if p.suffix.lower() in (".jpg", ".jpeg"))
    return sorted(jpegs, key=os.fsencode)


def checksum(path: Path, algorithm: str = "sha256", gunzip: bool = False) -> str:
    """Return `algorithm:hex` of a file, or of what `sha256sum` prints for a folder's images."""
    if path.is_dir():
        state = hashlib.new(algorithm)
        for image in class_images(path):
            line = f"{hashlib.sha256(image.read_bytes()).hexdigest()}  {image.parent.name}/"
            state.update(os.fsencode(f"{line}{image.name}\n"))
    else:
        with gzip.open(path) if gunzip else path.open("rb") as stream:
            state = hashlib.file_digest(
                stream, lambda: hashlib.new(algorithm, usedforsecurity=False)
            )
    return f"{algorithm}:{state.hexdigest()}"


def matches(path: Path, expected: str, gunzip: bool = False) -> bool:
    """Tell whether the file, as it is or once gunzipped, has the `expected` checksum."""
    try:
        return checksum(path, expected.partition(":")[0], gunzip) == expected
    except (gzip.BadGzipFile, EOFError, zlib.error):
        return False


def _receipt(path: Path) -> Path:
    return path.with_name(f".{path.name}.checksum")


def vouch_for(unpacked: Path, destination: Path) -> None:
    """Note the checksum of a folder that came out of an archive whose own checksum was right."""
    write_text(_receipt(destination), checksum(unpacked))


def differences(source: Source, folder: Path) -> dict[str, str]:
    """Return the checksum of each file that is there, but whose content is not the publisher's.

    A missing file is no difference, so downloading it changes nothing here.
    """
    checksums = {}
    for name, expected in source.files.items():
        path = folder / name
        if not path.exists():
            continue
        actual = checksum(path, expected["stored"].partition(":")[0])
        if not (
            actual == expected["stored"]
            or (_receipt(path).exists() and _receipt(path).read_text() == actual)
            or ("gunzipped" in expected and matches(path, expected["gunzipped"], gunzip=True))
        ):
            checksums[name] = actual
    return checksums


def verify(source: Source, folder: Path, accept_unverified: bool) -> bool:
    """Tell whether the content is the publisher's. Raise if it is not, unless that is accepted."""
    wrong = differences(source, folder)
    if wrong and not accept_unverified:
        raise StretchnetError(
            f"{source.title} in {folder} is not what its publisher released. "
            f"The checksum is wrong for: {', '.join(wrong)}.\n"
            "Move that away to have it downloaded again. To use it as it is, with every result "
            f"marked as unverified, add: --config accept_unverified={source.name}"
        )
    return not wrong
