"""A microscope's channels, from a table of files to the predictions."""

import csv
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import tifffile

from stretchnet.common import WORKFLOW

NAMES = ["вдоль", "поперёк"]


def run(*arguments):
    command = [sys.executable, "-m", "stretchnet", *arguments, "--quiet"]
    environment = os.environ | {"PYTHONPATH": str(WORKFLOW), "PYTHONUTF8": "1"}
    done = subprocess.run(command, env=environment, capture_output=True, encoding="utf-8")
    assert not done.returncode, done.stderr
    return done.stderr


@pytest.mark.long
def test_a_faint_last_channel_of_the_last_plane_decides_the_label(rng):
    rows = ["path,label"]
    for number in range(28):
        stack = np.kron(rng.integers(40_000, size=(2, 4, 8, 8)), np.ones((4, 4), int))
        stack[:, -1] = 0
        stripes = (np.indices((32, 32))[number % 2] + rng.integers(6)) % 6 < 2
        stack[1, -1] = 100 + 60 * stripes + rng.integers(20, size=(32, 32))
        tifffile.imwrite(f"{number}.tif", np.uint16(stack), imagej=True, metadata={"axes": "ZCYX"})
        rows.append(f"{number}.tif,{NAMES[number % 2]}")
    with Path("labels.csv").open("w", encoding="cp1251") as table:
        table.write("\n".join(rows[:17]))
    assert "in 4 channels" in run(
        "fit", "labels.csv", "--model=m", "--encoding=cp1251", "--planes=max", "--cores=1"
    )
    new = [f"{number}.tif" for number in range(16, 28)]
    run("predict", "m", *new, "--output=out.csv")
    with Path("out.csv").open(encoding="utf-8-sig") as table:
        assert [row["label"] for row in csv.DictReader(table)] == NAMES * 6
