"""Types, errors and locations that every part of the library shares."""

from pathlib import Path
from typing import Any, TypeAlias

from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Json: TypeAlias = dict[str, Any]

WORKFLOW = Path(__file__).resolve().parent.parent
RESOURCES = WORKFLOW / "resources"


class StretchnetError(Exception):
    """A fault that the user can mend. It is shown as its message alone, with no traceback."""


class DamagedFileError(StretchnetError):
    """A file that the workflow wrote, and can write again, is not what it should be."""

    def __init__(self, path: Path, problem: str) -> None:
        super().__init__(f"{path} {problem}.")
        self.path = path
