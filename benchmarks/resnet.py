"""ResNet-18, the network that most people would try first, as a folder for `--pretrained`."""

import re
from pathlib import Path

from stretchnet.files import write_json

WEIGHTS = "timm/resnet18.a1_in1k"
IMAGENET = {"image_mean": [0.485, 0.456, 0.406], "image_std": [0.229, 0.224, 0.225], "size": 224}
PARTS = {
    "conv1": "layer.0.convolution",
    "bn1": "layer.0.normalization",
    "conv2": "layer.1.convolution",
    "bn2": "layer.1.normalization",
    "downsample.0": "shortcut.convolution",
    "downsample.1": "shortcut.normalization",
}


def _renamed(key: str) -> str:
    """From timm's name of an array to that of `transformers`."""
    if found := re.fullmatch(r"layer(\d)\.(\d)\.(.+)\.(\w+)", key):
        stage, block, part, array = found.groups()
        return f"encoder.stages.{int(stage) - 1}.layers.{block}.{PARTS[part]}.{array}"
    part, array = key.split(".")
    return f"embedder.embedder.{PARTS[part].removeprefix('layer.0.')}.{array}"


def resnet18(folder: Path) -> Path:
    from huggingface_hub import hf_hub_download
    from safetensors.torch import load_file
    from transformers import ResNetConfig, ResNetModel

    arrays = load_file(hf_hub_download(WEIGHTS, "model.safetensors"))
    shape = ResNetConfig(layer_type="basic", depths=[2] * 4, hidden_sizes=[64, 128, 256, 512])
    network = ResNetModel(shape)
    network.load_state_dict({_renamed(k): v for k, v in arrays.items() if not k.startswith("fc.")})
    network.save_pretrained(folder)
    write_json(folder / "preprocessor_config.json", IMAGENET)
    return folder
