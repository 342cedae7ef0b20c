"""The table of data sets, `workflow/resources/sources.yaml`."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from stretchnet.bundled import load_bundled
from stretchnet.common import RESOURCES

USERS_IMAGES = "own"  # In settings and records, the source of a data set that has a `path`.


@dataclass(frozen=True)
class Source:
    """A published data set: its size, its files with their checksums, and where to get them."""

    name: str
    title: str
    reader: str
    images: Sequence[int]
    classes: int
    shape: Sequence[int]
    files: dict[str, dict[str, str]]
    archives: dict[str, str] = field(default_factory=dict)
    mirrors: Sequence[str] = ()
    class_names: Sequence[str] = ()
    download_mb: int = 0
    unpacked_mb: int = 0
    embedded: bool = False

    @property
    def kept_mb(self) -> int:
        """The disk space that it keeps. An archive is deleted once it is unpacked."""
        return self.unpacked_mb or self.download_mb

    def folder(self, data_dir: str | Path) -> Path:
        """Return the folder that holds it, which for an embedded sample comes with the workflow."""
        return (RESOURCES if self.embedded else Path(data_dir).expanduser()) / self.name

    def missing(self, folder: Path) -> list[str]:
        """Return the names of its files that the folder lacks."""
        return [name for name in self.files if not (folder / name).exists()]


@cache
def sources() -> dict[str, Source]:
    """Return the published data sets by their names."""
    table = load_bundled("resources/sources.yaml")
    return {name: Source(name, **row) for name, row in table.items()}
