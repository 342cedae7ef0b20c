"""Types, errors and locations that every part of the library shares."""

import tempfile
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeAlias

from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Arrays: TypeAlias = dict[str, Array]
Json: TypeAlias = dict[str, Any]

PACKAGE = Path(__file__).resolve().parent
# A wheel carries the Snakefile and all that goes with it inside the package.
INSTALLED = (PACKAGE / "project").is_dir()
WORKFLOW = PACKAGE / "project/workflow" if INSTALLED else PACKAGE.parent
RESOURCES = WORKFLOW / "resources"
COMMAND = "stretchnet reproduce" if INSTALLED else "./run"
MOST_LINES = 20  # Of one list in a message.


class StretchnetError(Exception):
    """A fault that the user can mend. It is shown as its message alone, with no traceback."""


class BadValueError(StretchnetError, ValueError):
    """A fault that an estimator can meet too, where scikit-learn's users expect a ValueError."""


class DamagedFileError(StretchnetError):
    """A file that the workflow wrote, and can write again, is not what it should be."""

    def __init__(self, path: Path, problem: str) -> None:
        super().__init__(f"{path} {problem}.")
        self.path = path


def refuse_all(heading: str, problems: Iterable[str], advice: Iterable[str] = ()) -> None:
    """Raise with all the problems at once, if there are any. A long list goes on in a file."""
    lines = list(dict.fromkeys(problems))
    if len(lines) > MOST_LINES + 1:
        whole = "".join(f"{line}\n" for line in lines)
        rest = f"and {len(lines) - MOST_LINES:,} more"
        with (
            suppress(OSError),
            tempfile.NamedTemporaryFile(prefix="stretchnet-", suffix=".txt", delete=False) as file,
        ):
            file.write(whole.encode(errors="backslashreplace"))
            rest += f". All are listed in {file.name}"
        lines[MOST_LINES:] = [rest]
    if lines:
        raise StretchnetError("\n".join(["\n  ".join([heading, *lines]), *advice]))
