"""A rare class weighs the same in the decision, probabilities hold, and intervals cover chance."""

import numpy as np
import pytest
from scipy.special import softmax

from stretchnet import arc_cosine_kernel
from stretchnet.classifiers import selection
from stretchnet.classifiers.examples import Examples
from stretchnet.classifiers.intervals import Outcomes
from stretchnet.classifiers.levelling import calibrate, probabilities
from stretchnet.classifiers.ridge import Ridge
from stretchnet.classifiers.selection import fit_final, fit_grid
from stretchnet.classifiers.svm import Svm
from stretchnet.datasets.group_splits import deal
from stretchnet.kernels.matrices import StoredKernel


def calibration_of(decisions, labels):
    return calibrate(decisions, labels, np.arange(len(labels)), np.ones(len(labels)))


def test_calibration_finds_the_true_sharpness_and_offsets_and_the_mix_restores_the_odds(rng):
    labels = rng.choice(3, 30_000, p=(mix := np.array([0.8, 0.15, 0.05])))
    fair = np.eye(3)[labels] + rng.normal(0, 0.5, (30_000, 3))  # Its odds are softmax(4 x).
    offsets, sharpness = calibration_of(biased := fair + np.array([0.3, 0, -0.4]), labels)
    assert sharpness == pytest.approx(4, rel=0.05)
    assert offsets - offsets[1] == pytest.approx([-0.3, 0, 0.4], abs=0.03)
    chances = probabilities(biased + offsets, sharpness, mix)
    assert np.abs(chances - softmax(4 * fair + np.log(mix), axis=1)).mean() < 0.005


def test_calibration_never_claims_more_than_the_number_of_specimens_allows():
    labels = np.arange(80) // 10 % 2
    perfect = 2 * np.eye(2)[labels] - 1
    _, sharpness = calibrate(perfect, labels, np.arange(80) // 10, np.ones(80))
    assert softmax(sharpness * perfect[0])[0] == pytest.approx(9 / 10)  # Laplace's rule.
    _, sharpness = calibrate(perfect, labels, labels, np.ones(80))
    assert softmax(sharpness * perfect[0])[0] == pytest.approx(1 / 2, abs=0.01)


@pytest.mark.parametrize(("method", "most"), [(Ridge, 2000), (Ridge, 200), (Svm, 2000)])
def test_a_rare_class_is_found_as_often_as_a_common_one(rng, monkeypatch, method, most):
    monkeypatch.setattr(selection, "MOST_LEFT_OUT", most)
    labels = np.concatenate([np.arange(360) % 6 == 0, np.arange(1200) % 2]).astype(int)
    features = rng.normal(size=(len(labels), 400)) + 0.15 * (labels[:, None] - 0.5)
    kernel, new = StoredKernel(arc_cosine_kernel(features)), np.arange(360, len(labels))
    examples = Examples.of(labels[:360], np.zeros(360, bool))

    def recalls(machine):
        right = machine.decisions(kernel, new).argmax(axis=1) == labels[new]
        return np.bincount(labels[new], right) / 600

    (plain,) = fit_grid(kernel, examples, method(balanced=True), [10])
    levelled, _ = fit_final(kernel, examples, method(balanced=True), 10)
    assert np.ptp(recalls(plain)) > 0.35
    assert np.ptp(recalls(levelled)) < 0.12
    assert recalls(levelled).mean() > recalls(plain).mean() + 0.04


@pytest.mark.parametrize("shots", [1, 5])
def test_intervals_of_cross_validation_cover_chance(rng, shots):
    groups, covered = np.arange(60) // shots, []
    for _ in range(200):
        features = rng.normal(size=(60, 30))[groups] + rng.normal(0, 0.3, (60, 30))
        kernel, labels = StoredKernel(arc_cosine_kernel(features)), groups % 2
        examples = Examples.of(labels, groups < 0, groups)
        parts, predicted = deal(labels, groups, 5, rng), np.empty(60, int)
        for test in (parts == part for part in range(5)):
            machine, _ = fit_final(
                kernel, examples.only(np.flatnonzero(~test)), Ridge(balanced=True), 10
            )
            predicted[test] = machine.decisions(kernel, np.flatnonzero(test)).argmax(axis=1)
        low, high = Outcomes(np.arange(60), labels, predicted, crossed=True).interval(groups)
        covered.append(low <= 50 <= high)
    assert np.mean(covered) >= 0.92
