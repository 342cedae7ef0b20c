"""Tells the lock of a killed run from that of a live one, which Snakemake cannot.

A run and each of its jobs share a lock that the system frees when they end, however they end. Some
file systems have no such locks, or none between hosts. Snakemake's lock then needs `--unlock`.
"""

import fcntl
import os
import shutil
import socket
from contextlib import suppress
from pathlib import Path

ALIVE = Path(".snakemake/alive")  # It holds the name of the last run's host.
SNAKEMAKES_LOCKS = Path(".snakemake/locks")


def _open() -> int:
    """The descriptor stays open for as long as the process lives."""
    ALIVE.parent.mkdir(exist_ok=True)
    return os.open(ALIVE, os.O_RDWR | os.O_CREAT, 0o666)


def join_run() -> None:
    with suppress(OSError):
        fcntl.flock(_open(), fcntl.LOCK_SH)


def begin_run() -> bool:
    """Join any live run. If there is none, remove what a dead one left, and say if it left any."""
    stale, host = False, socket.gethostname().encode()
    with suppress(OSError):
        alive = _open()
        with suppress(BlockingIOError):
            fcntl.flock(alive, fcntl.LOCK_EX | fcntl.LOCK_NB)
            locked = any(SNAKEMAKES_LOCKS.glob("*"))
            if stale := locked and os.read(alive, 1000) == host:
                shutil.rmtree(SNAKEMAKES_LOCKS)
            elif not locked:
                os.truncate(alive, 0)
                os.write(alive, host)
        fcntl.flock(alive, fcntl.LOCK_SH)
    return stale
