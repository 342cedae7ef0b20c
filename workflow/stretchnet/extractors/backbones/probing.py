"""Finds a network's `Reading`, by trying its own processor and the network itself."""

import json
import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from stretchnet.common import Array, BadValueError
from stretchnet.extractors.backbones.checkpoint import Checkpoint, naming_the_cause
from stretchnet.extractors.backbones.reading import Reading
from stretchnet.extractors.backbones.running import outputs_of

USUAL_SIDE = 224
LEADING = re.compile(r"embeddings\.(\d+\.)?(cls_token|distillation_token|register_tokens)$")


def _rounded(values: Array) -> tuple[float, float, float]:
    """Six digits drop the processor's rounding, and so give back such settings as 0.485."""
    first, second, third = (float(f"{value:.6g}") for value in values)
    return first, second, third


def _input_of(checkpoint: Checkpoint) -> Reading:
    """What the processor makes of plain colours shows its size and all its steps on values.

    Its settings would not: each kind of processor has its own names and defaults for them.
    """
    from transformers import AutoImageProcessor

    folder = checkpoint.folder
    side = getattr(checkpoint.network.config, "image_size", None) or USUAL_SIDE
    height, width = np.broadcast_to(side, 2)  # A processor that does not resize keeps this size.
    plain = [Image.new("RGB", (width, height), colour) for colour in ("black", "white", "red")]
    with naming_the_cause(f"{folder} has no image processor that can be used here"):
        processor = AutoImageProcessor.from_pretrained(folder, trust_remote_code=False)
        pixels = processor(plain, return_tensors="pt")["pixel_values"].double().numpy()
    if pixels.shape[:-2] != (len(plain), 3):
        raise BadValueError(
            f"{folder} cannot be used: it takes patches, tiles or frames, and not one RGB image."
        )
    height, width = pixels.shape[2:]
    black, white, red = pixels[:, :, height // 2, width // 2]
    std = 1 / (white - black)
    return Reading(
        height=height,
        width=width,
        mean=_rounded(-black * std),
        std=_rounded(std),
        blue_first=bool(np.argmax((red - black) * std)),
    )


def _leading_tokens(network: Any) -> int:
    return sum(array.shape[1] for name, array in network.named_parameters() if LEADING.search(name))


def own_reading(checkpoint: Checkpoint) -> Reading:
    """Find how the network takes an image, and how to pool its outputs.

    A class token is joined by the mean patch. A network without one pools in its own way.
    """
    reading = _input_of(checkpoint)
    blank = np.zeros((1, reading.height, reading.width, 3), np.float32)
    with naming_the_cause(f"{checkpoint.folder} does not run on an image"):
        outputs = outputs_of(checkpoint, reading.pixels(blank))
    leading = _leading_tokens(checkpoint.network)
    if not leading and outputs.get("pooler_output") is not None:
        return replace(reading, own_pooling=True)
    states = outputs.get("last_hidden_state")
    if (
        states is None
        or checkpoint.network.config.is_encoder_decoder
        or (states.ndim == 3 and not reading.grid_rows(states.shape[1] - leading))
    ):
        raise BadValueError(
            f"{checkpoint.folder} cannot be used: its outputs are not those of an image's "
            "patches, as a detector's are not. Take a model that classifies or embeds images."
        )
    return replace(reading, leading_tokens=leading)


def former_reading(folder: Path) -> Reading:
    """Return the reading that release 0.3.0 gave every network, and trained its models on."""
    with naming_the_cause(f"{folder} lacks the model's preprocessor_config.json"):
        settings = json.loads((folder / "preprocessor_config.json").read_bytes())
        size = settings.get("crop_size") or settings.get("size") or USUAL_SIDE
        side = int(min(size.values()) if isinstance(size, dict) else size)
        mean = tuple(np.broadcast_to(settings["image_mean"], 3))
        std = tuple(np.broadcast_to(settings["image_std"], 3))
    return Reading(height=side, width=side, mean=mean, std=std, leading_tokens=1)
