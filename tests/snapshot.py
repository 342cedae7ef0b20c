"""The sample preset's results, as `snapshot.json` holds them, and how far a run is from those.

    python tests/snapshot.py check results/sample
    python tests/snapshot.py renew results/sample

`check` compares whatever has run in the folder. `renew` needs a finished `./run all`.
"""

import argparse
import json
import os
import re
import sys
import zlib
from importlib.metadata import version
from pathlib import Path

import numpy as np
from llvmlite.binding import get_host_cpu_name

SNAPSHOT = Path(__file__).with_name("snapshot.json")
PROVENANCE = {"seconds", "peak_mb", "commits", "processors", "versions"}
LIBRARIES = "numpy", "scipy", "numba", "scikit-learn"
# These make a processor compute as another kind would.
DISGUISES = "OPENBLAS_CORETYPE", "NUMBA_CPU_NAME", "NPY_DISABLE_CPU_FEATURES"
# How far weights and decision values may move, as a share of their root mean square.
ROUNDING = 1e-3
# Sampling, k-means and descent amplify another processor's rounding, and may move further there.
AMPLIFYING = re.compile(r"mnist_dbn|.*(_beyond|_pmk|_refined|_finetuned)|.*R\+.*")
AMPLIFIED = 0.03
SCORE_POINTS = 1.5  # How far a score may move on another processor.


def arithmetic():
    """Return what decides this machine's rounding."""
    disguises = [os.environ[name] for name in DISGUISES if name in os.environ]
    return [get_host_cpu_name(), *map(version, LIBRARIES), *disguises]


def _rounded(values):
    return [float(f"{value:.7g}") for value in values]


def _first_draw(folder, name):
    """Return what shows a change that is too small to move a score.

    That is the norms of some columns of the fitted weights, some decision values where the run
    keeps them, and a digest of all the predictions.
    """
    (path,) = folder.glob(f"models/{name}/*[a-z]0.npz")
    with np.load(path) as model:
        weights = model["final_weights" if "final_weights" in model else "current.dense0"]
    found = {"weights": _rounded(np.linalg.norm(weights, axis=0)[:10])}
    with np.load(folder / "scores" / name / path.name) as scores:
        found["predicted"] = zlib.crc32(scores["predicted"].astype("<i8").tobytes())
        if "decisions" in scores:
            found["decisions"] = _rounded(scores["decisions"].ravel()[::401])
    return found


def results_in(folder):
    """Return the draws of each experiment, and the scores of each search, that has run there."""
    results = {}
    for path in sorted(folder.glob("records/*.json")):
        draws = json.loads(path.read_bytes())["draws"]
        timeless = [{key: draw[key] for key in sorted(draw.keys() - PROVENANCE)} for draw in draws]
        results[path.stem] = {"draws": timeless} | _first_draw(folder, path.stem)
    for path in sorted(folder.glob("studies/*.json")):
        study = json.loads(path.read_bytes())
        if study["kind"] == "search":
            results[path.stem] = {"trials": [trial["scores"] for trial in study["trials"]]}
    return results


def stored():
    """Return the snapshot: the `arithmetic` that made it, and each result by its name."""
    return json.loads(SNAPSHOT.read_bytes())


def _scores(result):
    if "trials" in result:
        return np.ravel(result["trials"])
    return np.array([draw["test"]["accuracy"] for draw in result["draws"]])


def movement(before, after):
    """Return the largest change in some values, as a share of their root mean square."""
    return np.abs(np.subtract(after, before)).max() / np.sqrt(np.mean(np.square(before)))


def _departures(name, expected, found, same_arithmetic):
    limit = AMPLIFIED if AMPLIFYING.fullmatch(name) and not same_arithmetic else ROUNDING
    for key in sorted(expected.keys() & {"weights", "decisions"}):
        moved = movement(expected[key], found[key])
        if not moved <= limit:
            yield f"its {key} moved by {moved:.2g} of their size, and may by {limit:g}"
    if same_arithmetic and expected.get("predicted") != found.get("predicted"):
        yield "it predicts other classes"
    before = _scores(expected)
    after = _scores(found)
    if not np.allclose(before, after, rtol=0, atol=0 if same_arithmetic else SCORE_POINTS):
        yield f"its scores went from {before} to {after}"
    for old, new in zip(expected.get("draws", []), found.get("draws", []), strict=True):
        exact = old.keys() | new.keys() if same_arithmetic else {"draw", "images"}
        changed = [key for key in sorted(exact) if old.get(key) != new.get(key)]
        if changed:
            yield f"draw {old['draw']} has another {', '.join(changed)}"


def departures(results, snapshot):
    """Return a line for each way in which the results are not the snapshot's."""
    same_arithmetic = snapshot["arithmetic"] == arithmetic()
    lines = []
    for name, found in results.items():
        if name in snapshot:
            faults = _departures(name, snapshot[name], found, same_arithmetic)
            lines += [f"{name}: {fault}" for fault in faults]
        else:
            lines.append(f"{name}: the snapshot does not have it")
    return lines


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("action", choices=["check", "renew"])
    parser.add_argument("folder", type=Path)
    arguments = parser.parse_args()
    results = results_in(arguments.folder)
    if not results:
        sys.exit(f"{arguments.folder} holds no record.")
    lines = departures(results, stored())
    print(*lines, f"{len(results)} results, {len(lines)} departures.", sep="\n")
    if arguments.action == "check":
        sys.exit(bool(lines))
    entries = {"arithmetic": arithmetic()} | results
    rows = [f"{json.dumps(name)}: {json.dumps(entry)}" for name, entry in entries.items()]
    SNAPSHOT.write_text("{\n" + ",\n".join(rows) + "\n}\n")


if __name__ == "__main__":
    main()
