"""Takes what a reader needs out of a publisher's archive, and nothing else."""

import shutil
import tarfile
import zipfile
from collections.abc import Collection
from pathlib import Path, PurePosixPath

from stretchnet.common import StretchnetError
from stretchnet.datasets.sources import Source
from stretchnet.datasets.transfer import refuse_occupied
from stretchnet.datasets.verify import vouch_for


def extract_tar(archive: Path, wanted: Collection[str], target: Path) -> None:
    """Extract the `wanted` files and folders. Links, devices and escaping paths are refused."""
    with tarfile.open(archive, "r|*") as members:
        for member in members:
            name = PurePosixPath(member.name)
            if name.is_absolute() or ".." in name.parts or not (member.isfile() or member.isdir()):
                raise StretchnetError(f"{archive.name} holds an unsafe entry: {member.name}")
            if not any(map(name.is_relative_to, wanted)):
                continue
            content = members.extractfile(member)
            if content:
                (target / name).parent.mkdir(parents=True, exist_ok=True)
                with (target / name).open("wb") as stream:
                    shutil.copyfileobj(content, stream)


def _extract_zipped(archive: Path, name: str, target: Path) -> Path:
    with zipfile.ZipFile(archive) as members:
        for member in members.namelist():
            if PurePosixPath(member).name == name:
                return Path(members.extract(member, target))
    raise StretchnetError(f"{archive} does not hold {name}")


def unpack(source: Source, archive: Path, folder: Path) -> None:
    """Fill the gaps in `folder` from a checked archive. Each file or folder appears whole."""
    wanted = source.missing(folder)
    # Not a folder from `tempfile`: on Windows, its files would stay private after they are moved.
    staging = folder / ".unpacking"
    shutil.rmtree(staging, ignore_errors=True)  # A killed run may have left it.
    staging.mkdir()
    try:
        if archive.suffix == ".zip":
            archive = _extract_zipped(archive, list(source.archives)[-1], staging)
        extract_tar(archive, wanted, staging)
        for name in wanted:
            if not (staging / name).exists():
                raise StretchnetError(f"{archive.name} does not hold {name}")
            refuse_occupied(folder / name)
            if (staging / name).is_dir():
                vouch_for(staging / name, folder / name)
            (folder / name).parent.mkdir(exist_ok=True)
            (staging / name).rename(folder / name)
    finally:
        shutil.rmtree(staging, ignore_errors=True)
