"""The same work in PyTorch's own layers, written as fast as we could make it.

It shares no code with the back end of PyTorch, which it is a check on too.
"""

import math
from itertools import combinations

import torch
from torch import Tensor
from torch.nn import functional

from stretchnet.common import Array
from stretchnet.network.layers import SMALLEST_FLOOR, blur_matrix
from stretchnet.network.stages import Network, Stage
from stretchnet.refinement.schedule import Refinement
from stretchnet.refinement.trainable import Parameters

FORMATS = {"channels first": torch.contiguous_format, "channels last": torch.channels_last}
NAME = f"PyTorch {torch.__version__}"
FIXED = {"mean", "scale"}


class TorchNetwork(torch.nn.Module):
    """Normalised stages with average pooling. Like ours, it normalises from two moment maps.

    With a classifier among its parameters it gives `gradients`, and otherwise `features`.
    """

    def __init__(
        self,
        network: Network,
        parameters: Parameters,
        layout: str,
        compiled: bool = False,
        device: str = "cpu",
    ) -> None:
        super().__init__()
        torch.set_num_threads(1)
        self.network, self.format, self.device = network, FORMATS[layout], device
        self.weights, trained = torch.nn.ParameterDict(), "dense0" in parameters
        for name, value in parameters.items():
            bank = value.ndim == 4
            tensor = (
                self.tensor(value.transpose(3, 0, 1, 2))
                if bank
                else torch.tensor(value, device=device)
            )
            self.weights[name] = torch.nn.Parameter(tensor, trained and name not in FIXED)
        self.blurs: dict[tuple[int, str], Tensor] = {}
        self.step = self._loss if trained else self._features
        self.uncompiled = compiled  # Until its first call.

    def _run(self, *inputs: Tensor) -> Tensor:
        if self.uncompiled:
            self.step(*inputs)  # It makes the blurs, which the compiler then takes as constants.
            # Freezing lays the weights out once, where they will not change.
            self.step, self.uncompiled = torch.compile(self.step, dynamic=False), False
            with torch._inductor.config.patch(freezing=not torch.is_grad_enabled()):
                return self.step(*inputs)
        return self.step(*inputs)

    def tensor(self, maps: Array) -> Tensor:
        moved = torch.from_numpy(maps).to(self.device)
        return moved.permute(0, 3, 1, 2).clone(memory_format=self.format)

    def _blur(self, planes: Tensor, stage: Stage) -> Tensor:
        key = (planes.shape[-1], stage.border)
        if key not in self.blurs:
            self.blurs[key] = torch.from_numpy(blur_matrix(*key)).float().to(self.device)
        return self.blurs[key] @ planes @ self.blurs[key].T

    def _features(self, maps: Tensor) -> Tensor:
        for depth, stage in enumerate(self.network):
            maps = functional.conv2d(maps, self.weights[f"bank{depth}"])
            if stage.tanh:  # Stretched networks have neither tanh nor gain.
                maps = maps.tanh_() * self.weights[f"gain{depth}"][:, None, None]
            maps = maps.abs() if stage.rectifier == "abs" else maps.relu_()
            mean, square = maps.mean(1, keepdim=True), maps.square().mean(1, keepdim=True)
            shift = self._blur(mean, stage)
            sigma = self._blur(square - 2 * shift * mean + shift**2, stage).clamp_min(0).sqrt()
            floor = sigma.mean((2, 3), keepdim=True).clamp_min(SMALLEST_FLOOR)
            scale, window = 1 / torch.maximum(sigma, floor), (stage.pool_size, stage.pool_stride)
            maps = maps * scale if torch.is_grad_enabled() else maps.mul_(scale)
            maps = functional.avg_pool2d(maps, *window) - functional.avg_pool2d(
                shift * scale, *window
            )
        return maps.permute(0, 2, 3, 1)

    def _loss(self, maps: Tensor, labels: Tensor) -> Tensor:
        scaled = (self._features(maps).flatten(1) - self.weights["mean"]) / self.weights["scale"]
        return functional.cross_entropy(
            scaled @ self.weights["dense0"] + self.weights["bias0"], labels
        )

    @torch.no_grad()
    def features(self, maps: Tensor) -> Array:
        return self._run(maps).numpy()

    def gradients(self, maps: Tensor, labels: Array) -> Parameters:
        """The gradient of the mean cross-entropy, in our layout."""
        trained = {name: value for name, value in self.weights.items() if name not in FIXED}
        grads = torch.autograd.grad(self._run(maps, torch.tensor(labels)), list(trained.values()))
        return {
            name: (grad.permute(2, 3, 1, 0) if grad.ndim == 4 else grad).numpy()
            for name, grad in zip(trained, grads, strict=True)
        }

    def epoch(self, maps: Tensor, labels: Tensor, held_out: Array, settings: Refinement) -> float:
        """Returns the mean loss on the images that are held out."""
        trained = [value for value in self.weights.values() if value.requires_grad]
        optimiser = torch.optim.SGD(trained, settings.learning_rate, settings.momentum)
        seen, held = (torch.from_numpy(side.nonzero()[0]) for side in (~held_out, held_out))
        for rows in seen[torch.randperm(len(seen))].to(self.device).split(settings.minibatch):
            optimiser.zero_grad()
            self._loss(maps[rows], labels[rows]).backward()
            optimiser.step()
        with torch.no_grad():
            batches = held.to(self.device).split(48)
            return float(
                sum(self._loss(maps[rows], labels[rows]) for rows in batches) / len(batches)
            )


def _arc_cosine(left: Tensor, right: Tensor) -> Tensor:
    norms = left.norm(dim=1)[:, None] * right.norm(dim=1)
    angles = (left @ right.T / norms).clamp_(-1, 1).acos_()
    return (norms * (angles.sin() + (math.pi - angles) * angles.cos()) / (2 * math.pi)).double()


def pairwise_ridge(features: Array, labels: Array, c: float, device: torch.device) -> Array:
    """The classes of the rows of `features` that come after those with `labels`, by votes."""
    rows, classes = torch.from_numpy(features).to(device), torch.from_numpy(labels).to(device)
    train, test = rows[: len(labels)], rows[len(labels) :]
    scale, count = train.square().sum(1).mean() / 2, int(labels.max()) + 1
    votes = torch.zeros(len(test), count, device=device)
    for a, b in combinations(range(count), 2):
        members = (classes == a) | (classes == b)
        pair, signs = train[members], 2 * (classes[members] == a).double()[:, None] - 1
        block = _arc_cosine(pair, pair)
        block.diagonal().add_(scale / c)
        weights = torch.cholesky_solve(signs - signs.mean(), torch.linalg.cholesky(block))
        wins = (_arc_cosine(test, pair) @ weights + signs.mean())[:, 0] > 0
        votes[:, a] += wins
        votes[:, b] += ~wins
    return votes.argmax(1).cpu().numpy()
