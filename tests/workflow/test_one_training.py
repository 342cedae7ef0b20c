"""A rule and an estimator that are asked for the same method give the same classifier."""

from pathlib import Path

import numpy as np
import pytest
import yaml
from numpy.testing import assert_allclose

from stretchnet import StretchedClassifier
from stretchnet.datasets.splits import load_split
from stretchnet.estimator.presets import PRESETS
from stretchnet.files import load_bundle
from stretchnet.images.survey import Collection, survey
from stretchnet.settings import plain
from support import sample_digits

CLASSIFIERS = {
    "svm": {"method": "svm", "last_layer": {"method": "repeated", "depth": 3}},
    "ridge": {"method": "ridge", "last_layer": "ntk", "c_grid": [5]},
}


@pytest.mark.long
def test_a_rule_and_an_estimator_give_the_same_classifier(unrun, monkeypatch):
    monkeypatch.chdir(unrun.root)
    arrays = {}
    for part, name, count in ("train", "train", 90), ("t10k", "test", 30):
        images, digits = sample_digits(part, count)
        arrays |= {f"{name}_images": images, f"{name}_labels": digits.clip(5, 7)}
    np.savez("digits.npz", **arrays)
    row = {"dataset": "digits", "network": "tiny", "filters": "none", "iterations": 2}
    dataset = {"path": "digits.npz", "metric": "recall"}
    config = {
        "preset": "empty",
        "seed": 3,
        "datasets": {"digits": dataset | {"preprocess": {"resize": 32, "standardise": True}}},
        "networks": {"tiny": plain(PRESETS["tiny"].stages)},
        "filters": {"none": "identity"},
        "classifiers": {name: entry | {"balanced": True} for name, entry in CLASSIFIERS.items()},
        "experiments": {name: row | {"classifier": name} for name in CLASSIFIERS},
    }
    Path("config.yaml").write_text(yaml.safe_dump(config))
    unrun.run(*CLASSIFIERS)

    surveyed = survey(Collection(str(Path("digits.npz").absolute())))
    images = np.array([entry.path.values() for entry in surveyed.entries])
    _, split = load_split(Path("results/empty/work/digits/split0.npz"))
    for name, entry in CLASSIFIERS.items():
        model = StretchedClassifier(
            filters="identity", classifier=entry, iterations=2, random_state=3
        )
        model.fit(images[split.train], split.train_labels, groups=split.train_groups)
        _, scores = load_bundle(Path(f"results/empty/scores/{name}/draw0.npz"))
        assert_allclose(model.decision_function(images[split.test]), scores["decisions"], atol=2e-3)
        assert np.ptp(scores["decisions"]) > 1
