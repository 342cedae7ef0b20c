"""Runs the workflow's own rules for a command, in a hidden folder and behind one progress bar."""

import fcntl
import os
import re
import shutil
import signal
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import chdir, contextmanager, suppress
from pathlib import Path

from stretchnet.common import WORKFLOW, StretchnetError
from stretchnet.progress import progress

LOCK = "stretchnet.lock"  # It also marks a folder as ours to delete.
STEPS = re.compile(r"(\d+) of (\d+) steps")
TOTAL = re.compile(r"total +(\d+)$")
ERROR = re.compile(r"(?:\[.*?\] )?Error: (.*)")


def snakemake_command() -> list[str]:
    project = WORKFLOW.parent
    command = [sys.executable, "-P", "-m", "snakemake", "--snakefile", str(project / "Snakefile")]
    return [*command, "--workflow-profile", str(project / "profiles/default"), "--cores=all"]


@contextmanager
def working_in(folder: Path, keep: bool) -> Iterator[int]:
    """Make `folder` the current one, and hold its lock. Yields the lock's file descriptor.

    The folder is deleted at the end, unless there is work in it to `keep` or to resume. The system
    frees the lock when the last process that holds it ends, so none is ever stale.
    """
    made = [parent for parent in folder.parents if not parent.exists()]
    if folder.exists() and not (folder / LOCK).exists() and any(folder.iterdir()):
        raise StretchnetError(f"{folder} is in the way: it is not a work folder of ours.")
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / LOCK).open("w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise StretchnetError(f"Another run is using {folder}. Let it finish.") from None
        wanted = True
        try:
            with chdir(folder):
                yield lock.fileno()
            wanted = keep
        finally:
            if not (wanted and any(folder.glob("results/*/work"))):
                shutil.rmtree(folder, ignore_errors=True)
            with suppress(OSError):
                for parent in made:
                    parent.rmdir()


def run_rules(targets: Sequence[str], cores: int | None, lock: int) -> None:
    """Build files by the config.yaml of the current folder."""
    usable = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count()
    command = [
        *snakemake_command(),
        f"--cores={cores or usable}",
        "--nolock",
        "--nocolor",
        *targets,
    ]
    # A cluster profile of the user's would send the jobs away from this folder and its lock.
    environment = {key: value for key, value in os.environ.items() if key != "SNAKEMAKE_PROFILE"}
    errors, log = [], Path("run.log").absolute()
    with (
        log.open("w", encoding="utf-8") as kept,
        progress("computing", unit="job") as meter,
        subprocess.Popen(
            command,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            errors="replace",
            env=environment,
            pass_fds=[lock],
            process_group=0,
        ) as process,
    ):
        assert process.stdout is not None
        try:
            for line in process.stdout:
                kept.write(line)
                if found := TOTAL.match(line):
                    meter.reset(int(found[1]))
                elif found := STEPS.match(line):
                    meter.update(int(found[1]) - meter.n)
                elif found := ERROR.match(line):
                    errors.append(found[1])
        except BaseException:
            os.killpg(process.pid, signal.SIGKILL)  # Files are written whole, so this loses none.
            raise
    if process.returncode:
        unknown = f"A job failed, or was killed for lack of memory. See {log}."
        raise StretchnetError("\n".join(dict.fromkeys(errors)) or unknown)
