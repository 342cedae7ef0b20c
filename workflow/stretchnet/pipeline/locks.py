"""Tells the lock of a killed run from that of a live one, which Snakemake cannot.

A run and each of its jobs hold a lock that the system frees when they end, however they end. Some
file systems have no such locks, or none between hosts. Snakemake's lock then needs `--unlock`.
"""

import atexit
import os
import socket
from contextlib import suppress
from functools import cache
from pathlib import Path

from filelock import AcquireReturnProxy, FileLock, SoftFileLock, Timeout

from stretchnet.pipeline.ownership import claimed_folders

PROCESSES = Path(".snakemake/processes")
LAST_HOST = Path(".snakemake/host")
NO_LOCKS = OSError, NotImplementedError


def lock_at_once(path: Path) -> AcquireReturnProxy:
    """Take a lock, or raise `Timeout` if it is held.

    On a file system without locks, a file that names its process stands in for one.
    """
    try:
        return FileLock(path, blocking=False).acquire()
    except Timeout:
        raise
    except NO_LOCKS:
        return SoftFileLock(f"{path}.soft", blocking=False).acquire()


@cache
def join_run() -> None:
    """Hold a lock for as long as this process lives."""
    with suppress(*NO_LOCKS):
        lock = FileLock(PROCESSES.absolute() / f"{socket.gethostname()}.{os.getpid()}")
        lock.acquire()
        atexit.register(lock.release)


def is_anyone_running() -> bool:
    """Say whether a run or a job lives in the current folder, and forget those that ended."""
    for path in PROCESSES.glob("*"):
        try:
            FileLock(path, blocking=False).acquire().lock.release()
        except Timeout:
            return True
        except NO_LOCKS:
            continue
        path.unlink(missing_ok=True)
    return False


def _our_locks(snakemakes_locks: Path) -> list[Path]:
    """Return Snakemake's locks on our results. Another workflow in this folder may hold others."""
    folders = tuple(f"{folder.as_posix()}/" for folder in claimed_folders())
    ours = []
    for lock in snakemakes_locks.glob("*"):
        files = lock.read_text(errors="replace").splitlines()
        if any(file.startswith(folders) for file in files):
            ours.append(lock)
    return ours


def begin_run(snakemakes_locks: Path) -> bool:
    """Join any live run. If there is none, remove what a dead one left, and say if it left any."""
    is_stale = False
    host = socket.gethostname()
    with suppress(*NO_LOCKS), FileLock(f"{LAST_HOST}.lock"):
        if not is_anyone_running():
            locks = _our_locks(snakemakes_locks)
            if not locks:
                LAST_HOST.write_text(host)
            elif LAST_HOST.exists() and LAST_HOST.read_text() == host:
                is_stale = True
                for lock in locks:
                    lock.unlink()
        join_run()
    return is_stale
