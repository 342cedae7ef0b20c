"""Times our side of a case beside each setting of its peer, once they are seen to agree."""

import logging
import time
from collections.abc import Callable
from itertools import product
from typing import Any, TypeAlias

import numpy as np
from threadpoolctl import threadpool_limits

from stretchnet.common import Array, Json, StretchnetError

# Does the work, and returns named results for each batch.
Run: TypeAlias = Callable[[], list[dict[str, Array]]]
ROUNDS = 4
log = logging.getLogger(__name__)


def check_agreement(ours: Array, theirs: Array, peer: str, tolerance: float) -> None:
    """`tolerance` is a share of the largest value."""
    gap = np.abs(ours - theirs).max() / np.abs(theirs).max()
    log.debug("%s agrees to %.1e", peer, gap)
    if not gap <= tolerance:
        raise StretchnetError(f"{peer} differs from ours by {gap:.1e}, so nothing was timed.")


def race(
    case: str,
    images: int,
    runs: dict[str, Run],
    combine: Callable[[list[Array]], Any],
    tolerance: float,
) -> Json:
    """A row of speed.csv, on one thread. `runs` has `ours`, and the fastest other is the peer."""
    with threadpool_limits(1):
        results = {}
        for name, run in runs.items():
            batches = run()
            results[name] = {key: combine([batch[key] for batch in batches]) for key in batches[0]}
            for key, expected in results["ours"].items():
                check_agreement(expected, results[name][key], f"{name} ({key})", tolerance)
        # The best of several rounds. Taking turns spreads the machine's noise over all sides.
        ms = dict.fromkeys(runs, float("inf"))
        for _, (name, run) in product(range(ROUNDS), runs.items()):
            start = time.perf_counter()
            run()
            ms[name] = min(ms[name], 1e3 * (time.perf_counter() - start) / images)
    log.debug("All timings of %s: %s", case, ms)
    ours = ms.pop("ours")
    peer = min(ms, key=ms.__getitem__)
    return {
        "case": case,
        "ours_ms": ours,
        "peer": peer,
        "peer_ms": ms[peer],
        "ratio": ms[peer] / ours,
    }
