"""Fetches the files that a data folder lacks. Files that are there are never replaced."""

import logging
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from stretchnet.common import StretchnetError
from stretchnet.datasets.sources import Source
from stretchnet.datasets.transfer import Transfer, TransferError, discard_partial, refuse_occupied
from stretchnet.datasets.unpack import unpack
from stretchnet.datasets.verify import matches

PAUSES = (0, 1, 4)  # Seconds before each round of the mirrors.
LONGEST_WAIT = 300  # Seconds. A mirror whose `Retry-After` asks for more is given up.
log = logging.getLogger(__name__)


def _wait_until(moment: float, url: str) -> None:
    seconds = moment - time.monotonic()
    if seconds > 0:
        log.info("Waiting %.0f seconds, as %s asked", seconds, url)
        time.sleep(seconds)


def _fetch(path: Path, expected: str, mirrors: Sequence[str]) -> list[str] | None:
    """Go round the mirrors until one serves the file. Returns their failures if none does."""
    transfer = Transfer(path, expected)
    failures = {}
    # The addresses that are still worth asking, each with the time from which it may be asked.
    open_from = {f"{mirror.rstrip('/')}/{path.name}": time.monotonic() for mirror in mirrors}
    for pause in PAUSES:
        if not open_from:
            break
        time.sleep(pause)
        for url in sorted(open_from, key=open_from.__getitem__):
            _wait_until(open_from[url], url)
            log.info("Downloading %s", url)
            try:
                transfer.fetch(url)
            except TransferError as problem:
                failures[url] = str(problem)
                open_from[url] = time.monotonic() + problem.wait
                if problem.wait > LONGEST_WAIT:
                    failures[url] += f", which is over the limit of {LONGEST_WAIT}"
                    del open_from[url]
            else:
                return None
    return [f"  {url} {problem}" for url, problem in failures.items()]


def _by_hand(source: Source, folder: Path, names: Sequence[str], failures: list[str]) -> str:
    return "\n".join(
        [
            f"Could not download {source.title}:",
            *(failures or ["  no mirror is configured"]),
            f"To supply it by hand, put this in {folder.absolute()} and run again:",
            *(f"  {name}  from {source.mirrors[0]}{name}" for name in names),
            f"Or pass --config data_dir=DIR, where DIR/{source.name} holds it already.",
        ]
    )


def _download(source: Source, folder: Path, files: dict[str, str], mirrors: Sequence[str]) -> None:
    names = list(files)
    for done, name in enumerate(names):
        failures = _fetch(folder / name, files[name], mirrors)
        if failures is not None:
            raise StretchnetError(_by_hand(source, folder, names[done:], failures))


def _supplied_archive(source: Source, folder: Path) -> Path | None:
    for name, expected in source.archives.items():
        if (folder / name).exists():
            if not matches(folder / name, expected):
                raise StretchnetError(
                    f"{folder / name} is not the publisher's file: its checksum should be "
                    f"{expected}. Replace it, or move it away to have it downloaded."
                )
            return folder / name
    return None


@contextmanager
def _alone_in(folder: Path) -> Iterator[None]:
    """Runs that share a data folder take turns, since they would write to the same hidden files."""
    path = folder / ".download.lock"
    lock = FileLock(path)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        log.info("Waiting for another run that is downloading to %s", folder)
        lock.acquire()
    try:
        yield
    finally:
        # filelock notices a deleted file. Windows refuses this, and there `release` deletes it.
        with suppress(OSError):
            path.unlink()
        lock.release()


def _complete(source: Source, folder: Path, mirrors: Sequence[str]) -> None:
    for name in source.missing(folder):
        refuse_occupied(folder / name)
    if not source.archives:
        files = {name: source.files[name]["stored"] for name in source.missing(folder)}
        _download(source, folder, files, mirrors)
        return
    supplied = _supplied_archive(source, folder)
    if supplied:
        unpack(source, supplied, folder)
    else:
        name, expected = next(iter(source.archives.items()))
        _download(source, folder, {name: expected}, mirrors)
        unpack(source, folder / name, folder)
        (folder / name).unlink()


def obtain(source: Source, folder: Path, mirrors: Sequence[str]) -> None:
    """Complete `folder`, from an archive that lies in it or else from the mirrors."""
    missing = source.missing(folder)
    if missing:
        if source.embedded:
            raise StretchnetError(
                f"{folder} lacks {', '.join(missing)}: restore it from the repository."
            )
        folder.mkdir(parents=True, exist_ok=True)
        with _alone_in(folder):
            if source.missing(folder):
                _complete(source, folder, mirrors)
    # A file that was supplied by hand leaves its broken transfer behind.
    for name in *source.files, *source.archives:
        discard_partial(folder / name)
