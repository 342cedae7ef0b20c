"""The networks beside PyTorch. Images are noise, which costs what any image does."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from importlib.util import find_spec
from itertools import product
from typing import Any, TypeAlias

import numpy as np

from benchmarks.timing import Result, Times, check_agreement, race
from stretchnet.backends.cpu import winograd
from stretchnet.backends.current import backend
from stretchnet.common import Array, StretchnetError
from stretchnet.filters.stretch import Basis, stretched_weights
from stretchnet.network.stages import SPECTRAL_INPUTS, Network, Shape, pack, shapes, unpack
from stretchnet.refinement.start import connection_masks
from stretchnet.refinement.trainable import Parameters, Recogniser
from stretchnet.seeds import Position, stream

CLASSES = 102
EAGER_BATCHES = (1, 2, 4, 8, 16)
COMPILED_BATCHES = (1, 4)  # Each takes half a minute to compile, which is not counted.
# Does the work, and returns named results for each batch.
Run: TypeAlias = Callable[[], list[dict[str, Array]]]


def require_torch() -> None:
    if find_spec("torch") is None:
        raise StretchnetError(
            "The benchmark's peer is PyTorch: .venv/bin/pip install torch==2.13.0"
        )


def _batches(values: Array, size: int) -> list[Array]:
    return [values[start : start + size] for start in range(0, len(values), size)]


def _each(step: Callable[..., dict[str, Array]], *batches: Sequence[Any]) -> Run:
    return lambda: list(map(step, *batches))


def _peers(
    network: Network, parameters: Parameters, images: Array
) -> Iterator[tuple[str, Any, list, int]]:
    """PyTorch in each of its settings: a name, the network, the batches and their size."""
    from benchmarks.torch_peer import FORMATS, NAME, TorchNetwork

    settings = list(product(["eager"], FORMATS, EAGER_BATCHES))
    settings += [("compiled", "channels last", size) for size in COMPILED_BATCHES]
    for mode, layout, size in settings:
        peer = TorchNetwork(network, parameters, layout, compiled=mode == "compiled")
        batches = [peer.tensor(batch) for batch in _batches(images, size)]
        yield f"{NAME} {mode}; batch {size}; {layout}", peer, batches, size


def _checked_race(
    ours: Run, peers: dict[str, Run], combine: Callable[[str, list[Array]], Any], tolerance: float
) -> Times:
    def results(run: Run) -> dict[str, Array]:
        batches = run()
        return {key: combine(key, [batch[key] for batch in batches]) for key in batches[0]}

    expected = results(ours)
    for name, run in peers.items():
        theirs = results(run)
        for key in expected:
            check_agreement(expected[key], theirs[key], f"{name} ({key})", tolerance)
    return race(ours, peers)


def product_flops(network: Network, image: Shape, minibatch: int | None = None) -> float:
    """An image's share of the convolutions' products: forward, or in a training step."""
    total = 0.0
    for stage, (height, width, inputs) in zip(network, shapes(network, image), strict=False):
        tall, wide, half = stage.convolved(height), stage.convolved(width), height // 2 + 1
        if inputs < SPECTRAL_INPUTS:
            terms = -(-tall // winograd.ROWS) * -(-stage.size // winograd.BAND) * winograd.TERMS
            gradient = tall * stage.size if minibatch else 0
            total += (terms + gradient) * wide * stage.size * inputs * stage.maps
            continue
        planes = 2 if minibatch else 3
        there = half * width * inputs * 2 * (height + planes * width)
        back = half * wide * stage.maps * 2 * (tall + planes * width)
        if minibatch:
            connections = (stage.fan_in or inputs) * stage.maps
            bank = half * stage.size * connections * (4 * stage.size + 12 * width)
            total += 3 * (there + half * 4 * width * connections) + 2 * back + bank / minibatch
        else:
            total += there + half * 3 * width * inputs * stage.maps + back
    return 2 * total


def random_problem(network: Network, image: Shape, count: int) -> tuple[Array, Parameters]:
    images = stream("benchmark", 0).standard_normal((count, *image), np.float32)
    basis = Basis(np.eye(network[0].size ** 2 * image[2], dtype=np.float32))
    return images, pack(stretched_weights(basis, network, Position(0, 0)))


def random_head(network: Network, image: Shape, classes: int) -> Parameters:
    outputs = int(np.prod(shapes(network, image)[-1]))
    return {
        "mean": np.zeros(outputs, np.float32),
        "scale": np.array(10, np.float32),
        "dense0": stream("benchmark", 1).standard_normal((outputs, classes), np.float32),
        "bias0": np.zeros(classes, np.float32),
    }


def forward(case: str, network: Network, image: Shape, batch_size: int) -> Result:
    """The shard rule's forward pass."""

    def step(features: Callable[[Any], Array], batch: Any) -> dict[str, Array]:
        return {"features": features(batch)}

    images, parameters = random_problem(network, image, 48)
    fast = backend().forward_pass(network, unpack(parameters), image)
    ours = _each(partial(step, fast), _batches(images, batch_size))
    peers = {
        name: _each(partial(step, peer.features), batches)
        for name, peer, batches, _ in _peers(network, parameters, images)
    }
    times = _checked_race(ours, peers, lambda _, batches: np.vstack(batches), tolerance=1e-4)
    return Result(case, times, "an image", len(images), len(images) * product_flops(network, image))


def train_step(case: str, network: Network, image: Shape, minibatch: int) -> Result:
    """The gradient of the loss for all parameters, from new weights at each step."""
    images, parameters = random_problem(network, image, 16)
    labels = stream("benchmark", 5).integers(CLASSES, size=len(images))
    parameters |= random_head(network, image, CLASSES)
    model = Recogniser(network, parameters, image)
    batches = _batches(images, minibatch), _batches(labels, minibatch)
    ours = _each(lambda x, y: model.gradients(parameters, x, y)[1], *batches)
    peers = {
        name: _each(peer.gradients, tensors, _batches(labels, size))
        for name, peer, tensors, size in _peers(network, parameters, images)
    }
    masks = connection_masks(parameters)

    def mean(name: str, batches: list[Array]) -> Array:
        return np.mean(batches, axis=0) * masks.get(name, 1)

    # Rounding flips the sign of a few values at the kink of abs, each with its whole gradient.
    times = _checked_race(ours, peers, mean, tolerance=1e-2)
    flops = product_flops(network, image, minibatch) + 6 * parameters["dense0"].size
    return Result(case, times, "an image", len(images), len(images) * flops)
