"""A large model keeps its training images' features in 4 bits."""

import zipfile

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from stretchnet import StretchedClassifier, load_model
from stretchnet.estimator import training
from stretchnet.estimator.packing import Packed
from support import sample_digits


@pytest.mark.parametrize("shape", [(1, 1), (40, 7), (1100, 6)])
@pytest.mark.parametrize("precision", [np.float16, np.float32])
def test_each_value_becomes_the_nearest_of_its_columns_16_levels(rng, shape, precision):
    matrix = (rng.normal(size=shape) * np.arange(shape[1]) + 3).astype(precision)
    rest = rng.normal(size=(shape[0], 2)).astype(precision)
    whole, weights = np.hstack([matrix, rest]).astype(float), rng.normal(size=(shape[0], 3))
    packed, exact = Packed.of(whole.astype(precision), shape[1], weights / 4), matrix.astype(float)
    assert packed.squares == pytest.approx(np.sum(whole**2, axis=1))
    assert packed[:].T @ weights + 4 * packed.lost == pytest.approx(whole.T @ weights, abs=1e-2)
    levels = np.linspace(exact.min(axis=0), exact.max(axis=0), 16)
    least = np.abs(exact[:, None] - levels).min(axis=1)
    assert np.abs(packed[:][:, :-2] - exact) == pytest.approx(least, abs=1e-5)
    assert_array_equal(packed[:][:, -2:], rest)
    assert_array_equal(packed[len(matrix) // 2 :], packed[:][len(matrix) // 2 :])
    assert packed.codes.nbytes == shape[0] * -(-shape[1] // 2)


@pytest.mark.parametrize(
    ("codes", "levels"),
    [
        (np.zeros((3, 2), np.uint16), np.ones((2, 4))),
        (np.zeros((3, 2), np.uint8), np.ones((2, 5))),
        (np.zeros((3, 2), np.uint8), np.ones((1, 4))),
        (np.zeros((3, 0), np.uint8), np.ones(4)),
        (np.zeros((4, 2), np.uint8), np.ones((2, 4))),
    ],
)
def test_codes_that_do_not_fit_their_levels_are_refused(codes, levels):
    with pytest.raises(ValueError, match="do not fit"):
        Packed(codes, levels, np.ones((3, 1)), np.ones(3), np.ones((levels.shape[-1] + 1, 2)))


@pytest.mark.parametrize("network", ["best", "beyond"])
def test_a_packed_model_scores_nearly_as_a_plain_one(tmp_path, monkeypatch, network):
    (images, labels), (new, _) = sample_digits("train", 150), sample_digits("t10k", 50)
    plain = StretchedClassifier(network=network, iterations=1).fit(images, labels)
    monkeypatch.setattr(training, "PACKED_ABOVE", 0)
    packed = StretchedClassifier(network=network, iterations=1).fit(images, labels)
    packed.save(tmp_path / "packed")

    scores, exact = packed.decision_function(new), plain.decision_function(new)
    assert 0 < np.std(scores - exact) < 0.002  # A thousandth of the gap between the targets.
    assert_array_equal(load_model(tmp_path / "packed").decision_function(new), scores)
    with zipfile.ZipFile(tmp_path / "packed") as archive:
        assert "support.npy" not in archive.namelist()
