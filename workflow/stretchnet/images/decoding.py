"""Reads many images at once, within the cores and the memory that the user allows."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar

from stretchnet.common import StretchnetError
from stretchnet.costs import BASE_BYTES
from stretchnet.images.arrays import Member
from stretchnet.images.listing import as_text
from stretchnet.images.opening import decoding_bytes
from stretchnet.machine import memory_budget_mb, usable_cores
from stretchnet.progress import progress

Result = TypeVar("Result")
MOST_THREADS = 8  # More would only wait for the disk and for each other.
THREAD_BYTES = 40e6  # For a band of an image, and the result.


def _threads(largest: int, name: str) -> int:
    """Return as many threads as could each hold the largest image, of those bytes and that name."""
    budget_mb = memory_budget_mb()
    needed = largest + THREAD_BYTES
    room = max(1e6 * budget_mb - BASE_BYTES, 3 * THREAD_BYTES)
    if needed > room:
        raise StretchnetError(
            f"Reading {name} needs about {(BASE_BYTES + needed) / 1e6:.0f} MB of memory, "
            f"and the budget is {budget_mb} MB. Raise --memory-mb (or `memory_mb`) if the machine "
            "has more, or shrink the largest images."
        )
    return min(usable_cores(), MOST_THREADS, int(room // needed))


def each_image(
    label: str, read: Callable[[Path | Member], Result], paths: Sequence[Path | Member]
) -> list[Result]:
    """Apply `read` to each file on several threads. It should keep little of what it decodes."""
    if not paths:
        return []
    largest, name = max((decoding_bytes(path), as_text(str(path))) for path in paths)
    pool = ThreadPoolExecutor(_threads(largest, name))
    try:
        return list(progress(label, pool.map(read, paths), total=len(paths)))
    finally:
        pool.shutdown(cancel_futures=True)
