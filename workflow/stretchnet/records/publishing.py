"""Updates the published folder. It replaces only what publishing wrote and nobody has edited.

A file in the folder lists the checksums of those files.
"""

import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from stretchnet.common import StretchnetError, refuse_all
from stretchnet.datasets.verify import checksum
from stretchnet.files import whole_file, write_json

CHECKSUMS = "checksums.json"


def _read_checksums(folder: Path) -> dict[str, list[str]]:
    path = folder / CHECKSUMS
    if not path.exists():
        return {}
    try:
        return json.loads(path.read_bytes())["written_by_publish"]
    except (ValueError, LookupError, TypeError) as error:
        raise StretchnetError(
            f"{path} is not the list that `publish` writes. Restore it, or move it away."
        ) from error


def _write_checksums(folder: Path, checksums: dict[str, list[str]]) -> None:
    write_json(folder / CHECKSUMS, {"written_by_publish": dict(sorted(checksums.items()))})


def _checksums_in(folder: Path) -> dict[str, str]:
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): checksum(path) for path in files}


def _install(draft: Path, changed: dict[str, str], folder: Path) -> None:
    """Copy the `changed` files from the draft, unless one of them would replace a user's."""
    known = _read_checksums(folder)
    present = [name for name in changed if (folder / name).exists()]
    refuse_all(
        "These files are not as `publish` wrote them, so they are left alone:",
        [str(folder / n) for n in present if checksum(folder / n) not in known.get(n, [])],
        ["Move them away, and publish again. The records are merged already."],
    )
    # If the copying is interrupted, a file is ours in either of its two versions.
    either = {name: [*known.get(name, []), new] for name, new in changed.items()}
    _write_checksums(folder, known | either)
    for name in changed:
        with whole_file(folder / name) as stream:
            stream.write((draft / name).read_bytes())
    _write_checksums(folder, known | {name: [new] for name, new in changed.items()})


@contextmanager
def revising(folder: Path) -> Iterator[Path]:
    """Yield a copy of the folder to write in. What changes there then goes into the folder."""
    folder.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory() as temporary:
        draft = Path(temporary, folder.name)
        shutil.copytree(folder, draft, ignore_dangling_symlinks=True)
        before = _checksums_in(draft)
        yield draft
        after = _checksums_in(draft)
        changed = {name: new for name, new in after.items() if new != before.get(name)}
        _install(draft, changed, folder)
