"""Keeps a run out of a results folder that it cannot vouch for.

Snakemake deletes a job's outputs whoever wrote them. It also takes a file for up to date, whatever
has been edited, once its notes on that file in `.snakemake/` are gone. So a mark beside those notes
says which folders our runs have written.
"""

from pathlib import Path

from stretchnet.common import StretchnetError

RESULTS = Path("results")
MARKS = Path(".snakemake/stretchnet")
PORTABLE = {"records", "studies"}  # These may be copied from another machine, to be published.

guarded: set[str] = set()  # The folders for which this process has set up its checks.


def refuse_foreign(folder: Path) -> None:
    """Raise if one of the folders in `results/` holds files, and no run here has claimed it."""
    if (MARKS / folder.name).exists():
        return
    if any(path.name not in PORTABLE for path in folder.glob("[!.]*")):
        raise StretchnetError(
            f"{folder} holds files of which .snakemake/ has no account, so a run could replace "
            "yours or take old results for new ones. They may be another program's, an earlier "
            "release's, or a copy. Move that folder away, or work elsewhere with --directory."
        )


def claim(folder: Path) -> None:
    """Note that runs here write to that folder, unless it is another's."""
    refuse_foreign(folder)
    MARKS.mkdir(parents=True, exist_ok=True)
    (MARKS / folder.name).touch()


def claimed_folders() -> list[Path]:
    """Return the results folders that runs here have written to."""
    return [RESULTS / mark.name for mark in MARKS.glob("*")]
