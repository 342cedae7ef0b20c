"""Fetches the files that a data folder lacks. Files that are there are never replaced."""

import logging
import time
from collections.abc import Sequence
from pathlib import Path

import pooch
import requests

from stretchnet.common import StretchnetError
from stretchnet.data.sources import Source
from stretchnet.data.unpack import unpack
from stretchnet.data.verify import matches
from stretchnet.progress import progress

PAUSES = (0, 1, 4)  # Seconds before each round of the mirrors.
TIMEOUT = 30
log = logging.getLogger(__name__)


def _attempt(url: str, path: Path, expected: str) -> str | None:
    """Download to a temporary name, check, and rename. Returns what went wrong, if anything."""
    meter = progress(path.name, total=1, unit_scale=True)
    downloader = pooch.HTTPDownloader(progressbar=meter, chunk_size=2**16, timeout=TIMEOUT)
    try:
        pooch.retrieve(url, expected, path.name, path.parent, downloader=downloader)
    except requests.HTTPError as error:
        return f"answered {getattr(error.response, 'status_code', 'with an error')}"
    except (requests.ConnectionError, requests.Timeout):
        return "cannot be reached"
    except requests.RequestException as error:
        return f"the transfer failed ({type(error).__name__})"
    except ValueError:
        return "sent something else: the checksum is wrong"
    finally:
        meter.close()
    return None


def _fetch(path: Path, expected: str, mirrors: Sequence[str]) -> list[str] | None:
    """Go round the mirrors until one serves the file. Returns their failures if none does."""
    failures = {}
    for pause in PAUSES if mirrors else ():
        time.sleep(pause)
        for mirror in mirrors:
            url = f"{mirror.rstrip('/')}/{path.name}"
            log.info("Downloading %s", url)
            if (problem := _attempt(url, path, expected)) is None:
                return None
            failures[url] = problem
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


def obtain(source: Source, folder: Path, mirrors: Sequence[str]) -> None:
    """Complete `folder`, from an archive that lies in it or else from the mirrors."""
    missing = source.missing(folder)
    if not missing:
        return
    if source.embedded:
        raise StretchnetError(
            f"{folder} lacks {', '.join(missing)}: restore it from the repository."
        )
    pooch.get_logger().setLevel(logging.WARNING)
    folder.mkdir(parents=True, exist_ok=True)
    if not source.archives:
        _download(source, folder, {name: source.files[name]["stored"] for name in missing}, mirrors)
    elif supplied := _supplied_archive(source, folder):
        unpack(source, supplied, folder)
    else:
        name, expected = next(iter(source.archives.items()))
        _download(source, folder, {name: expected}, mirrors)
        unpack(source, folder / name, folder)
        (folder / name).unlink()
