"""Types, errors and locations that every part of the library shares."""

from collections.abc import Iterable
from dataclasses import fields
from pathlib import Path
from typing import Any, TypeAlias, TypeVar

from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Json: TypeAlias = dict[str, Any]
T = TypeVar("T")

PACKAGE = Path(__file__).resolve().parent
# A wheel carries the Snakefile and all that goes with it inside the package.
INSTALLED = (PACKAGE / "project").is_dir()
WORKFLOW = PACKAGE / "project/workflow" if INSTALLED else PACKAGE.parent
RESOURCES = WORKFLOW / "resources"
COMMAND = "stretchnet reproduce" if INSTALLED else "./run"


class StretchnetError(Exception):
    """A fault that the user can mend. It is shown as its message alone, with no traceback."""


class BadValueError(StretchnetError, ValueError):
    """One that an estimator can meet too, where scikit-learn's users expect a ValueError."""


class DamagedFileError(StretchnetError):
    """A file that the workflow wrote, and can write again, is not what it should be."""

    def __init__(self, path: Path, problem: str) -> None:
        super().__init__(f"{path} {problem}.")
        self.path = path


def refuse_all(heading: str, problems: Iterable[str]) -> None:
    """Raise with all the problems at once, if there are any."""
    if found := list(dict.fromkeys(problems)):
        raise StretchnetError("\n  ".join([heading, *found]))


def settings_of(kind: type[T], entry: Json) -> T:
    """The dataclass `kind`, from those keys of an entry that are its fields."""
    return kind(**{field.name: entry[field.name] for field in fields(kind) if field.name in entry})  # type: ignore[arg-type]
