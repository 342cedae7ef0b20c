"""The model file: arrays and JSON in one zip file, with no pickle. See docs/own-images.md."""

import json
import zipfile
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from stretchnet import __version__
from stretchnet.common import Array, Json, StretchnetError
from stretchnet.data.preprocess import Preprocessing
from stretchnet.files import whole_file
from stretchnet.kernels.features import Stretched
from stretchnet.model.fitted import Extractor, Model
from stretchnet.network.coding import Coder, coded_shapes
from stretchnet.network.stages import Shape, build_network, shapes, unpack

KIND = "stretchnet model"
# A model is written in the earliest format that can hold it, so that older releases read it too.
STRETCHED_FORMAT, CODED_FORMAT = FORMATS = 1, 2
DESCRIPTION = "model.json"
MISFIT = "its arrays do not fit its description"


def save_model(model: Model, training: Json, path: Path) -> None:
    """`training` says how it was made, for people to read."""
    extractor = model.extractor
    first = extractor.iterations[0]
    description: Json = {
        "kind": KIND,
        "format": STRETCHED_FORMAT,
        "stretchnet": __version__,
        "classes": model.classes,
        "preprocess": asdict(extractor.steps),
        "channels": extractor.channels,
        "network": list(map(asdict, first.stages)),
        "iterations": len(extractor.iterations),
        "training": training,
    }
    if isinstance(first, Coder):
        description |= {"format": CODED_FORMAT, "power": first.power, "mirror": first.mirror}
    arrays = {name: getattr(model, name) for name in ("support", "weights", "intercepts")}
    for number, own in enumerate(extractor.iterations):
        arrays |= {f"iteration{number}/{name}": array for name, array in own.arrays().items()}
    with whole_file(path) as stream, zipfile.ZipFile(stream, "w") as archive:
        # A bare ZipInfo carries no date, so equal models are equal files.
        archive.writestr(zipfile.ZipInfo(DESCRIPTION), json.dumps(description, indent=1))
        for name, array in arrays.items():
            with archive.open(zipfile.ZipInfo(f"{name}.npy"), "w", force_zip64=True) as member:
                np.save(member, array, allow_pickle=False)


def is_model(path: Path) -> bool:
    """Of any format."""
    try:
        with zipfile.ZipFile(path) as archive:
            return json.loads(archive.read(DESCRIPTION))["kind"] == KIND
    except (OSError, zipfile.BadZipFile, LookupError, ValueError, TypeError):
        return False


def _stretched(description: Json, arrays: dict[str, Array], image: Shape) -> Stretched:
    network, weights = build_network(description["network"]), unpack(arrays)
    chain = shapes(network, image)
    banks = [(s.size, s.size, shape[2], s.maps) for s, shape in zip(network, chain, strict=False)]
    if [own.bank.shape for own in weights] != banks:
        raise ValueError(MISFIT)
    return Stretched(network, weights, image)


def _coder(description: Json, arrays: dict[str, Array], image: Shape) -> Coder:
    """The compiled loops check no index, so each shape is checked here."""
    coder = Coder.of(description["network"], description, arrays, image)
    chain = coded_shapes(coder.stages, image)
    for stage, own, shape in zip(coder.stages, coder.dictionaries, chain, strict=False):
        rank = len(own.atoms)
        expected = (stage.size**2 * shape[2], rank), (rank, stage.maps)
        if (own.whitening.shape, own.atoms.shape) != expected:
            raise ValueError(MISFIT)
    if arrays["moments"].shape != (2, *chain[-1]):
        raise ValueError(MISFIT)
    return coder


def _assemble(description: Json, arrays: dict[str, Array]) -> Model:
    steps, channels = Preprocessing(**description["preprocess"]), description["channels"]
    read = _coder if description["format"] == CODED_FORMAT else _stretched
    iterations = []
    for prefix in (f"iteration{t}/" for t in range(description["iterations"])):
        own = {k.removeprefix(prefix): v for k, v in arrays.items() if k.startswith(prefix)}
        iterations.append(read(description, own, steps.output_shape((0, 0, channels))))
    extractor, classes = Extractor(steps, channels, iterations), description["classes"]
    model = Model(extractor, classes, arrays["support"], arrays["weights"], arrays["intercepts"])
    if not (
        model.support.shape[1:] == (len(iterations) * extractor.width,)
        and model.weights.shape == (len(model.support), len(classes))
        and model.intercepts.shape == (len(classes),)
    ):
        raise ValueError(MISFIT)
    return model


def load_model(path: Path) -> Model:
    if not path.is_file():
        raise StretchnetError(f"There is no model file {path}.")
    if not is_model(path):
        raise StretchnetError(
            f"{path} is not a model that `stretchnet fit` wrote, or is cut short."
        )
    try:
        with zipfile.ZipFile(path) as archive:
            description: Any = json.loads(archive.read(DESCRIPTION))
            if description["format"] not in FORMATS:
                raise StretchnetError(
                    f"{path} has model format {description['format']!r}, and this version reads "
                    f"up to {max(FORMATS)}. Update stretchnet."
                )
            arrays = {}
            for name in filter(lambda name: name.endswith(".npy"), archive.namelist()):
                with archive.open(name) as member:
                    arrays[name.removesuffix(".npy")] = np.load(member, allow_pickle=False)
        return _assemble(description, arrays)
    except (zipfile.BadZipFile, EOFError, LookupError, ValueError, TypeError) as error:
        raise StretchnetError(f"{path} is damaged: {error}.") from error
