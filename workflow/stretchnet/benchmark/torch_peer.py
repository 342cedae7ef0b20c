"""The same network in eager PyTorch, written as fast as we could make it."""

from collections.abc import Sequence

import torch
from torch.nn import functional

from stretchnet.common import Array
from stretchnet.network.layers import SMALLEST_FLOOR, blur_matrix
from stretchnet.network.stages import Network, Stage

FORMATS = {"channels first": torch.contiguous_format, "channels last": torch.channels_last}
NAME = f"PyTorch {torch.__version__} eager"


class TorchNetwork:
    """ReLU, normalisation and average pooling, with normalisation from two moment maps as ours."""

    def __init__(self, network: Network, banks: Sequence[Array], layout: str) -> None:
        torch.set_num_threads(1)
        self.network, self.format = network, FORMATS[layout]
        self.weights = [self.tensor(bank.transpose(3, 0, 1, 2)) for bank in banks]
        self.blurs: dict[tuple[int, str], torch.Tensor] = {}

    def tensor(self, maps: Array) -> torch.Tensor:
        return torch.from_numpy(maps).permute(0, 3, 1, 2).clone(memory_format=self.format)

    def _blur(self, planes: torch.Tensor, stage: Stage) -> torch.Tensor:
        key = (planes.shape[-1], stage.border)
        if key not in self.blurs:
            self.blurs[key] = torch.from_numpy(blur_matrix(*key)).float()
        return self.blurs[key] @ planes @ self.blurs[key].T

    @torch.inference_mode()
    def __call__(self, maps: torch.Tensor) -> Array:
        for stage, weights in zip(self.network, self.weights, strict=True):
            maps = functional.conv2d(maps, weights).relu_()
            mean, square = maps.mean(1, keepdim=True), maps.square().mean(1, keepdim=True)
            shift = self._blur(mean, stage)
            sigma = self._blur(square - 2 * shift * mean + shift**2, stage).clamp_min_(0).sqrt_()
            floor = sigma.mean((2, 3), keepdim=True).clamp_min_(SMALLEST_FLOOR)
            scale = torch.maximum(sigma, floor).reciprocal_()
            window = (stage.pool_size, stage.pool_stride)
            maps = functional.avg_pool2d(maps.mul_(scale), *window)
            maps -= functional.avg_pool2d(shift * scale, *window)
        return maps.permute(0, 2, 3, 1).numpy()
