"""Loads the network in a folder, and finds where its weights do not fit its settings."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from textwrap import shorten
from typing import Any, NamedTuple

from stretchnet.common import BadValueError, Json, StretchnetError
from stretchnet.extractors.backbones.hub import WEIGHTS
from stretchnet.installing import pip_install

LONGEST_CAUSE = 500  # Characters. The library can go on to list every model that it knows.
LAYER_NUMBER = re.compile(r"\.\d+\.")


class Checkpoint(NamedTuple):
    """A loaded network, with the ways in which its weights do not fit its settings."""

    folder: Path
    network: Any  # Of a model of images and text, such as CLIP, this is the half for images.
    missing: dict[str, Any]  # The arrays that the weights lack, which the library has made up.
    surplus: list[str]  # The weights of layers that the settings leave out.


@contextmanager
def naming_the_cause(problem: str) -> Iterator[None]:
    """Turn any failure of the library into our error, with its words after the `problem`."""
    try:
        yield
    except StretchnetError:
        raise
    except Exception as error:
        raise BadValueError(f"{problem}: {shorten(str(error), LONGEST_CAUSE)}") from error


def _check_torchvision() -> None:
    """`transformers` imports it if it is there, and blames the model when that fails."""
    if find_spec("torchvision"):
        with naming_the_cause(
            "No network can be loaded, because torchvision is broken. Uninstall it, or install "
            "the build that goes with your PyTorch. Importing it gave"
        ):
            import_module("torchvision")


def _named_weights(folder: Path, settings: Json) -> Iterator[str | None]:
    """Yield the files that the settings or an index would have the libraries open."""
    yield settings.get("transformers_weights")
    yield (settings.get("model_args") or {}).get("checkpoint_path")
    for index in folder.glob(f"{WEIGHTS}.index.json"):
        yield from json.loads(index.read_bytes())["weight_map"].values()


def _check_files(folder: Path) -> None:
    if not (folder / "config.json").is_file():
        raise BadValueError(f"{folder} is not an image model: it has no config.json.")
    pinned = {path.name for path in folder.glob(WEIGHTS)}
    if not pinned:
        raise BadValueError(
            f"{folder} has no weights in {WEIGHTS}. The other formats can run code, and are not "
            "read. If you trust the model, load it in `transformers` and call `save_pretrained`."
        )
    settings = json.loads((folder / "config.json").read_bytes())
    for name in filter(None, _named_weights(folder, settings)):
        if name not in pinned:
            raise BadValueError(f"{folder} needs {name}, which is not among its {WEIGHTS}.")
    if "pretrained_cfg" in settings and not find_spec("timm"):
        raise BadValueError(
            f"{folder} is a model of the library timm, which is not installed. "
            f"Run: {pip_install('timm')}"
        )


def _surplus(model: Any, unexpected: list[str]) -> list[str]:
    """A key that differs from one of the model's only in a layer's number is no spare head's."""
    known = {LAYER_NUMBER.sub(".", key) for key in model.state_dict()}
    keys = (key.removeprefix(f"{model.base_model_prefix}.") for key in unexpected)
    return sorted(key for key in keys if LAYER_NUMBER.sub(".", key) in known)


def load(folder: Path, device: str) -> Checkpoint:
    """Load the network in a folder onto a device. No code or pickle of the model's is run."""
    _check_torchvision()
    import transformers

    transformers.logging.set_verbosity_error()  # It would list the classifier that we leave.
    transformers.logging.disable_progress_bar()
    with naming_the_cause(f"{folder} could not be loaded by `transformers`"):
        _check_files(folder)
        model, report = transformers.AutoModel.from_pretrained(
            folder,
            use_safetensors=True,
            trust_remote_code=False,
            attn_implementation=None,  # The settings could name code on Hugging Face for it.
            ignore_mismatched_sizes=True,  # They are then reported by name.
            output_loading_info=True,
        )
        network = getattr(model, "vision_model", model).float().to(device)
    misshapen = (key if isinstance(key, str) else key[0] for key in report["mismatched_keys"])
    made_up = {*report["missing_keys"], *misshapen}
    missing = {key: array for key, array in model.state_dict().items() if key in made_up}
    return Checkpoint(folder, network, missing, _surplus(model, report["unexpected_keys"]))
