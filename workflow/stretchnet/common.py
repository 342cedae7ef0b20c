"""Types, errors and locations that every part of the library shares."""

from dataclasses import fields
from pathlib import Path
from typing import Any, TypeAlias, TypeVar

from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Json: TypeAlias = dict[str, Any]
T = TypeVar("T")

WORKFLOW = Path(__file__).resolve().parent.parent
RESOURCES = WORKFLOW / "resources"


class StretchnetError(Exception):
    """A fault that the user can mend. It is shown as its message alone, with no traceback."""


class DamagedFileError(StretchnetError):
    """A file that the workflow wrote, and can write again, is not what it should be."""

    def __init__(self, path: Path, problem: str) -> None:
        super().__init__(f"{path} {problem}.")
        self.path = path


def settings_of(kind: type[T], entry: Json) -> T:
    """The dataclass `kind`, from those keys of an entry that are its fields."""
    return kind(**{field.name: entry[field.name] for field in fields(kind) if field.name in entry})  # type: ignore[arg-type]
