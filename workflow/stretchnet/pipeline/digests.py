"""Digests of files that are no rule's input, so that Snakemake would not notice their change."""

import json
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from stretchnet.datasets import verify
from stretchnet.datasets.sources import Source
from stretchnet.files import digest, write_text

CACHE = Path(".snakemake/digests")
SOUND_DATA = digest({})


def remembered(key: str, compute: Callable[[], Any]) -> Any:
    """Return a JSON value that is computed once, and kept where the folder can be written to."""
    with suppress(OSError, ValueError):
        return json.loads((CACHE / key).read_bytes())
    value = compute()
    with suppress(OSError):
        write_text(CACHE / key, json.dumps(value))
    return value


def file_digest(*paths: Path) -> str:
    """Return a digest of the content of some text files."""
    return digest([path.read_text(encoding="utf-8", errors="replace") for path in paths])


def _stamps(paths: Iterable[Path]) -> list[tuple[str, int, int, int]]:
    """Return what changes with the files' content, for the key of a remembered answer.

    No tool can keep a file's status-change time when it replaces the file, as it can the others.
    """
    stats = [(str(path), path.stat()) for path in paths]
    return [(name, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns) for name, stat in stats]


def data_digest(source: Source, folder: Path) -> str:
    """Return a digest that is equal for all sound copies of a source, and for an absent one."""
    paths = [folder / name for name in source.files if (folder / name).exists()]
    paths += [image for path in paths if path.is_dir() for image in verify.class_images(path)]
    key = digest(source.files, _stamps(paths), file_digest(Path(verify.__file__)))
    return remembered(key, lambda: digest(verify.differences(source, folder)))


def folder_digest(folder: Path) -> str:
    """Return a digest of the names and the content of the files that lie directly in a folder."""
    paths = sorted(path for path in folder.glob("[!.]*") if path.is_file())

    def compute() -> str:
        return digest({path.name: verify.checksum(path) for path in paths})

    return remembered(digest(_stamps(paths)), compute)
