"""Tiny networks of random weights, saved in a folder as Hugging Face would give them."""

import json

import pytest

MEAN, STD = [0.4, 0.5, 0.6], [0.2, 0.3, 0.1]
SQUARE = {"height": 16, "width": 16}
LAYERS = {
    "hidden_size": 8,
    "intermediate_size": 8,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
}
PATCHES = {"image_size": 16, "patch_size": 4}
VIT = LAYERS | PATCHES | {"initializer_range": 0.3}
TEXT = LAYERS | {"vocab_size": 4, "bos_token_id": 0, "eos_token_id": 1}
SIZES = {
    "bert": TEXT,
    "clip": {"vision_config": VIT, "text_config": TEXT},
    "siglip": {"vision_config": VIT, "text_config": TEXT},
    "poolformer": {"hidden_sizes": [4] * 4, "depths": [1] * 4},
    "resnet": {"embedding_size": 4, "hidden_sizes": [4, 6], "depths": [1, 1]},
    "swin": PATCHES | {"embed_dim": 4, "depths": [1, 1], "num_heads": [1, 1], "window_size": 2},
    "yolos": VIT | {"image_size": [16, 16], "num_detection_tokens": 3},
}
PROCESSOR = {
    "image_processor_type": "ViTImageProcessor",
    "size": SQUARE,
    "image_mean": MEAN,
    "image_std": STD,
}


def saved(folder, kind="dinov2", seed=0, processor=PROCESSOR, auto="AutoModel", **settings):
    """Save a network of that `model_type`, and return it. Without the extra, the test skips."""
    torch = pytest.importorskip("torch")
    transformers = pytest.importorskip("transformers")
    torch.manual_seed(seed)
    config = transformers.AutoConfig.for_model(kind, **SIZES.get(kind, VIT) | settings)
    network = getattr(transformers, auto).from_config(config)
    network.save_pretrained(folder)
    (folder / "preprocessor_config.json").write_text(json.dumps(processor))
    return network.eval().requires_grad_(False)


def edit_json(path, **changes):
    path.write_text(json.dumps(json.loads(path.read_bytes()) | changes))


def edit_weights(folder, change):
    """`change` takes the arrays by name, and returns the new ones."""
    from safetensors.torch import load, save_file

    path = folder / "model.safetensors"
    save_file(change(load(path.read_bytes())), path, {"format": "pt"})
