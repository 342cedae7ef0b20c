"""Runs the notebook's cells in order, in an empty folder."""

import json
import os
import subprocess
import sys

import pandas as pd
import pytest

from stretchnet import load_kernel
from stretchnet.common import WORKFLOW


@pytest.mark.long
def test_the_notebook_goes_from_an_rbm_to_a_last_layer_of_ones_own(tmp_path):
    cells = json.loads((WORKFLOW.parent / "examples/own_method.ipynb").read_bytes())["cells"]
    code = "\n".join("".join(cell["source"]) for cell in cells if cell["cell_type"] == "code")
    variables = os.environ | {"PYTHONPATH": str(WORKFLOW), "MPLBACKEND": "agg"}
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, env=variables, check=True)

    folder = tmp_path / "own_method_run"
    assert load_kernel("stretched", directory=folder).test.shape == (1000, 1000)
    (row,) = pd.read_csv(folder / "results/empty/own_comparisons.csv").itertuples()
    assert (row.to, row.runs) == ("second_order", 3)
    assert min(row.before, row.after) > 80
    assert row.before != row.after
