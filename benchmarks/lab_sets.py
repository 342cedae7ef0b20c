"""Small sets of images as laboratories have them, each drawn from a public repository."""

from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image

SHOTS = 6  # Of each magnetic tile.
BREAST = "TFM_Laura_Monne/data/breastmnist.npz"


def _sample(table: pd.DataFrame, each: int) -> pd.DataFrame:
    return table.sort_values("path").groupby("label").sample(each, random_state=0).sort_index()


def _cells(clone: Path) -> pd.DataFrame:
    """Without the fifth class, which has one image."""
    labels = pd.read_csv(clone / "Class Labels of Dataset 1.csv", header=0, names=["id", "label"])
    labels["path"] = [clone / f"Dataset 1/{number:03}.bmp" for number in labels.pop("id")]
    return labels[labels["label"] != 5]


def _solar(clone: Path) -> pd.DataFrame:
    folder = clone / "src/elpv_dataset/data"
    rows = [line.split() for line in (folder / "labels.csv").read_text().splitlines()]
    table = [(folder / path, f"{float(defect):.0%}") for path, defect, _ in rows]
    return _sample(pd.DataFrame(table, columns=["path", "label"]), 80)


def _aerial(clone: Path) -> pd.DataFrame:
    table = [(path, path.parent.name) for path in sorted(clone.glob("*/*.jpg"))]
    return _sample(pd.DataFrame(table, columns=["path", "label"]), 46)


def _defects(clone: Path) -> pd.DataFrame:
    """Up to 10 specimens of each class. One is a run of files with the exposures 1 to 6."""
    rows = []
    for folder in sorted(clone.glob("MT_*")):
        paths = sorted(folder.glob("Imgs/*.jpg"), key=lambda path: int(path.stem.split("_")[2]))
        runs = [paths[start : start + SHOTS] for start in range(len(paths))]
        whole = [run for run in runs if "".join(path.name[3] for path in run) == "123456"]
        for run in whole[:: max(1, len(whole) // 10)][:10]:
            rows += [(path, folder.name, f"{folder.name} {run[0].stem}") for path in run]
    return pd.DataFrame(rows, columns=["path", "label", "group"])


def _steel(clone: Path) -> pd.DataFrame:
    table = [(path, path.stem.rpartition("_")[0]) for path in clone.glob("IMAGES/*.jpg")]
    return _sample(pd.DataFrame(table, columns=["path", "label"]), 50)


def _commutators(clone: Path) -> pd.DataFrame:
    """All 52 surfaces with a crack, and 248 of the others. An outline's file is empty for those."""
    rows = []
    for path in sorted(clone.glob("Datasets/images/*/*.jpg")):
        outline = clone / "Datasets/labels" / path.parent.name / f"{path.stem}.txt"
        rows.append((path, "cracked" if outline.stat().st_size else "sound"))
    table = pd.DataFrame(rows, columns=["path", "label"])
    cracked = table["label"] == "cracked"
    return pd.concat([table[cracked], _sample(table[~cracked], 248)])


def _coffee(clone: Path) -> pd.DataFrame:
    """Whole leaves, by their main stress. The sixth class, of leaves with no main one, is out."""
    folder = clone / "classification/dataset"
    listed = pd.read_csv(folder / "dataset.csv").query("predominant_stress < 5")
    paths = [folder / f"leaf/{number}.jpg" for number in listed["id"]]
    return _sample(pd.DataFrame({"path": paths, "label": listed["predominant_stress"]}), 60)


def _brains(clone: Path) -> pd.DataFrame:
    table = [(path, path.parent.name) for path in clone.glob("Training/*/*.jpg")]
    return _sample(pd.DataFrame(table, columns=["path", "label"]), 75)


# Each with the name of its repository's clone.
SETS: dict[str, tuple[str, Callable[[Path], pd.DataFrame]]] = {
    "cells": ("segmentation_WBC", _cells),
    "solar": ("elpv-dataset", _solar),
    "aerial": ("RSSCN7", _aerial),
    "defects": ("Magnetic-tile-defect-datasets.", _defects),
    "steel": ("NEU-DET-Steel-Surface-Defect-Detection", _steel),
    "commutators": ("KolektorSDD_Yolov8_Datasets", _commutators),
    # These two were not run until the design was fixed.
    "coffee": ("lara2018", _coffee),
    "brains": ("Brain-Tumor-Classification-DataSet", _brains),
}


def lab_sets(clones: Path) -> dict[str, pd.DataFrame]:
    """Tables that `stretchnet evaluate` reads."""
    tables = {name: read(clones.resolve() / clone) for name, (clone, read) in SETS.items()}
    return {name: table.astype(str).reset_index(drop=True) for name, table in tables.items()}


def _meaningless(rows: list[tuple[Path, int]]) -> pd.DataFrame:
    """From each image and its specimen, with the specimens dealt at random into two classes."""
    table = pd.DataFrame(rows, columns=["path", "group"])
    labels = np.random.default_rng(0).permutation(table["group"].max() + 1) % 2
    return table.assign(label=labels[table["group"]]).astype(str)


def faces(clones: Path) -> pd.DataFrame:
    """The ORL database: 10 photographs of each of 40 people, in several poses."""
    paths = sorted(clones.resolve().glob("eigenfaces/resources/att_faces/s*/*.pgm"))
    return _meaningless([(path, int(path.parent.name[1:]) - 1) for path in paths])


def shots(originals: Iterable[Path], count: int, folder: Path) -> pd.DataFrame:
    """Of each picture, crops of 60% or more that are tilted, turned and mirrored at random."""
    folder.mkdir(parents=True, exist_ok=True)
    rng, rows = np.random.default_rng(0), []
    for specimen, original in enumerate(originals):
        for shot in range(count):
            image = Image.open(original).rotate(rng.uniform(-10, 10), Image.Resampling.BILINEAR)
            sides = np.array(image.size) * rng.uniform(0.6, 1) ** 0.5
            corner = rng.uniform(0, image.size - sides)
            pixels = np.asarray(image.crop((*corner, *(corner + sides))))
            path = folder / f"{specimen}_{shot}.jpg"
            mirrored = pixels[:: rng.choice([1, -1])]
            Image.fromarray(np.rot90(mirrored, int(rng.integers(4)))).save(path)
            rows.append((path, specimen))
    return _meaningless(rows)
