"""Measures the commands on real images, for docs/measurements.md.

PYTHONPATH=workflow python -m benchmarks.own_images CLONES DATA_DIR WORK > own_images.csv

Further arguments name the parts to run, out of `PARTS`.
"""

import json
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
import pandas as pd
from PIL import Image
from sklearn.metrics import balanced_accuracy_score

from benchmarks.chance import control
from benchmarks.evidence import MASKS, peaks
from benchmarks.lab_sets import BREAST, faces, lab_sets, shots
from stretchnet import StretchedClassifier, load_model
from stretchnet.common import Json
from stretchnet.datasets.readers import read_idx
from stretchnet.datasets.sources import sources
from stretchnet.estimator import storage, training
from stretchnet.estimator.packing import Packed

Row = tuple[str, str, float]  # A set, a measure and its value.


def command(*arguments: object) -> None:
    words = [sys.executable, "-m", "stretchnet", *map(str, arguments), "--quiet"]
    subprocess.run(words, check=True, stdout=sys.stderr)


def evaluate(table: pd.DataFrame, out: Path, *options: str) -> Json:
    out.mkdir(parents=True, exist_ok=True)
    table.to_csv(data := out.with_suffix(".csv"), index=False)
    command("evaluate", data, "--out", out, "--keep-work", *options)
    return json.loads((out / "metrics.json").read_bytes())


def recall(truth: Any, predicted: Any) -> float:
    return 100 * balanced_accuracy_score(truth, predicted)


def learned_for_each_split(tested: pd.DataFrame) -> float:
    """`tested` is a predictions.csv. The estimator sees only the images that it is fitted on."""
    predicted = tested["label"].copy()
    for split, test in tested.groupby("split"):
        train = tested[tested["split"] != split]
        model = StretchedClassifier()
        model.fit(train["path"], train["label"], groups=train["group"].fillna(train["path"]))
        predicted[test.index] = model.predict(test["path"])
    return recall(tested["label"], predicted)


def specimens(table: pd.DataFrame, out: Path) -> Iterator[tuple[str, float]]:
    """The score with the specimens that are found, with none, and with the true ones."""
    found = evaluate(table.drop(columns="group", errors="ignore"), out)
    yield "images", found["data"]["images"]
    yield "specimens found", found["data"]["groups"]
    yield "with the specimens found", found["balanced_accuracy"]
    yield "its interval, from", found["interval"][0]
    yield "its interval, to", found["interval"][1]
    apart = found["look_alikes"]["apart"] or evaluate(table.assign(group=table["path"]), out)
    yield "with look-alikes apart", apart["balanced_accuracy"]
    if "group" in table:
        yield "true specimens", table["group"].nunique()
        yield "with the true specimens", evaluate(table, out)["balanced_accuracy"]


def medmnist(archive: Path, out: Path) -> Iterator[tuple[str, float]]:
    command("evaluate", archive, "--out", out)
    metrics = json.loads((out / "metrics.json").read_bytes())
    yield "training images left out", len(metrics["copies"]["left_out"])
    yield "best", metrics["balanced_accuracy"]
    yield "best: accuracy", metrics["accuracy"]


def methods(table: pd.DataFrame, work: Path) -> Iterator[tuple[str, float]]:
    best = evaluate(table, work)
    yield "best", best["balanced_accuracy"]
    yield "best, from", best["interval"][0]
    yield "best, to", best["interval"][1]
    yield "unfamiliar, of its own", best["unfamiliar"]
    answers = [band["answers"] for band in best["calibration"]]
    gaps = [abs(band["stated"] - band["right"]) for band in best["calibration"]]
    yield "calibration error", float(np.average(gaps, weights=answers))
    yield "best, with no details", evaluate(table, work, "--detail=0")["balanced_accuracy"]
    helped = evaluate(table, work, "--pretrained")
    yield "best, with DINOv2", helped["balanced_accuracy"]
    yield "DINOv2", helped["baselines"]["pretrained_logistic"]["balanced_accuracy"]


def strangers(name: str, tables: dict[str, pd.DataFrame]) -> Iterator[tuple[str, float]]:
    own, model = tables[name], StretchedClassifier()
    model.fit(own["path"], own["label"], groups=own.get("group"))
    others = pd.concat([table["path"][::10] for key, table in tables.items() if key != name])
    blanks = [np.full((64, 64), level, np.uint8) for level in range(0, 256, 15)]
    yield "unfamiliar, of the other sets", 100 * model.unfamiliar(others).mean()
    yield "unfamiliar, of blank frames", 100 * model.unfamiliar(blanks).mean()


def caltech(data_dir: Path, images: slice) -> pd.DataFrame:
    """`Faces_easy` is left out, since it is `Faces` cropped, and so is the background."""
    source = sources()["caltech101"]
    folders = sorted((source.folder(data_dir) / next(iter(source.files))).iterdir())
    kept = [path for path in folders if path.name not in ("BACKGROUND_Google", "Faces_easy")]
    rows = [(path, folder.name) for folder in kept for path in sorted(folder.glob("*.jpg"))[images]]
    return pd.DataFrame(rows, columns=["path", "label"])


def digits(data_dir: Path, folder: Path) -> pd.DataFrame:
    """The first 3,000 training digits, as files."""
    mnist = sources()["mnist"].folder(data_dir)
    images = read_idx(mnist / "train-images-idx3-ubyte.gz", 3)[:3000]
    folder.mkdir(parents=True, exist_ok=True)
    paths = [folder / f"{number}.png" for number in range(len(images))]
    for path, image in zip(paths, images, strict=True):
        Image.fromarray(image).save(path)
    labels = read_idx(mnist / "train-labels-idx1-ubyte.gz", 1)[: len(images)]
    return pd.DataFrame({"path": paths, "label": labels})


def model_files(train: pd.DataFrame, test: pd.DataFrame, work: Path) -> Iterator[tuple[str, float]]:
    """The default model, before and after it is packed."""
    work.mkdir(parents=True, exist_ok=True)
    plain = work / "plain"
    packed = work / "packed"
    with patch.object(training, "PACKED_ABOVE", np.inf):
        StretchedClassifier().fit(train["path"], train["label"]).save(plain)
    model = storage.load_model(plain)
    weights = model.last_layer.slope() * model.weights
    model.support = Packed.of(model.support[:], model.own_length, weights)
    storage.save_model(model, packed)
    for name, path in ("best, not packed", plain), ("best", packed):
        predicted = load_model(path).predict(test["path"])
        yield f"{name}: megabytes", path.stat().st_size / 1e6
        yield f"{name}: further images", recall(test["label"], predicted)


def scores(clones: Path, data_dir: Path, work: Path) -> Iterator[Row]:
    """Each method on the laboratory sets."""
    for name, table in lab_sets(clones).items():
        yield from ((name, *row) for row in methods(table, work / name))


def evidence(clones: Path, data_dir: Path, work: Path) -> Iterator[Row]:
    """The maps of evidence, against the masks of the sets that have them."""
    tables = lab_sets(clones)
    for name in MASKS:
        yield from ((name, *row) for row in peaks(name, tables[name], work / f"{name}-maps"))


def checks(clones: Path, data_dir: Path, work: Path) -> Iterator[Row]:
    """Learning in each split, the search for specimens, and unfamiliar images, on four sets."""
    tables = dict(list(lab_sets(clones).items())[:4])
    for name, table in tables.items():
        yield name, "best, learned once", evaluate(table, work / name)["balanced_accuracy"]
        tested = pd.read_csv(work / name / "predictions.csv", dtype=str)
        yield name, "best, learned for each split", learned_for_each_split(tested)
        yield from ((name, *row) for row in specimens(table, work / name))
        yield from ((name, *row) for row in strangers(name, tables))
    yield from (("breastmnist", *row) for row in medmnist(clones / BREAST, work / "breast"))


def other_specimens(clones: Path, data_dir: Path, work: Path) -> Iterator[Row]:
    """The search for specimens on sets that have many shots of each, and on clean sets."""
    further = caltech(data_dir, slice(30, 31))
    for name, table in {
        "faces": faces(clones),
        "crops": shots(further["path"], 4, work / "crops"),
        "frames": shots(further["path"][::8], 30, work / "frames"),
        "mnist": digits(data_dir, work / "digits"),
        "caltech101": caltech(data_dir, slice(30)),
    }.items():
        yield from ((name, *row) for row in specimens(table, work / f"{name}-report"))


def controls(clones: Path, data_dir: Path, work: Path) -> Iterator[Row]:
    """Scores and intervals on random labels."""
    tables, mnist = lab_sets(clones), digits(data_dir, work / "control-digits")
    for name, rows in {
        "60 digits": control(mnist, 60),
        "60 digits in 4 classes": control(mnist, 60, classes=4),
        "200 digits": control(mnist, 200),
        "60 cells": control(tables["cells"], 60),
        "10 tiles": control(tables["defects"], 10),
        "10 tiles with groups": control(tables["defects"], 10, grouped=True),
        "20 tiles with groups": control(tables["defects"], 20, grouped=True),
    }.items():
        yield from ((f"random labels on {name}", *row) for row in rows)


def sizes(clones: Path, data_dir: Path, work: Path) -> Iterator[Row]:
    """The sizes and scores of large models."""
    train, test = caltech(data_dir, slice(30)), caltech(data_dir, slice(30, 50))
    yield from (("caltech101", *row) for row in model_files(train, test, work / "models"))


PARTS = {
    part.__name__: part for part in (scores, evidence, checks, other_specimens, controls, sizes)
}

if __name__ == "__main__":
    folders = [Path(word).resolve() for word in sys.argv[1:4]]
    print("set,measure,value")
    for part in sys.argv[4:] or PARTS:
        for name, measure, value in PARTS[part](*folders):
            print(f'{name},"{measure}",{round(value, 2)}', flush=True)
