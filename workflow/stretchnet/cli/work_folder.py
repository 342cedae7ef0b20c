"""The hidden folder in which a command keeps its work, so that it can resume."""

import shutil
from collections.abc import Iterator
from contextlib import chdir, contextmanager, suppress
from pathlib import Path

from filelock import Timeout

from stretchnet.common import StretchnetError
from stretchnet.pipeline.locks import lock_at_once

MARK = "stretchnet.lock"  # It marks a folder as ours to delete.


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    """A lock ends with its process. Only on a file system with none can another host's go stale."""
    try:
        lock = lock_at_once(folder / "command.lock")
    except Timeout:
        raise StretchnetError(
            f"Another run is using {folder}. Let it finish. If there is none, delete that folder."
        ) from None
    with lock, chdir(folder):
        yield


@contextmanager
def working_in(folder: Path, keep: bool) -> Iterator[None]:
    """Make `folder` the current one, and hold its lock.

    The folder is deleted at the end, unless there is work in it to `keep` or to resume.
    """
    made = [parent for parent in folder.parents if not parent.exists()]
    if folder.exists() and not (folder / MARK).exists() and any(folder.iterdir()):
        raise StretchnetError(f"{folder} is in the way: it is not a work folder of ours.")
    folder.mkdir(0o700, parents=True, exist_ok=True)  # It holds copies of the images.
    (folder / MARK).touch()
    unwanted = False
    try:
        with _locked(folder):
            try:
                yield
                unwanted = not keep
            finally:
                unwanted = unwanted or not any(folder.glob("features/*"))
    finally:
        if unwanted:
            shutil.rmtree(folder, ignore_errors=True)
        with suppress(OSError):
            for parent in made:
                parent.rmdir()
