"""Times what users wait for: each command, each estimator and each kind of experiment, whole.

    python -m benchmarks.whole DATA_DIR WORK [CASE ...] [--checkout FOLDER] [--repeats N]

Each case runs in a new process, from data on disk. A CASE may be a pattern, such as "fit *". With
--checkout, the code of that folder is timed in place of this one's, such as an earlier release's.
The rows are added to WORK/whole.csv.
"""

import argparse
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from fnmatch import fnmatch
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from PIL import Image
from threadpoolctl import threadpool_info

from stretchnet.common import Json
from stretchnet.datasets.readers import read
from stretchnet.datasets.sources import sources
from stretchnet.machine import usable_cores
from stretchnet.pipeline.provenance import processor

CHECKOUT = Path(__file__).resolve().parent.parent
# Each set of images: its source, the number of them, and the number of classes that they are from.
IMAGES = {
    "300 digits": ("mnist", 300, 10),
    "3000 digits": ("mnist", 3000, 10),
    "300 photographs": ("caltech101", 300, 10),
    "2000 photographs": ("stl10", 2000, 10),
}
# One for each way through the rules that takes under ten minutes.
EXPERIMENTS = (
    *("data_caltech101", "mnist_sdn", "mnist_sdn_ridge", "fashion_tenth", "stl_unstretched"),
    *("table1_RR_abs_n_avg", "norb_abs_n_200", "stl_beyond_narrow", "stl_hog"),
)
ESTIMATOR = """
import sys
from pathlib import Path
import stretchnet
paths = sorted(Path(sys.argv[2]).glob("*/*.png"))
estimator = getattr(stretchnet, sys.argv[1])().fit(paths, [path.parent.name for path in paths])
getattr(estimator, "predict" if hasattr(estimator, "predict") else "transform")(paths[:100])
"""
# What a user would write in our place: DINOv2-small's features, and five folds of a regression.
PEER = """
import sys
from pathlib import Path
import torch, transformers
from PIL import Image
from sklearn import linear_model, model_selection, pipeline, preprocessing
paths = sorted(Path(sys.argv[1]).glob("*/*.png"))
network = transformers.AutoModel.from_pretrained("facebook/dinov2-small")
processor = transformers.AutoImageProcessor.from_pretrained("facebook/dinov2-small")
features = []
for start in range(0, len(paths), 16):
    images = [Image.open(path).convert("RGB") for path in paths[start : start + 16]]
    with torch.inference_mode():
        features.append(network(**processor(images, return_tensors="pt")).pooler_output)
steps = preprocessing.StandardScaler(), linear_model.LogisticRegression(max_iter=1000)
labels = [path.parent.name for path in paths]
model_selection.cross_val_score(pipeline.make_pipeline(*steps), torch.cat(features).numpy(), labels)
"""
# It fits without 1 image in 100 and with 1 in 100 mislabelled, and keeps the work.
EARLIER_FIT = """
import sys
from pathlib import Path
from stretchnet.cli.main import main
paths = sorted(Path(sys.argv[1]).glob("*/*.png"))
labels = [paths[n - len(paths) // 2 * (n % 100 == 1)].parent.name for n in range(len(paths))]
rows = [f"{path},{label}" for n, (path, label) in enumerate(zip(paths, labels)) if n % 100]
Path("earlier.csv").write_text("\\n".join(["path,label", *rows]))
main(["fit", "earlier.csv", "--model", "model", "--keep-work"])
"""


class Case(NamedTuple):
    """A command's arguments for Python, and the set of `IMAGES` that it reads, if any."""

    name: str
    arguments: list[str]
    images: str | None = None
    before: list[str] | None = None  # The arguments of a run that comes first, and is not timed.


def cases(data_dir: Path, work: Path) -> Iterator[Case]:
    """Yield every case. A `predict` reads the model of the `fit` before it."""
    command = ["-m", "stretchnet"]
    for images in IMAGES:
        folder = str(work / images)
        model = str(work / f"{images}.model")
        for name, arguments in {
            "evaluate": [*command, "evaluate", folder, "--out", "report"],
            "fit": [*command, "fit", folder, "--model", model],
            "predict": [*command, "predict", model, folder, "--output", "labels.csv"],
            "StretchedClassifier": ["-c", ESTIMATOR, "StretchedClassifier", folder],
            "StretchedFeatures": ["-c", ESTIMATOR, "StretchedFeatures", folder],
        }.items():
            yield Case(f"{name} {images}", arguments, images)
        refit = [*command, "fit", folder, "--model", "model", "--keep-work"]
        yield Case(f"refit {images}", refit, images, before=["-c", EARLIER_FIT, folder])
    yield Case(
        "DINOv2 300 photographs", ["-c", PEER, str(work / "300 photographs")], "300 photographs"
    )
    workflow = [*command, "reproduce"]
    paper = ["--config", "preset=paper", f"data_dir={data_dir}", "accept_unverified=[norb]"]
    yield Case("first run", workflow)
    yield Case("dry run", [*workflow, "-n", *paper])
    for target in EXPERIMENTS:
        yield Case(target, [*workflow, target, *paper])


def write_images(name: str, data_dir: Path, folder: Path) -> None:
    """Save one set of `IMAGES` as a user has theirs: PNG files, in a folder for each class."""
    source_name, count, classes = IMAGES[name]
    source = sources()[source_name]
    raw = read(source, source.folder(data_dir), colour=True)
    labels = np.unique(raw.labels)[-classes:]
    rows = np.concatenate(
        [np.flatnonzero(raw.labels == each)[: count // classes] for each in labels]
    )
    for row in rows:
        path = folder / raw.classes[raw.labels[row]] / f"{row}.png"
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(raw.image(row).squeeze()).save(path, compress_level=1)


def measure(case: Case, checkout: Path, work: Path) -> Json:
    """Run a case in an empty folder. The first run also has no compiled loops and no caches."""
    place = work / "running"
    shutil.rmtree(place, ignore_errors=True)
    place.mkdir()
    environment = os.environ | {"PYTHONPATH": str(checkout / "workflow")}
    if case.name == "first run":
        environment |= dict.fromkeys(["NUMBA_CACHE_DIR", "XDG_CACHE_HOME"], str(place / "caches"))
    with (work / "last.log").open("w") as log:
        if case.before:
            earlier = [sys.executable, *case.before]
            subprocess.run(earlier, cwd=place, env=environment, stdout=log, stderr=log, check=True)
        start = time.perf_counter()
        command = [sys.executable, *case.arguments]
        process = subprocess.Popen(command, cwd=place, env=environment, stdout=log, stderr=log)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
    process.returncode = status
    if status:
        sys.exit(f"{case.name} failed. See {log.name}.")
    return {
        "seconds": seconds,
        "core_seconds": usage.ru_utime + usage.ru_stime,
        "peak_mb": usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3),
    }


def main() -> None:
    """Time the cases that the arguments name."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data_dir", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("cases", nargs="*", default=["*"])
    parser.add_argument("--checkout", type=Path, default=CHECKOUT)
    parser.add_argument("--repeats", type=int, default=1)
    options = parser.parse_args()
    data_dir = options.data_dir.resolve()
    work = options.work.resolve()
    work.mkdir(parents=True, exist_ok=True)
    checkout = options.checkout.resolve()
    describing = ["git", "-C", checkout, "describe", "--always", "--dirty", "--abbrev=10"]
    shared = {
        "runs": options.repeats,
        "cores": usable_cores(),
        "processor": processor(),
        "blas": threadpool_info()[0].get("architecture"),
        "commit": subprocess.check_output(describing, text=True).strip(),
    }
    table = work / "whole.csv"
    for case in cases(data_dir, work):
        if any(fnmatch(case.name, pattern) for pattern in options.cases):
            if case.images and not (work / case.images).exists():
                write_images(case.images, data_dir, work / case.images)
            runs = pd.DataFrame(measure(case, checkout, work) for _ in range(options.repeats))
            row = pd.DataFrame([{"case": case.name, **runs.median().round(1), **shared}])
            row.to_csv(table, mode="a", header=not table.exists(), index=False)
            print(row.to_csv(header=False, index=False), end="", flush=True)


if __name__ == "__main__":
    main()
