"""What a model file holds: a description and arrays, with no pickle. See docs/formats.md."""

import json
from collections.abc import Collection
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
from annotated_types import Ge, Le, MinLen
from pydantic import BaseModel, ConfigDict, ValidationError

from stretchnet import __version__
from stretchnet.classifiers.catching import Catch
from stretchnet.common import Arrays, Json, StretchnetError
from stretchnet.datasets.preprocess import Preprocessing
from stretchnet.estimator.confidence import Familiar
from stretchnet.estimator.model import Model
from stretchnet.estimator.model_zip import (
    DESCRIPTION,
    KIND,
    as_damage,
    read_arrays,
    read_description,
    write_archive,
)
from stretchnet.estimator.packing import Packed
from stretchnet.estimator.presets import LARGEST_SIZE
from stretchnet.estimator.recipe import DETAIL, HISTOGRAM, NETWORK, PRETRAINED
from stretchnet.extractors import detail
from stretchnet.extractors.base import MISFIT, FittedNetwork
from stretchnet.extractors.coded import Coder
from stretchnet.extractors.colours import Histogram
from stretchnet.extractors.descriptor import Descriptor, DescriptorFeatures
from stretchnet.extractors.fitted import FittedFeatures, NetworkFeatures, named_under
from stretchnet.extractors.stretched import Convolutional
from stretchnet.extractors.symmetry import Symmetric
from stretchnet.images.levels import OwnScale, Scale
from stretchnet.images.reader import Reader
from stretchnet.images.reading import Alpha, Planes, Reading
from stretchnet.kernels.last_layers.base import LastLayer
from stretchnet.network.coding import CodingStage
from stretchnet.network.stages import Stage
from stretchnet.network.views import View
from stretchnet.parsing.entries import parse_method
from stretchnet.parsing.limits import MOST_ITERATIONS
from stretchnet.settings import Count, NonNegative, Positive, Whole, plain

FORMAT = 4
PACKED = tuple(f"support/{name}" for name in ("codes", "levels", "rest", "squares", "lost"))
NETWORKS: dict[int, type[FittedNetwork]] = {
    kind.FORMAT: kind for kind in (Convolutional, Coder, Symmetric)
}


class _Detail(BaseModel):
    side: Annotated[int, Ge(detail.SIDES[0]), Le(detail.SIDES[1])]
    pooling: detail.Pooling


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
    rounded: bool = False
    views: Annotated[list[View], MinLen(1)] = [View()]  # The iterations take these in turn.
    shares: Annotated[dict[str, Annotated[Positive, Le(1)]], MinLen(1)] = {NETWORK: 1}
    last_layer: Json
    descriptors: dict[Literal["pretrained", "features"], Json]
    detail: _Detail | None = None
    catch: tuple[Whole, float] | None = None  # A class's number and its offset.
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
    views = [each.view for each in network.iterations if isinstance(each, Symmetric)]
    if views:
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
        if isinstance(fitted, detail.DetailFeatures):
            description[DETAIL] = {"side": fitted.side, "pooling": fitted.pooling}
    if model.catch:
        description["catch"] = model.catch
    familiar = model.familiar
    if familiar:
        description["sharpness"] = model.sharpness
        description["familiar"] = familiar.limit, familiar.least_contrast
        for kind in familiar.known:
            arrays |= {f"{kind}/known": familiar.known[kind], f"{kind}/reach": familiar.reach[kind]}
    return description, arrays


def save_model(model: Model, path: Path) -> None:
    """Write the model's file. It replaces only what `refuse_replacing` allows."""
    write_archive(path, *_contents(model))


def _migrated(description: Json) -> Json:
    """Return the description of any format as format 4 has it.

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
    if typed.catch and typed.catch[0] >= len(typed.classes):
        raise ValueError("its `catch` is of no class")
    scale = typed.scale
    if not (
        isinstance(scale, OwnScale) or len(scale.low) == len(scale.high) in (1, typed.channels)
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
    if typed.detail:
        sides = detail.sides_up_to(typed.detail.side)
        scales = detail.scales_of(sides, typed.preprocess, typed.channels)
        own = named_under(f"{DETAIL}/", arrays)
        fitted[DETAIL] = detail.DetailFeatures.restored(scales, typed.detail.pooling, own)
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
    fitted = {kind: own for kind, own in fitted.items() if own.tells_unfamiliar}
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
    weights = arrays["weights"]
    intercepts = arrays["intercepts"]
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
        catch=Catch(*typed.catch) if typed.catch else None,
        training=typed.training,
    )


def load_model(path: Path, pretrained: str | None = None, allowed: Collection[str] = ()) -> Model:
    """Read a model of any format, and check all of it.

    `pretrained` is another place that has the weights which it pins. `allowed` names the user's own
    classes that may be imported for it.
    """
    description = read_description(path)
    with as_damage(path):
        written_format = description["format"]
    if written_format not in range(1, FORMAT + 1):
        raise StretchnetError(
            f"{path} has model format {written_format!r}, and this version reads up to {FORMAT}. "
            "Update stretchnet."
        )
    with as_damage(path):
        description = _migrated(description)
        typed = _checked(description)
        if pretrained and PRETRAINED in typed.descriptors:
            typed.descriptors["pretrained"]["name"] = pretrained
        return _assemble(description, typed, read_arrays(path), allowed)
