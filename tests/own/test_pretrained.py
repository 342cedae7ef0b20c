"""With tiny networks of random weights, which are saved in a folder."""

import json
import zipfile
from contextvars import copy_context
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from stretchnet import StretchedClassifier, load_model
from stretchnet.cli import evaluate
from stretchnet.cli.arguments import parser
from stretchnet.common import StretchnetError
from stretchnet.estimator import choosing
from stretchnet.estimator.model import one_thread
from stretchnet.extractors import pretrained
from stretchnet.extractors.pretrained import Pretrained
from support import write_class_folders
from tiny_networks import edit_json, saved


@pytest.mark.long
def test_a_model_pins_its_network_and_finds_it_where_it_has_moved(tmp_path, rng, monkeypatch):
    saved(tmp_path / "net")
    saved(tmp_path / "other", seed=1)
    candidates = choosing._candidates
    monkeypatch.setattr(choosing, "_candidates", lambda *kind: candidates(*kind)[-1:])
    images, labels = rng.integers(256, size=(12, 20, 30, 3), dtype=np.uint8), np.arange(12) % 3
    model = StretchedClassifier(network="best", iterations=1, pretrained=tmp_path / "net", C=1e4)
    expected = model.fit(images, labels).decision_function(images)
    misfit = expected - (2 * np.eye(3)[labels] - 1)
    assert_allclose(misfit - misfit.mean(axis=0), 0, atol=0.02)  # Levelling adds an offset a class.
    model.save(tmp_path / "m")
    with zipfile.ZipFile(tmp_path / "m") as archive:
        assert (
            len(json.loads(archive.read("model.json"))["descriptors"]["pretrained"]["checksum"])
            == 64
        )

    (tmp_path / "net").rename(tmp_path / "moved")
    edit_json(tmp_path / "moved/preprocessor_config.json", size=28, image_mean=[0, 0, 0])
    pretrained._backbone_on.cache_clear()
    moved = load_model(tmp_path / "m", pretrained=tmp_path / "moved")
    assert_array_equal(moved.decision_function(images), expected)
    for folder, message in (None, "There is no folder"), (tmp_path / "other", "other weights"):
        with pytest.raises(ValueError, match=message):
            load_model(tmp_path / "m", folder).predict(images)
    with pytest.raises(ValueError, match="is not an image model"):
        model.set_params(pretrained=tmp_path / "current").fit(images, labels)


def test_a_name_is_pinned_to_the_commit_that_was_fetched(tmp_path, monkeypatch):
    saved(tmp_path / "0a1b2c")
    asked = []

    def download(name, revision, **_):
        asked.append((name, revision))
        return tmp_path / "0a1b2c"

    monkeypatch.setattr("huggingface_hub.snapshot_download", download)
    pretrained.backbone(Pretrained(name="someone/tiny").pinned())
    assert asked == [("someone/tiny", None), ("someone/tiny", "0a1b2c")]


@pytest.mark.long
def test_the_commands_take_a_folder_and_add_its_baseline():
    saved(Path("net"))
    write_class_folders(Path("images"), ["a", "b"], 5)
    options = parser().parse_args(["evaluate", "images", "--out=out", "--pretrained", "net"])
    with one_thread():
        copy_context().run(evaluate.run, options)
    metrics = json.loads(Path("out/metrics.json").read_bytes())
    assert Path(metrics["settings"]["pretrained"]).samefile("net")
    assert len(metrics["baselines"]["pretrained_logistic"]["splits"]) == 5


def test_without_the_extra_it_says_how_to_install_it(monkeypatch):
    monkeypatch.setattr(pretrained, "find_spec", lambda _: None)
    with pytest.raises(StretchnetError, match=r"extra `pretrained`. Run: .*pip install"):
        Pretrained().pinned()
