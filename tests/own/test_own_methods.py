"""Our further methods and a user's own, in the estimators, the commands and a saved model."""

import json
import sys
from contextvars import copy_context
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import clone
from sklearn.kernel_ridge import KernelRidge

from stretchnet import StretchedClassifier, StretchedFeatures, load_model
from stretchnet.cli import evaluate, fit, predict
from stretchnet.cli.arguments import parser
from stretchnet.common import StretchnetError
from stretchnet.config.loading import load_configuration
from stretchnet.estimator.model import one_thread
from stretchnet.kernels.last_layers.repeated import Repeated
from stretchnet.kernels.last_layers.tangent import Tangent
from support import sample_digits, write_class_folders

QUICK = {"filters": "identity", "iterations": 1}
MINE = """
import numpy as np
from stretchnet.classifiers.ridge import Ridge
from stretchnet.extractors.descriptor import Descriptor
from stretchnet.kernels.last_layers.base import LastLayer

class Power(LastLayer):
    degree: int = 2
    inner: LastLayer | None = None

    def __call__(self, products, row_squares, column_squares):
        return products**self.degree

class Other(Power):
    pass

class PowerRidge(Ridge):
    last_layer: LastLayer = Power()

class Corner(Descriptor):
    def describe(self, images):
        return images[:, 0, 0] - images[:, 1, 1]
"""


@pytest.fixture
def mine(monkeypatch):
    """A module in the current folder. It tells whether that has been imported."""
    Path("mine.py").write_text(MINE)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    yield lambda: sys.modules.pop("mine", None) is not None
    sys.modules.pop("mine", None)


def run(command, *arguments):
    name = command.__name__.rpartition(".")[2]
    with one_thread():
        copy_context().run(command.run, parser().parse_args([name, *arguments]))


@pytest.mark.parametrize(
    ("options", "layer"),
    [
        ({"last_layer": "ntk"}, Tangent()),
        ({"last_layer": {"method": "repeated", "depth": 3}}, Repeated(depth=3)),
        ({"last_layer": Tangent(depth=2)}, Tangent(depth=2)),
        ({"classifier": "mine:PowerRidge"}, lambda products, *_: products**2),
    ],
)
def test_a_last_layer_is_used_and_is_kept_in_the_file(mine, options, layer):
    images, labels = sample_digits("train", 40)[0], np.arange(30) % 3
    features = StretchedFeatures(**QUICK).fit(images[:30]).transform(images).astype(float)
    squares = np.sum(features**2, axis=1)
    kernel = layer(features @ features[:30].T, squares, squares[:30])
    kernel /= kernel.diagonal().mean()
    ridge = KernelRidge(alpha=0.2, kernel="precomputed")
    expected = ridge.fit(kernel[:30], 2 * np.eye(3)[labels] - 2 / 3).predict(kernel[30:])
    model = StretchedClassifier(**QUICK, **options, C=5).fit(images[:30], labels)
    found = model.decision_function(images[30:])
    assert_allclose(np.ptp(found - expected, axis=0), 0, atol=3e-3)  # But for each class's offset.
    model.save("m")
    loaded = load_model("m", allow=["mine:Power", "mine:PowerRidge"])
    assert_array_equal(loaded.decision_function(images[30:]), found)
    assert_array_equal(clone(loaded).fit(images[:30], labels).decision_function(images[30:]), found)


def test_a_users_features_are_chosen_where_only_they_tell_the_class(mine, rng):
    images, labels = rng.integers(256, size=(60, 28, 28), dtype=np.uint8), np.arange(60) % 2
    images[:, 0, 0], images[:, 1, 1] = 100 + 9 * labels, 109 - 9 * labels
    StretchedClassifier(features="mine:Corner").fit(images[:30], labels[:30]).save("m")
    model = load_model("m", allow=[sys.modules["mine"].Corner])
    assert "further features" in model.features_
    assert model.score(images[30:], labels[30:]) == 1


def test_a_model_file_imports_nothing_that_the_user_did_not_name(mine):
    images, labels = sample_digits("train", 12)[0], np.arange(12) % 2
    nested = {"method": "mine:Power", "inner": "mine:Other"}
    StretchedClassifier(**QUICK, last_layer=nested).fit(images, labels).save("layer")
    options = {"classifier": "mine:PowerRidge", "last_layer": "linear"}
    StretchedClassifier(**QUICK, **options).fit(images, labels).save("classifier")
    assert mine()
    with pytest.raises(StretchnetError, match=r"needs the class 'mine:Power'.*--allow"):
        load_model("layer")
    model = load_model("classifier")
    assert model.score(images, labels) == 1
    with pytest.raises(ValueError, match="needs the class 'mine:PowerRidge'"):
        clone(model).fit(images, labels)
    assert not mine()
    with pytest.raises(StretchnetError, match="needs the class 'mine:Other'"):
        load_model("layer", allow=["mine:Power"])


@pytest.mark.long
def test_the_commands_take_methods_with_their_settings(mine):
    write_class_folders(Path("images"), ["a", "b"], 5)
    layer = "{method: 'mine:Power', degree: 3}"
    run(fit, "images", "--model=m", "--last-layer", layer, "--features=hog")
    with pytest.raises(StretchnetError, match="needs the class"):
        run(predict, "m", "images", "--output=out.csv")
    run(predict, "m", "images", "--output=out.csv", "--allow=mine:Power")
    assert Path("out.csv").read_text().count("a/image_0000.jpg,a,b") == 1
    run(evaluate, "images", "--out=out", "--splits=1", "--last-layer=ntk", "--features=mine:Corner")
    metrics = json.loads(Path("out/metrics.json").read_bytes())
    assert "features_logistic" in metrics["baselines"]
    assert "--last-layer ntk" in Path("out/report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ("gone:Ridge", "classifiers.x.method: gone:Ridge cannot be imported: No module named"),
        ("mine:Power", "mine:Power is not a subclass of .*Classifier"),
        (
            {"method": "mine:PowerRidge", "c_gird": 1},
            "x.c_gird: unknown key. Did you mean 'c_grid'",
        ),
        ({"method": "svm", "last_layer": "nkt"}, "x.last_layer: the method 'nkt' is not allowed"),
        (
            {"method": "svm", "last_layer": {"method": "mine:Power", "degree": "high"}},
            "x.last_layer.degree: 'high' is not of type 'integer'",
        ),
    ],
)
def test_a_faulty_method_in_a_row_is_refused_by_its_key(mine, entry, message):
    with pytest.raises(StretchnetError, match=message):
        load_configuration({"classifiers": {"x": entry}})


def test_kept_work_is_not_reused_after_an_edit_to_a_module_that_a_method_imports(mine):
    Path("mine.py").write_text(MINE + "import mine_helper\n")
    Path("mine_helper.py").write_text("SCALE = 1")
    write_class_folders(Path("images"), ["a", "b"], 4)

    def caches():
        run(fit, "images", "--model=m", "--features=mine:Corner", "--keep-work")
        return len(list(Path().glob("*/features/*")))

    assert [caches(), caches()] == [1, 1]
    Path("mine_helper.py").write_text("SCALE = 2")
    assert caches() == 2
    assert not Path(".snakemake").exists()
