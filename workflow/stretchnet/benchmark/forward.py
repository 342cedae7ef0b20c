"""The case `caltech_forward`: the shard rule's forward pass beside PyTorch's."""

import logging
import time
from collections.abc import Callable, Sequence
from functools import partial
from importlib.util import find_spec
from itertools import product
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from stretchnet.common import Array, Json, StretchnetError
from stretchnet.filters.stretch import draw_banks
from stretchnet.network.fast import FastNetwork
from stretchnet.network.stages import Network
from stretchnet.seeds import stream

IMAGE = (143, 143, 1)
IMAGES = 48
PEER_BATCHES = (1, 2, 4, 8, 16)
ROUNDS = 5
AGREEMENT = 1e-4  # Of the largest output.
log = logging.getLogger(__name__)


def _run(network: Callable[[Any], Array], batches: Sequence[Any]) -> Array:
    return np.concatenate([network(batch) for batch in batches])


def _batches(images: Array, size: int) -> list[Array]:
    return [images[start : start + size] for start in range(0, len(images), size)]


def check_agreement(ours: Array, theirs: Array, peer: str) -> None:
    gap = np.abs(ours - theirs).max() / np.abs(theirs).max()
    log.debug("%s agrees to %.1e", peer, gap)
    if not gap <= AGREEMENT:
        raise StretchnetError(f"{peer} differs from ours by {gap:.1e}, so nothing was timed.")


def _best_seconds(runs: dict[str, Callable[[], Array]]) -> dict[str, float]:
    """The fastest of several rounds. Taking turns spreads the machine's noise over all of them."""
    best = dict.fromkeys(runs, float("inf"))
    for _, (name, run) in product(range(ROUNDS), runs.items()):
        start = time.perf_counter()
        run()
        best[name] = min(best[name], time.perf_counter() - start)
    return best


def caltech_forward(network: Network, batch_size: int) -> Json:
    """Milliseconds an image on one thread, with the peer at its best batch size and format."""
    if find_spec("torch") is None:
        raise StretchnetError(
            "The benchmark's peer is PyTorch: .venv/bin/pip install torch==2.13.0"
        )
    from stretchnet.benchmark.torch_peer import FORMATS, NAME, TorchNetwork

    images = stream("benchmark", 0).standard_normal((IMAGES, *IMAGE), np.float32)
    banks = draw_banks(np.eye(network[0].size ** 2, dtype=np.float32), network, 0, 0, 1)
    ours = partial(_run, FastNetwork(network, banks, IMAGE), _batches(images, batch_size))
    peers: dict[str, Callable[[], Array]] = {}
    for layout, size in product(FORMATS, PEER_BATCHES):
        peer = TorchNetwork(network, banks, layout)
        batches = [peer.tensor(batch) for batch in _batches(images, size)]
        peers[f"{NAME}; batch {size}; {layout}"] = partial(_run, peer, batches)

    with threadpool_limits(1):
        expected = ours()
        for name, run in peers.items():
            check_agreement(expected, run(), name)
        ms = {name: 1e3 * s / IMAGES for name, s in _best_seconds({"ours": ours, **peers}).items()}
    log.debug("All timings: %s", ms)
    fastest = min(peers, key=ms.__getitem__)
    return {
        "case": "caltech_forward",
        "ours_ms": ms["ours"],
        "peer": fastest,
        "peer_ms": ms[fastest],
        "ratio": ms[fastest] / ms["ours"],
    }
