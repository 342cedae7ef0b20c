"""A classifier whose class lies outside our package reaches the jobs, and counts in them."""

import pytest
import yaml

METHOD = """
from lab_scale import SCALE
from stretchnet.classifiers.svm import Svm

class Scaled(Svm):
    def fit(self, kernel, labels, rows, grid, weights=None):
        print("Scaled by", SCALE)
        return super().fit(kernel, labels, rows, [SCALE * c for c in grid], weights)
"""
MODEL = "results/sample/models/tiny/draw0.npz"


@pytest.mark.parametrize("place", [".", "elsewhere"], ids=["working folder", "PYTHONPATH"])
def test_a_job_imports_it_and_an_edit_to_its_helper_reruns_the_job(finished, place):
    folder = finished.root / place
    folder.mkdir(exist_ok=True)
    (folder / "lab_method.py").write_text(METHOD)
    (folder / "lab_scale.py").write_text("SCALE = 2")
    config = yaml.safe_load((finished.root / "config.yaml").read_text())
    config["classifiers"] = {"scaled": {"method": "lab_method:Scaled"}}
    config["experiments"]["tiny"]["classifier"] = "scaled"
    (finished.root / "config.yaml").write_text(yaml.safe_dump(config))
    variables = {"PYTHONPATH": "" if place == "." else str(folder)}

    assert "Scaled by 2" in finished.run(MODEL, env=variables)
    assert "Nothing to be done" in finished.run("-n", MODEL, env=variables)
    (folder / "lab_scale.py").write_text("SCALE = 30")
    rerun = finished.run("-n", MODEL, env=variables)
    assert "rule train_classifier" in rerun
    assert "Estimate for 1 job " in rerun
