"""Finds the file of settings, and refuses to pass over another that was probably meant as one."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from stretchnet.common import WORKFLOW, StretchnetError

CALLED_FROM = "STRETCHNET_CALLED_FROM"  # The variable that holds the folder where a command began.
NAME = "config.yaml"
SHIPPED = WORKFLOW.parent / NAME
# Some editors add `.txt` to a name, and some add the usual ending a second time.
YAML_NAMES = re.compile(r"config(\.ya?ml)+(\.txt)?", re.IGNORECASE)
OTHER_NAMES = re.compile(r"config\.(json|toml)", re.IGNORECASE)


def config_file() -> Path:
    """Return the working folder's config.yaml, or else the one that came with the workflow."""
    own = Path(NAME)
    return own if own.exists() or own.is_symlink() else SHIPPED


def _candidates(folder: Path) -> Iterator[Path]:
    """Yield the files that look like settings, in a folder and in its `config/`."""
    for path in sorted([*folder.glob("*"), *folder.glob("config/*")]):
        # Beside a config.yaml, a file in another language is taken to be another program's.
        in_other_language = OTHER_NAMES.fullmatch(path.name) and not (folder / NAME).exists()
        if (YAML_NAMES.fullmatch(path.name) or in_other_language) and path.is_file():
            yield path


def refuse_unread(started_in: Path, given: Sequence[Path]) -> None:
    """Raise if a file of settings would have no effect.

    `started_in` is the folder that the command left for the working folder, and `given` are the
    files of `--configfile`. A user who names a file has chosen among them.
    """
    if given:
        return
    read = config_file()
    folders = [Path.cwd()]
    if read.samefile(SHIPPED):
        folders.append(started_in)
    for folder in folders:
        for path in _candidates(folder):
            if not path.samefile(read):
                raise StretchnetError(
                    f"{path} would not be read: this run takes its settings from "
                    f"{Path(NAME).absolute()}. Put them there, or name a file with --configfile. "
                    "If it is not meant for this run, give it another name."
                )
