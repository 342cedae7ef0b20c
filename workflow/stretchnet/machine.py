"""The cores and the memory that this process may use."""

import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from contextvars import ContextVar
from pathlib import Path

import psutil

OWN_GROUPS = Path("/proc/self/cgroup")
ALL_GROUPS = Path("/sys/fs/cgroup")
MEMORY_SHARE = 0.9
_CORES: ContextVar[int | None] = ContextVar("cores", default=None)
_MEMORY_MB: ContextVar[int | None] = ContextVar("memory_mb", default=None)


def allow(cores: int | None = None, memory_mb: int | None = None) -> None:
    """Take the user's limits in place of the machine's. One that is not given stays as it is."""
    _CORES.set(cores or _CORES.get())
    _MEMORY_MB.set(memory_mb or _MEMORY_MB.get())


def usable_cores() -> int:
    """Return the cores that the user allows, or else all that this process may run on."""
    present = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count()
    return _CORES.get() or present or 1


def _group_limits() -> Iterator[int]:
    """Yield the limit in bytes of each control group that holds this process, as under Slurm."""
    for line in OWN_GROUPS.read_text().splitlines() if OWN_GROUPS.exists() else ():
        _, controllers, group = line.split(":", 2)
        if controllers and "memory" not in controllers.split(","):
            continue
        name = "memory.limit_in_bytes" if controllers else "memory.max"  # Versions 1 and 2.
        inner = Path(group.lstrip("/"))
        for folder in inner, *inner.parents:
            with suppress(OSError, ValueError):  # With no limit, it is absent or says "max".
                yield int((ALL_GROUPS / controllers / folder / name).read_text())


def memory_budget_mb() -> int:
    """Return the memory that the user allows, or else most of what this process may take."""
    present = min([psutil.virtual_memory().total, *_group_limits()])
    return _MEMORY_MB.get() or int(MEMORY_SHARE * present / 1e6)
