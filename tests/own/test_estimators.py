from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from sklearn import clone, config_context
from sklearn.exceptions import NotFittedError
from sklearn.kernel_ridge import KernelRidge
from sklearn.model_selection import GridSearchCV, GroupKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC
from sklearn.utils.estimator_checks import parametrize_with_checks
from sklearn.utils.validation import check_is_fitted

from stretchnet import StretchedClassifier, StretchedFeatures, arc_cosine_kernel, load_model
from stretchnet.cli.arguments import parser
from stretchnet.cli.preparing import request_of
from stretchnet.config.loading import load_configuration
from stretchnet.estimator import base
from stretchnet.estimator import classifier as classifier_module
from stretchnet.filters import psd
from support import recipe_for, sample_digits

QUICK = {"filters": "identity", "iterations": 1}
# The checks pass rows of a few numbers, which become images one pixel high.
LINES = {**QUICK, "size": 20, "image_shape": (1, -1)}


@pytest.fixture(scope="module")
def digits():
    return sample_digits("train", 200)


@pytest.mark.long
@parametrize_with_checks([StretchedClassifier(**LINES, C=1), StretchedFeatures(**LINES)])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def test_it_works_in_cross_validation_grids_and_pipelines(digits):
    assert cross_val_score(StretchedClassifier(iterations=1), *digits, cv=2).mean() > 0.75
    grid = {"C": [10, 1e-4], "classifier": ["svm"]}
    search = GridSearchCV(StretchedClassifier(**QUICK), grid, cv=2).fit(*digits)
    assert search.best_params_["C"] == search.best_estimator_.C_ == 10
    pipeline = make_pipeline(StretchedFeatures(**QUICK), SVC(kernel=arc_cosine_kernel))
    assert pipeline.fit(*digits).score(*sample_digits("t10k", 100)) > 0.75


def test_the_classifier_is_kernel_ridge_on_the_transformers_features(digits):
    images, labels = digits[0][:60], np.arange(60) % 3
    options = {"filters": "identity", "iterations": 2}
    features = StretchedFeatures(**options).fit(images).transform(digits[0][:80])
    kernel = arc_cosine_kernel(features.astype(float), features[:60].astype(float))
    kernel /= kernel.diagonal().mean()
    targets = 2 * np.eye(3)[labels] - 1
    ridge = KernelRidge(alpha=0.2, kernel="precomputed").fit(kernel[:60], targets + 1 / 3)
    found = (
        StretchedClassifier(C=5, **options).fit(images, labels).decision_function(digits[0][:80])
    )
    assert_allclose(np.ptp(found - ridge.predict(kernel), axis=0), 0, atol=2e-3)  # But for offsets.


def test_arrays_rows_lists_and_scales_are_the_same_images(digits):
    images = digits[0][:20]
    transformer = StretchedFeatures(**QUICK).fit(images)
    expected = transformer.transform(images)
    for same in images.reshape(20, -1), images[..., None] / 1e6, list(images.astype(np.uint16)):
        assert_allclose(transformer.transform(same), expected, atol=2e-3)
    assert transformer.transform([images[0, :9], np.zeros((50, 60, 3))]).shape == (2, 2048)


@pytest.mark.parametrize(("name", "side"), [("caltech_beyond", 300), ("stl_beyond", 96)])
def test_the_commands_recipe_is_the_published_one_without_mirroring(name, side):
    published = load_configuration({"preset": "paper"}).config.experiment(f"{name}_narrow")
    steps = published.dataset.preprocess
    steps = replace(steps, resize=steps.resize or side, colour=bool(steps.colour))
    recipe = recipe_for("beyond", side, steps.colour)
    assert (recipe.steps, recipe.preset.stages) == (steps, published.network)
    assert replace(recipe.filters, standardise=True) == replace(published.filters, mirror=False)


@pytest.mark.parametrize("network", ["auto", "beyond"])
def test_colour_is_kept_unless_grey_is_asked_for(rng, network):
    labels = np.arange(40) % 2
    images = (
        rng.normal(size=(40, 16, 16, 1))
        + np.array([[0.587, -0.299, 0], [-0.587, 0.299, 0]])[labels, None, None]
    )
    colour, grey = (
        StretchedClassifier(network=network, grey=grey, **QUICK)
        .fit(images[:20], labels[:20])
        .score(images[20:], labels[20:])
        for grey in (False, True)
    )
    assert (colour, grey < 0.8) == (1, True)


def test_lone_spots_on_a_blank_field_do_not_make_the_rbm_diverge(rng):
    images, labels = np.full((20, 32, 32, 3), 10, np.uint8), np.arange(20) % 2
    images[range(20), 6 + 16 * labels, rng.integers(12, 16, 20)] = 255
    model = StretchedClassifier(network="auto", iterations=1).fit(images[:12], labels[:12])
    assert model.score(images[12:], labels[12:]) == 1


@pytest.mark.parametrize("network", ["tiny", "small", "large", "beyond"])
def test_a_score_depends_on_neither_batch_nor_order(digits, rng, network):
    model = StretchedClassifier(network=network, **QUICK).fit(digits[0][:6], [0, 1, 2] * 2)
    images, order = digits[0][100:119], rng.permutation(19)
    together = model.decision_function(images)
    assert_array_equal(model.decision_function(images[order]), together[order])
    assert_array_equal(model.decision_function(images[17:18]), together[17:18])


@pytest.mark.parametrize(
    ("options", "shape", "message"),
    [
        ({"network": "medium", "size": 40}, (4, 9, 9), "takes from 60 to 512 pixels"),
        ({"iterations": 0}, (4, 9, 9), "iterations must be 1 or more"),
        ({"network": "huge"}, (4, 9, 9), "network must be one of"),
        ({}, (4, 12), "Set image_shape"),
        ({}, (4, 3, 32, 32), r"\(height, width, channels\), not \(3, 32, 32\)"),
    ],
)
def test_bad_input_is_a_value_error(options, shape, message):
    with pytest.raises(ValueError, match=message):
        StretchedClassifier(**options).fit(np.zeros(shape), [0, 1, 0, 1])


@pytest.mark.parametrize("estimator", [StretchedClassifier, StretchedFeatures])
def test_a_million_iterations_are_refused_before_any_work(monkeypatch, estimator):
    monkeypatch.setattr(base, "image_set", lambda *_: pytest.fail("It read an image."))
    with pytest.raises(ValueError, match=r"iterations must be at most [\d,]+, not 1000000"):
        estimator(iterations=1_000_000).fit(np.zeros((4, 9, 9)), [0, 1, 0, 1])


def test_psd_filters_are_learned_and_classify_digits(digits, monkeypatch):
    calls, train = [], psd.train_psd
    monkeypatch.setattr(psd, "train_psd", lambda *given: calls.append(given) or train(*given))
    model = StretchedClassifier(filters="psd", iterations=2).fit(*digits)
    assert len(calls) == 1
    assert model.score(*sample_digits("t10k", 100)) > 0.75


def test_the_arc_cosine_kernel_is_a_wide_relu_layer(rng):
    x, y, weights = rng.normal(size=(4, 3)), rng.normal(size=(2, 3)), rng.normal(size=(3, 200_000))
    expected = np.maximum(x @ weights, 0) @ np.maximum(y @ weights, 0).T / 200_000
    assert_allclose(arc_cosine_kernel(x, y), expected, atol=0.02)
    assert_allclose(arc_cosine_kernel([[3, 4], [0, 0]]), [[12.5, 0], [0, 0]])


def test_paths_and_series_with_any_index_are_read_by_position(digits, rng):
    images, labels = digits[0][:20].reshape(20, 28, 28), digits[1][:20] % 2
    paths = [f"{i}.png" for i in range(20)]
    for path, image in zip(paths, images, strict=True):
        Image.fromarray(image).save(path)
    expected = StretchedClassifier(**QUICK).fit(images, labels).decision_function(images)
    index = 5 + rng.permutation(20)
    for same in (
        pd.Series(list(images), index),
        pd.Series(paths, index),
        pd.DataFrame({"file": list(map(Path, paths))}, index),
        np.array(paths),
    ):
        model = StretchedClassifier(**QUICK).fit(same, pd.Series(labels, index[::-1]))
        assert_array_equal(model.decision_function(same), expected)
    with pytest.raises(ValueError, match=r"gone\.png: there is no such file"):
        model.predict(["gone.png"])


def test_one_image_is_not_taken_for_many(rng):
    images = rng.integers(256, size=(4, 36, 36, 3), dtype=np.uint8)
    model = StretchedClassifier(**QUICK).fit(images, [0, 1, 0, 1])
    for one in images[0], images[0, :, :, :1], images[0, :, :, 0], "one.png":
        with pytest.raises(ValueError, match=r"one (image|path)"):
            model.predict(one)
    assert model.predict([images[0]]).tolist() == [0]


def test_a_weight_counts_as_that_many_copies(digits, rng):
    images, labels, weights = digits[0][:30], digits[1][:30] % 3, rng.integers(4, size=30)
    weighted = StretchedClassifier(**QUICK, C=1).fit(images, labels, weights)
    copied = StretchedClassifier(**QUICK, C=1).fit(
        images.repeat(weights, 0), labels.repeat(weights)
    )
    new = digits[0][30:40]
    assert_allclose(weighted.predict_proba(new), copied.predict_proba(new), atol=1e-4)


def test_a_model_of_release_0_2_0_loads_as_an_estimator_without_probabilities(rng):
    model, images = load_model(Path(__file__).parent / "formats/model2.zip"), rng.random((2, 9, 9))
    assert set(model.predict(images)) <= {"a", "b", "c"}
    with pytest.raises(ValueError, match="Fit it again"):
        model.predict_proba(images)


def dark_and_bright(rng, count):
    """Blotches from 0 to 1, whose classes differ in level alone."""
    labels = np.arange(count) % 2
    blotches = np.kron(rng.random((count, 7, 7)), np.ones((4, 4)))
    return 0.05 + 0.55 * labels[:, None, None] + 0.35 * blotches, labels


def test_the_defaults_are_the_commands_and_see_brightness(rng):
    images, labels = dark_and_bright(rng, 60)
    model = StretchedClassifier().fit(images[:30], labels[:30])
    options = parser().parse_args(["fit", "data", "--model", "m"])
    assert (model.network_, model.model_.training["iterations"]) == (request_of(options).network, 1)
    images[30:, 5, 5] = 1.01  # As resizing leaves a highlight.
    assert model.score(images[30:], labels[30:]) == 1


@pytest.mark.parametrize("labelled", [True, False])
def test_the_transformer_takes_best_with_or_without_labels(rng, labelled):
    images, labels = dark_and_bright(rng, 60)
    transformer = StretchedFeatures().fit(images[:30], labels[:30] if labelled else None)
    features = transformer.transform(images)
    assert features.shape[1] == len(transformer.get_feature_names_out())
    assert (
        SVC(kernel="linear").fit(features[:30], labels[:30]).score(features[30:], labels[30:]) == 1
    )
    if labelled:
        assert (
            transformer.features_ == StretchedClassifier().fit(images[:30], labels[:30]).features_
        )


def test_routed_groups_reach_fit(digits, monkeypatch):
    seen, check = [], classifier_module.checked_groups
    monkeypatch.setattr(
        classifier_module, "checked_groups", lambda g, n: seen.append(n) or check(g, n)
    )
    options = {"cv": GroupKFold(2), "params": {"groups": np.arange(40) // 2}}
    with config_context(enable_metadata_routing=True):
        cross_val_score(StretchedClassifier(**QUICK), digits[0][:40], digits[1][:40] % 2, **options)
    assert seen == [20, 20]


def test_a_clone_of_a_loaded_model_fits_the_same_model(digits):
    images, labels = digits[0][:30], digits[1][:30] % 3
    model = StretchedClassifier(filters="identity", iterations=2, C=3, random_state=7)
    model.fit(images, labels).save("m")
    again = clone(load_model("m")).fit(images, labels)
    assert (again.C, again.filters, again.random_state) == (3, "identity", 7)
    assert_array_equal(again.decision_function(images), model.decision_function(images))


def test_nothing_is_left_of_an_earlier_fit_or_of_one_that_failed(digits):
    images, labels = digits[0][:8], np.arange(8) % 2
    model = StretchedClassifier(**QUICK).fit(images.reshape(8, -1), labels)
    assert model.n_features_in_ == 784
    assert not hasattr(model.fit(images, labels), "n_features_in_")
    with pytest.raises(ValueError, match="1 class"):
        model.fit(images.reshape(8, -1), 0 * labels)
    with pytest.raises(NotFittedError):
        check_is_fitted(model)


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        (["a", "b", np.nan, "b"], "NaN or None, at position 2"),
        (pd.Series(["a", None, "a", "b"]), "NaN or None, at position 1"),
        (["7", "8", "7.0", "8"], "both '7' and '7.0'"),
    ],
)
def test_missing_and_ambiguous_labels_are_refused(digits, labels, message):
    with pytest.raises(ValueError, match=message):
        StretchedClassifier().fit(digits[0][:4], labels)
