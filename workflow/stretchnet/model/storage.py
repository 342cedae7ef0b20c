"""The model file: arrays and JSON in one zip file, with no pickle. See docs/own-images.md."""

import json
import lzma
import math
import zipfile
import zlib
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
from annotated_types import Le, MinLen
from pydantic import BaseModel, ConfigDict, ValidationError

from stretchnet import __version__
from stretchnet.common import Array, Arrays, Json, StretchnetError
from stretchnet.configuration.limits import MOST_ITERATIONS
from stretchnet.configuration.parsing import parse_method
from stretchnet.data.arrays import shape_and_type
from stretchnet.data.images import why_absent
from stretchnet.data.levels import OwnScale, Scale
from stretchnet.data.preprocess import Preprocessing
from stretchnet.data.reader import Reader
from stretchnet.data.reading import Alpha, Planes, Reading
from stretchnet.extractors.base import MISFIT, FittedNetwork
from stretchnet.extractors.coded import Coder
from stretchnet.extractors.colours import Histogram
from stretchnet.extractors.descriptor import Descriptor, DescriptorFeatures
from stretchnet.extractors.fitted import FittedFeatures, NetworkFeatures, named_under
from stretchnet.extractors.stretched import Convolutional
from stretchnet.extractors.symmetry import Symmetric
from stretchnet.files import digest, whole_file
from stretchnet.kernels.last_layers.base import LastLayer
from stretchnet.methods import NotAllowedError
from stretchnet.model.confidence import Familiar
from stretchnet.model.fitted import Model
from stretchnet.model.packing import Packed
from stretchnet.model.presets import LARGEST_SIZE
from stretchnet.model.recipe import HISTOGRAM, NETWORK, PRETRAINED
from stretchnet.network.coding import CodingStage
from stretchnet.network.stages import Stage
from stretchnet.network.views import View
from stretchnet.settings import Count, NonNegative, Positive, plain

KIND = "stretchnet model"
FORMAT = 4
DESCRIPTION = "model.json"
PACKED = tuple(f"support/{name}" for name in ("codes", "levels", "rest", "squares", "lost"))
NETWORKS: dict[int, type[FittedNetwork]] = {
    kind.FORMAT: kind for kind in (Convolutional, Coder, Symmetric)
}
MOST_EXPANSION = 20  # We do not compress, and a model that another program did shrinks by less.
# What reading a file that is not sound can raise. Zip raises the last for a password, say.
FAULTS = (
    *(zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, OSError),
    *(LookupError, ValueError, TypeError, RuntimeError),
)


class _Description(BaseModel):
    """What `model.json` must hold before anything is built from it."""

    model_config = ConfigDict(strict=True, allow_inf_nan=False)

    classes: Annotated[list[str], MinLen(2)]
    preprocess: Preprocessing
    channels: Count
    iterations: Annotated[Count, Le(MOST_ITERATIONS)]
    scale: Scale
    planes: Planes | None
    alpha: Alpha | None
    mix: list[Positive] | None = None
    training: Json = {}
    power: Positive = 1
    mirror: bool = False
    views: Annotated[list[View], MinLen(1)] = [View()]  # The iterations take these in turn.
    shares: Annotated[dict[str, Annotated[Positive, Le(1)]], MinLen(1)] = {NETWORK: 1}
    last_layer: Json
    descriptors: dict[Literal["pretrained", "features"], Json]
    sharpness: Positive | None = None
    familiar: tuple[NonNegative, NonNegative] | None = None  # Its limit and least contrast.


class _OfStages(_Description):
    network: Annotated[list[Stage], MinLen(1)]


class _OfCodingStages(_Description):
    network: Annotated[list[CodingStage], MinLen(1)]


def _contents(model: Model) -> tuple[Json, Arrays]:
    network = model.network
    description: Json = {
        "kind": KIND,
        "format": FORMAT,
        "stretchnet": __version__,
        "classes": model.classes,
        "channels": network.channels,
        "scale": plain(model.reader.scale),
        **model.reader.reading._asdict(),
        "preprocess": plain(network.steps),
        "network_format": network.iterations[0].FORMAT,
        **network.iterations[0].description(),
        "iterations": len(network.iterations),
        "descriptors": {},
        "shares": model.shares,
        "last_layer": plain(model.last_layer),
        "training": model.training,
    }
    if views := [net.view for net in network.iterations if isinstance(net, Symmetric)]:
        description["views"] = plain(views)
    if model.mix is not None:
        description["mix"] = model.mix.tolist()
    if isinstance(model.support, Packed):
        arrays = dict(zip(PACKED, vars(model.support).values(), strict=True))
    else:
        arrays = {"support": model.support}
    arrays |= {"weights": model.weights, "intercepts": model.intercepts}
    for kind, fitted in model.fitted.items():
        prefix = "" if kind == NETWORK else f"{kind}/"
        arrays |= {prefix + name: array for name, array in fitted.arrays().items()}
        if isinstance(fitted, DescriptorFeatures):
            description["descriptors"][kind] = plain(fitted.descriptor)
    if familiar := model.familiar:
        description["sharpness"] = model.sharpness
        description["familiar"] = familiar.limit, familiar.least_contrast
        for kind in familiar.known:
            arrays |= {f"{kind}/known": familiar.known[kind], f"{kind}/reach": familiar.reach[kind]}
    return description, arrays


def _seal(archive: zipfile.ZipFile) -> bytes:
    return digest([(member.filename, member.CRC) for member in archive.filelist]).encode()


def _is_unedited(path: Path) -> bool:
    """Our members have no date, and any program that edits a zip file gives them one.

    From format 4, the file's comment is also a digest of the members.
    """
    with _opened(path) as archive:
        undated = all(
            member.date_time == zipfile.ZipInfo().date_time for member in archive.filelist
        )
        sealed = json.loads(archive.read(DESCRIPTION)).get("format") not in (1, 2, 3)
        return undated and archive.comment == (_seal(archive) if sealed else b"")


def refuse_replacing(path: Path) -> None:
    """Only an empty file, or a model as we wrote it, may be replaced by a model."""
    if not path.exists() or (path.is_file() and not path.stat().st_size):
        return
    if not (path.is_file() and is_model(path)):
        raise StretchnetError(
            f"{path} exists and is not a model, so it is left alone. Name another."
        )
    if not _is_unedited(path):
        raise StretchnetError(
            f"{path} is a model that has been edited, so it is left alone. Name another."
        )


def save_model(model: Model, path: Path) -> None:
    refuse_replacing(path)
    description, arrays = _contents(model)
    with whole_file(path) as stream, zipfile.ZipFile(stream, "w") as archive:
        # A bare ZipInfo carries no date, so equal models are equal files.
        archive.writestr(zipfile.ZipInfo(DESCRIPTION), json.dumps(description, indent=1))
        for name, array in arrays.items():
            with archive.open(zipfile.ZipInfo(f"{name}.npy"), "w", force_zip64=True) as member:
                np.save(member, array, allow_pickle=False)
        archive.comment = _seal(archive)


def _opened(path: Path) -> zipfile.ZipFile:
    archive = zipfile.ZipFile(path)
    if sum(member.file_size for member in archive.filelist) > MOST_EXPANSION * path.stat().st_size:
        archive.close()
        raise ValueError(f"it unpacks to more than {MOST_EXPANSION} times its size")
    return archive


def is_model(path: Path) -> bool:
    """Of any format."""
    try:
        with _opened(path) as archive:
            return json.loads(archive.read(DESCRIPTION))["kind"] == KIND
    except FAULTS:
        return False


def _migrated(description: Json) -> Json:
    """The description of any format, as format 4 has it.

    Before that, the format was the network's own, and there was one way to read images.
    """
    if description["format"] == FORMAT:
        return description
    training = dict(description.get("training", {}))
    training["chosen"] = training.pop("features", None)
    pretrained = description.get(PRETRAINED)
    return description | {
        "network_format": description["format"],
        "scale": plain(OwnScale(usual_arrays=training.get("network") == "best")),
        "planes": "first",
        "alpha": "channel" if description["channels"] in (2, 4) else "transparency",
        "descriptors": {PRETRAINED: pretrained} if pretrained else {},
        "last_layer": {"method": "arc_cosine"},
        "training": training,
    }


def _read_array(archive: zipfile.ZipFile, name: str) -> Array:
    with archive.open(name) as member:
        shape, dtype = shape_and_type(member)
        kind = "u" if name == "support/codes.npy" else "f"
        if (
            dtype.kind != kind
            or math.prod(shape) * dtype.itemsize > archive.getinfo(name).file_size
        ):
            raise ValueError(f"{name} does not hold the real numbers that it should")
        member.seek(0)
        array = np.load(member, allow_pickle=False)
    if not np.isfinite(array).all():
        raise ValueError(f"{name} has values that are NaN or infinite")
    if name.endswith("moments.npy") and not (array[1] > 0).all():
        raise ValueError(f"{name} has divisors that are not positive")
    return array


def _checked(description: Json) -> _Description:
    kind = _OfStages if description["network_format"] == Convolutional.FORMAT else _OfCodingStages
    try:
        typed = kind.model_validate_json(json.dumps(description))
    except ValidationError as failure:
        error = failure.errors()[0]
        place = ".".join([DESCRIPTION, *map(str, error["loc"])]).replace(".json.", ".json, ")
        raise ValueError(f"{place}: {error['msg']}") from None
    if not 0 < (typed.preprocess.resize or 0) <= LARGEST_SIZE:
        raise ValueError(f"its `resize` is not from 1 to {LARGEST_SIZE}")
    if len(set(typed.classes)) < len(typed.classes):
        raise ValueError("two of its classes have one name")
    if typed.mix and len(typed.mix) != len(typed.classes):
        raise ValueError("its `mix` does not have a share for each class")
    if not isinstance(scale := typed.scale, OwnScale) and not (
        len(scale.low) == len(scale.high) in (1, typed.channels)
    ):
        raise ValueError("its `scale` does not fit its channels")
    return typed


def _fitted(
    description: Json, typed: _Description, arrays: Arrays, allowed: Collection[str]
) -> dict[str, FittedFeatures]:
    unfitted = NetworkFeatures(typed.preprocess, typed.channels, [])
    network = NETWORKS[description["network_format"]]
    fitted: dict[str, FittedFeatures] = {
        NETWORK: unfitted.restored(network, description, typed.views, arrays)
    }
    if "histogram/levels" in arrays:
        fitted[HISTOGRAM] = Histogram.restored(named_under("histogram/", arrays), typed.channels)
    for kind, settings in typed.descriptors.items():
        descriptor = parse_method(settings, Descriptor, kind, allowed)
        unscaled = DescriptorFeatures.unscaled(descriptor, typed.preprocess, typed.channels)
        fitted[kind] = unscaled.restored(named_under(f"{kind}/", arrays))
    return fitted


def _familiar(
    limits: tuple[float, float], fitted: dict[str, FittedFeatures], arrays: Arrays
) -> Familiar:
    known = {kind: arrays[f"{kind}/known"] for kind in fitted}
    reach = {kind: arrays[f"{kind}/reach"] for kind in fitted}
    for kind in {HISTOGRAM, *fitted}:
        blank = fitted[kind].summarised(np.zeros((1, fitted[kind].length)))
        shape = *reach[kind].shape, blank.shape[1]
        if len(shape) != 2 or known[kind].shape != shape or reach[kind].min() <= 0:
            raise ValueError(MISFIT)
    return Familiar(known, reach, *limits)


def _assemble(
    description: Json, typed: _Description, arrays: Arrays, allowed: Collection[str]
) -> Model:
    fitted = _fitted(description, typed, arrays, allowed)
    classes = typed.classes
    support = arrays["support"] if "support" in arrays else Packed(*(arrays[k] for k in PACKED))
    weights, intercepts = arrays["weights"], arrays["intercepts"]
    if not (
        support.shape[1:] == (sum(fitted[kind].length for kind in typed.shares),)
        and len(support)
        and weights.shape == (len(support), len(classes))
        and intercepts.shape == (len(classes),)
        and (not isinstance(support, Packed) or support.lost.shape[1] == len(classes))
    ):
        raise ValueError(MISFIT)
    return Model(
        reader=Reader(Reading(typed.planes, typed.alpha), typed.scale, typed.channels),
        fitted=fitted,
        shares=typed.shares,
        last_layer=parse_method(typed.last_layer, LastLayer, "last_layer", allowed),
        classes=classes,
        support=support,
        weights=weights,
        intercepts=intercepts,
        sharpness=typed.sharpness,
        mix=np.array(typed.mix) if typed.mix else None,
        familiar=_familiar(typed.familiar, fitted, arrays) if typed.familiar else None,
        training=typed.training,
    )


def _read(path: Path) -> tuple[Json, _Description, Arrays] | int:
    """Return the checked contents, or else the format if it is one that we do not know."""
    with _opened(path) as archive:
        description: Any = json.loads(archive.read(DESCRIPTION))
        if description["format"] not in range(1, FORMAT + 1):
            return description["format"]
        description = _migrated(description)
        typed = _checked(description)
        names = [name for name in archive.namelist() if name.endswith(".npy")]
        arrays = {name.removesuffix(".npy"): _read_array(archive, name) for name in names}
    return description, typed, arrays


@contextmanager
def _as_damage(path: Path) -> Iterator[None]:
    try:
        yield
    except NotAllowedError:
        raise
    except (*FAULTS, StretchnetError) as error:
        reason = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise StretchnetError(f"{path} is damaged: {reason}.") from error


def load_model(path: Path, pretrained: str | None = None, allowed: Collection[str] = ()) -> Model:
    """Read a model of any format, and check all of it.

    `pretrained` is another place that has the weights which it pins. `allowed` names the user's own
    classes that may be imported for it.
    """
    if not path.is_file():
        raise StretchnetError(f"There is no model file {path}.")
    if cause := why_absent(path):
        raise StretchnetError(f"{path} is not a model: {cause}.")
    if not is_model(path):
        raise StretchnetError(
            f"{path} is not a model that `stretchnet fit` wrote, or is cut short or damaged."
        )
    with _as_damage(path):
        contents = _read(path)
    if not isinstance(contents, tuple):
        raise StretchnetError(
            f"{path} has model format {contents!r}, and this version reads up to {FORMAT}. "
            "Update stretchnet."
        )
    description, typed, arrays = contents
    if pretrained and PRETRAINED in typed.descriptors:
        typed.descriptors["pretrained"]["name"] = pretrained
    with _as_damage(path):
        return _assemble(description, typed, arrays, allowed)
