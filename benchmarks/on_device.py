"""The back end of PyTorch beside eager PyTorch on the same device, both without TF32.

Each side ends by fetching a result, so that a card has finished when the clock stops.
"""

import json
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import torch

from benchmarks import torch_peer
from benchmarks.networks import product_flops, random_head, random_problem
from benchmarks.timing import Quality, Result, Times, check_agreement, race, timed
from benchmarks.torch_peer import FORMATS, NAME, TorchNetwork
from stretchnet.backends.current import backend, to_device, to_host
from stretchnet.classifiers.ridge import Ridge
from stretchnet.common import Array, Json, StretchnetError
from stretchnet.config.experiment import Experiment
from stretchnet.costs import Sizes
from stretchnet.datasets.splits import Split
from stretchnet.datasets.store import ImageStore
from stretchnet.kernels.matrices import ExactKernel
from stretchnet.network.stages import Network, Shape, unpack
from stretchnet.refinement.descent import Descent, State
from stretchnet.refinement.start import connection_masks
from stretchnet.seeds import stream

# The images of a forward case, and the peer's batches.
ON_A_PROCESSOR, ON_A_CARD = (16, (1, 4)), (960, (16, 48, 192))
RIDGE_C = 10
START = "import sys, torch; torch.ones(1, device=sys.argv[1]).item()"


def start_seconds() -> float:
    """From nothing to a first result on the device. A run pays that once for each worker."""
    command = [sys.executable, "-c", START, backend().device]
    return timed(partial(subprocess.check_call, command))[1]


def forward(case: str, network: Network, image: Shape, batch_size: int) -> Result:
    """The shard rule's forward pass, with the images on the device already."""
    count, peer_batches = ON_A_PROCESSOR if backend().device == "cpu" else ON_A_CARD
    images, parameters = random_problem(network, image, count)

    @torch.no_grad()
    def run(step: Any, batches: Sequence[Any]) -> Any:
        features = torch.cat([step(batch) for batch in batches])
        features[-1].sum().item()
        return features

    prepared = backend().forward_pass(network, unpack(parameters), image)
    ours, peers = partial(run, prepared, to_device(images).split(batch_size)), {}
    for layout, size in product(FORMATS, peer_batches):
        peer = TorchNetwork(network, parameters, layout, device=backend().device)
        name = f"{NAME} eager; batch {size}; {layout}"
        peers[name] = partial(run, peer.step, peer.tensor(images).split(size))
        check_agreement(to_host(ours()), to_host(peers[name]()), name, 1e-4)
    return Result(case, race(ours, peers), "an image", count, count * product_flops(network, image))


def refined_epoch(case: str, experiment: Experiment, sizes: Sizes) -> Result:
    """An epoch and its validation, on noise. Ours reads each minibatch from main memory."""
    assert experiment.refinement
    network: Any = experiment.network
    images, parameters = random_problem(network, sizes.shape, sizes.train)
    parameters |= random_head(network, sizes.shape, sizes.classes)
    parameters["dense0"] /= 100
    rows, labels = (
        np.arange(sizes.train),
        stream("benchmark", 5).integers(sizes.classes, size=sizes.train),
    )
    held_out = rows < sizes.classes * (experiment.dataset.split.validation_per_class or 1)
    split = Split(rows, labels, held_out, rows[:0], rows[:0])
    settings = replace(experiment.refinement, epochs=1000, patience=1000)
    masks = connection_masks(parameters)
    descent = Descent(ImageStore(images), split, network, settings, masks, 10, "accuracy", 0, 0)
    peers = {}
    for layout in FORMATS:
        peer = TorchNetwork(network, parameters, layout, device=backend().device)
        data = peer.tensor(images), to_device(labels)
        peers[f"{NAME} eager; SGD; {layout}"] = partial(peer.epoch, *data, held_out, settings)
    advance = partial(descent.advance, State({}), lambda rows: parameters)
    advance()  # This only validates the start.
    flops = len(split.seen) * product_flops(network, sizes.shape, settings.minibatch)
    return Result(case, race(advance, peers), f"an epoch of {len(split.seen)} images", 1, flops)


def ridge(case: str, features: Array, split: Split) -> Result:
    """The kernel, least squares for each pair of classes, and the test images' classes."""
    labels, train = split.train_labels, np.arange(len(split.train))

    def ours() -> Array:
        kernel = ExactKernel(features)
        (machine,) = Ridge(scheme="one_vs_one").fit(kernel, labels, train, [RIDGE_C])
        return machine.predict(kernel, labels, split.test_rows)

    def theirs() -> Array:
        device = to_device(np.zeros(1)).device  # Wherever float64 can be.
        return torch_peer.pairwise_ridge(features, labels, RIDGE_C, device)

    predictions, seconds = zip(timed(ours), timed(theirs), strict=True)
    accuracy = (round(100 * np.mean(guesses == split.test_labels), 2) for guesses in predictions)
    pair = 2 * len(train) / (classes := labels.max() + 1)
    return Result(
        case,
        Times(seconds[0], f"{NAME} eager", seconds[1]),
        f"fitting {len(train)} images and predicting {len(split.test)}",
        count=1,
        flops=classes * (classes - 1) / 2 * (pair**2 * features.shape[1] + pair**3 / 3),
        quality=Quality("test accuracy", *accuracy),
    )


def whole_run(target: str, config: Json, cores: int, folder: Path) -> float:
    """The seconds that an experiment takes from nothing but its data, in a new folder there."""
    with TemporaryDirectory(dir=folder) as place:
        Path(place, "config.yaml").write_text(json.dumps(config))
        command = [sys.executable, "-m", "stretchnet", "reproduce", target, f"--cores={cores}"]
        options: Json = {"cwd": place, "capture_output": True, "text": True, "check": False}
        done, seconds = timed(lambda: subprocess.run(command, **options))
    if done.returncode:
        raise StretchnetError(f"{target} failed, so it was not timed:\n{done.stderr}")
    return seconds


def beside_forward_passes(case: str, seconds: float, one: Result, images: int) -> Result:
    """A whole run has no peer. The time of the peer's forward passes is a floor for one."""
    floor, flops = images * one.times.theirs / one.count, images * one.flops / one.count
    times = Times(seconds, f"{one.times.peer}; its {images} forward passes alone", floor)
    return Result(case, times, "the whole experiment", 1, flops)


def product_rate() -> float:
    """The device's float32 operations a second, in a large matrix product."""
    side = 2048 * backend().tile_factor
    square = backend().zeros((side, side), torch.float32) + 1
    return 2 * side**3 / min(timed(lambda: (square @ square)[0, 0].item())[1] for _ in range(5))
