"""Small things anywhere in an image, and the maps that show where they are."""

import json
from zipfile import ZipFile

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.ndimage import gaussian_filter

from stretchnet import StretchedClassifier, load_model
from stretchnet.common import StretchnetError
from stretchnet.datasets.preprocess import Preprocessing
from stretchnet.estimator import describing, training
from stretchnet.estimator.evidence import Scorer
from stretchnet.estimator.packing import Packed
from stretchnet.extractors import detail
from stretchnet.extractors.colours import Histogram, sample_colours
from stretchnet.extractors.pooling import MAP_SIDE, as_map, pooled, pooled_evidence
from stretchnet.kernels.last_layers.arc_cosine import ArcCosine
from stretchnet.seeds import Position
from support import recipe_for, sample_digits

STRIP = 48, 528


def strips(rng, count):
    """Long strips of smooth noise. Every other one has a tiny chequer, whose centre is given."""
    images = gaussian_filter(rng.normal(size=(count, *STRIP)), (0, 2, 2))
    images = 128 + 25 * images / images.std()
    corners = rng.integers(4, np.subtract(STRIP, 10), (count, 2))
    for image, (y, x) in zip(images[1::2], corners[1::2], strict=True):
        image[y : y + 6, x : x + 6] += 80 * (np.indices((6, 6)).sum(axis=0) % 2 - 0.5)
    return np.uint8(images.clip(0, 255)), np.arange(count) % 2, corners + 3


@pytest.fixture(scope="module")
def fitted():
    images, labels, _ = strips(np.random.default_rng(0), 24)
    return StretchedClassifier().fit(images, labels)


def test_a_tiny_mark_on_a_long_strip_is_seen_only_through_its_details(fitted):
    images, labels, _ = strips(np.random.default_rng(1), 40)
    assert "small details" in fitted.features_
    assert fitted.score(images, labels) >= 0.95
    blind = StretchedClassifier(detail=0).fit(*strips(np.random.default_rng(0), 24)[:2])
    assert blind.score(images, labels) < 0.75


def test_the_evidence_peaks_on_the_mark(fitted):
    images, _, centres = (part[1::2] for part in strips(np.random.default_rng(2), 16))
    maps = fitted.evidence(images, [1] * 8)
    assert maps.shape == (8, MAP_SIDE, MAP_SIDE)
    peaks = np.array([np.unravel_index(own.argmax(), own.shape) for own in maps]) + 0.5
    assert np.abs(peaks * STRIP / MAP_SIDE - centres).max() <= detail.CELL
    assert_allclose(fitted.evidence(images[:2]), maps[:2], atol=1e-5)
    with pytest.raises(ValueError, match="one of classes_, not 2"):
        fitted.evidence(images[:1], [2])


def test_a_model_file_keeps_the_details_and_refuses_others(fitted, tmp_path):
    images, _, _ = strips(np.random.default_rng(3), 3)
    fitted.save(tmp_path / "m")
    loaded = load_model(tmp_path / "m")
    assert_array_equal(loaded.decision_function(images), fitted.decision_function(images))
    assert_array_equal(loaded.evidence(images), fitted.evidence(images))
    pooling = {"peaks": "mix", "mix": "peaks"}[fitted.model_.fitted["detail"].pooling]
    for changes in {"side": 10**6}, {"pooling": pooling}:
        with ZipFile(tmp_path / "m") as old, ZipFile(tmp_path / "bad", "w") as new:
            description = json.loads(old.read("model.json"))
            description["detail"] |= changes
            new.writestr("model.json", json.dumps(description))
            for name in old.namelist()[1:]:
                new.writestr(name, old.read(name))
        with pytest.raises(StretchnetError, match="damaged"):
            load_model(tmp_path / "bad")


def test_of_many_images_a_sample_settles_the_details_and_the_model_is_packed(monkeypatch):
    monkeypatch.setattr(describing, "SAMPLED_FROM", 20)
    monkeypatch.setattr(describing, "SAMPLE", 18)
    monkeypatch.setattr(training, "PACKED_ABOVE", 0)
    model = StretchedClassifier(size=32).fit(*strips(np.random.default_rng(0), 24)[:2])
    assert isinstance(model.model_.support, Packed)
    assert model.score(*strips(np.random.default_rng(1), 20)[:2]) >= 0.9


def test_tiles_give_the_cells_of_the_whole_image(rng, monkeypatch):
    pixels = gaussian_filter(rng.uniform(0, 255, (80, 180, 1)), (1, 1, 0))
    (scale,) = detail.scales_of([120], Preprocessing(standardise=True), 1)
    learned = detail.learn_dictionaries(scale.crops(pixels, rng), 1, Position(0, 0))
    detector = detail.Detector.of(scale, learned)
    whole = detector.cells(pixels)
    monkeypatch.setattr(detail, "TILE_CELLS", 3)
    assert whole.shape == (5, 11, detail.MAPS)
    gaps = np.abs(detector.cells(pixels) - whole).mean(axis=2) / whole.mean()
    assert gaps[1::3, 1::3].max() < 1e-3
    assert gaps.max() < 0.1  # The window of a cell at a seam reaches past the margin.


@pytest.mark.parametrize("shape", [(1, 1), (1, 5000), (3000, 7), (64, 64)])
def test_an_image_of_any_shape_is_scaled_to_whole_cells(shape):
    (scale,) = detail.scales_of([80], Preprocessing(standardise=True), 1)
    image = scale(np.ones((*shape, 1)))
    assert not np.mod(image.shape[:2], detail.CELL).any()
    assert min(image.shape[:2]) >= detail.CROP


@pytest.mark.parametrize(
    ("side", "tried"), [(63, ()), (64, (160,)), (300, (320,)), (4000, (320, 640, 1280))]
)
def test_the_scales_that_are_tried_follow_the_images_size(side, tried):
    assert recipe_for("best", side).detail_sides == tried
    assert recipe_for("beyond", side).detail_sides == ()


def test_contributions_are_the_scores_slopes_by_finite_differences(rng):
    support, weights = rng.normal(size=(300, 5)).astype(np.float32), rng.normal(size=(300, 3))
    point = rng.normal(size=(1, 5)).astype(np.float32)

    def score(x):  # With the image's norm held, as it is for standardised features.
        squares = (point**2).sum(axis=1), (support**2).sum(axis=1)
        return ArcCosine()(x @ support.T.astype(float), *squares) @ weights[:, 2]

    slopes = [(score(point + step) - score(point - step))[0] / 2e-4 for step in 1e-4 * np.eye(5)]
    found = Scorer(ArcCosine(), support, weights).contributions(point, np.array([2]))
    assert_allclose(found, slopes * (point - support.mean(axis=0)), rtol=1e-3, atol=1e-3)


def test_only_what_is_present_gets_a_place_and_keeps_its_whole_contribution():
    cells = np.zeros((3, 4, 2))
    cells[1, 2, 0] = cells[0, 0, 1] = 6
    statistics = "maximum", "mean"
    assert pooled(cells, statistics).tolist() == [6, 6, 0.5, 0.5]
    evidence = pooled_evidence(
        cells, statistics, np.array([1, 9, 0.1, 0.9]), np.array([1, 2, 4, 8])
    )
    assert_allclose(evidence, 5 * (cells[..., 0] > 0))
    assert as_map(evidence).sum() == pytest.approx(5, rel=0.02)


def test_a_colour_is_credited_to_the_pixels_that_have_it(rng):
    images = rng.normal(100, 5, (9, 48, 48, 3))
    images[0, :12, 36:, 0] += 80
    samples = np.stack([sample_colours(image, 3) for image in images])
    histogram = Histogram.unscaled(samples)
    histogram = histogram.scaled_to(histogram(samples))
    evidence = histogram.evidence(images[0], histogram(samples)[0] ** 2)
    assert evidence[:14, 50:].min() > 2 * np.median(evidence)


def test_under_a_symmetry_the_evidence_turns_with_the_image(rng):
    images, digits = sample_digits("train", 600)
    kept = np.flatnonzero(np.isin(digits, [3, 4, 7]))[:60]
    turned = np.stack([np.rot90(image, rng.integers(4)) for image in images[kept]])
    model = StretchedClassifier().fit(turned, digits[kept])
    assert "quarter turns" in model.features_
    plain, quarter = model.evidence([turned[0], np.rot90(turned[0])])
    assert np.corrcoef(np.rot90(plain).ravel(), quarter.ravel())[0, 1] > 0.98
    assert np.corrcoef(plain.ravel(), quarter.ravel())[0, 1] < 0.9
