"""The benchmark's cases. Images are noise, which fills the frame and costs what any image does."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from importlib.util import find_spec
from itertools import product
from typing import Any

import numpy as np

from stretchnet.benchmark.timing import Run, race
from stretchnet.common import Array, Json, StretchnetError
from stretchnet.filters.stretch import Basis, draw_weights
from stretchnet.network.fast import FastNetwork
from stretchnet.network.stages import Network, pack, shapes, unpack
from stretchnet.refinement.model import Parameters, Recogniser
from stretchnet.seeds import stream

IMAGE = (143, 143, 1)
CLASSES = 102
PEER_BATCHES = (1, 2, 4, 8, 16)


def _batches(values: Array, size: int) -> list[Array]:
    return [values[start : start + size] for start in range(0, len(values), size)]


def _each(step: Callable[..., dict[str, Array]], *batches: Sequence[Any]) -> Run:
    return lambda: list(map(step, *batches))


def _peers(
    network: Network, parameters: Parameters, images: Array
) -> Iterator[tuple[str, Any, list, int]]:
    """PyTorch in each memory format and batch size: a name, the network, batches, their size."""
    if find_spec("torch") is None:
        raise StretchnetError(
            "The benchmark's peer is PyTorch: .venv/bin/pip install torch==2.13.0"
        )
    from stretchnet.benchmark.torch_peer import FORMATS, NAME, TorchNetwork

    for layout, size in product(FORMATS, PEER_BATCHES):
        peer = TorchNetwork(network, parameters, layout)
        batches = [peer.tensor(batch) for batch in _batches(images, size)]
        yield f"{NAME}; batch {size}; {layout}", peer, batches, size


def _random_problem(network: Network, count: int) -> tuple[Array, Parameters]:
    images = stream("benchmark", 0).standard_normal((count, *IMAGE), np.float32)
    basis = Basis(np.eye(network[0].size ** 2, dtype=np.float32))
    return images, pack(draw_weights(basis, network, (0, 0, 1)))


def caltech_forward(network: Network, batch_size: int) -> Json:
    """The shard rule's forward pass."""

    def step(forward: Callable[[Any], Array], batch: Any) -> dict[str, Array]:
        return {"features": forward(batch)}

    images, parameters = _random_problem(network, 48)
    ours = FastNetwork(network, unpack(parameters), IMAGE)
    runs = {"ours": _each(partial(step, ours), _batches(images, batch_size))}
    for name, peer, batches, _ in _peers(network, parameters, images):
        runs[name] = _each(partial(step, peer), batches)
    return race("caltech_forward", len(images), runs, np.vstack, tolerance=1e-4)


def caltech_train_step(network: Network, minibatch: int) -> Json:
    """The gradient of the loss for all parameters, from new weights at each step."""
    images, parameters = _random_problem(network, 16)
    rng, outputs = stream("benchmark", 1), np.prod(shapes(network, IMAGE)[-1])
    labels = rng.integers(CLASSES, size=len(images))
    parameters |= {
        "mean": np.zeros(outputs, np.float32),
        "scale": np.array(10, np.float32),
        "dense0": rng.standard_normal((outputs, CLASSES), np.float32),
        "bias0": np.zeros(CLASSES, np.float32),
    }
    ours = Recogniser(network, parameters, IMAGE)
    batches = _batches(images, minibatch), _batches(labels, minibatch)
    runs = {"ours": _each(lambda x, y: ours.gradients(parameters, x, y)[1], *batches)}
    for name, peer, tensors, size in _peers(network, parameters, images):
        runs[name] = _each(peer.gradients, tensors, _batches(labels, size))
    # Rounding flips the sign of a few values at the kink of abs, each with its whole gradient.
    return race("caltech_train_step", len(images), runs, partial(np.mean, axis=0), tolerance=1e-2)
