"""Splits by group, equal weights for classes, and the interval."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import beta
from sklearn import linear_model
from sklearn.metrics import balanced_accuracy_score, confusion_matrix
from sklearn.svm import SVC

from stretchnet.classifiers.intervals import Outcomes
from stretchnet.classifiers.ridge import Ridge
from stretchnet.classifiers.svm import Svm
from stretchnet.datasets.group_splits import dealt_split
from stretchnet.datasets.splits import Protocol
from stretchnet.kernels.matrices import StoredKernel


def splits(labels, groups, count, **protocol):
    nothing = np.zeros(len(labels), bool)
    return [dealt_split(labels, nothing, groups, Protocol(**protocol), 0, d) for d in range(count)]


@pytest.mark.parametrize("seed", range(30))
def test_no_group_is_divided_and_each_image_is_tested_once(seed):
    rng = np.random.default_rng(seed)
    classes, count = rng.integers(2, 6), rng.integers(3, 25)
    own = [rng.choice(count, rng.integers(3, count + 1), replace=False) for _ in range(classes)]
    own = [groups.repeat(rng.integers(1, 6, len(groups))) for groups in own]
    labels, groups = np.arange(classes).repeat(list(map(len, own))), np.concatenate(own)
    found = splits(labels, groups, min(5, len(set(groups))))
    assert sorted(np.concatenate([split.test for split in found])) == list(range(len(labels)))
    for split in found:
        sides = split.train[~split.held_out], split.train[split.held_out], split.test
        assert all(map(len, sides))
        assert sum(len(set(groups[side])) for side in sides) == len(set(groups))
        assert len(set(labels[sides[0]])) == classes


def test_splits_are_stratified_and_a_second_round_is_another():
    labels = np.repeat([0, 1, 2], [100, 25, 3])
    found = splits(labels, np.arange(128), 10)
    assert {tuple(np.bincount(split.test_labels)[:2]) for split in found} == {(20, 5)}
    assert len({tuple(split.test) for split in found}) == 10
    (capped,) = splits(labels, np.arange(128), 1, train_per_class=10, test_per_class=4)
    assert np.bincount(capped.train_labels)[:2].tolist() == [10, 10]
    assert np.bincount(capped.test_labels)[:2].tolist() == [4, 4]


@pytest.mark.parametrize("method", [Ridge, Svm])
def test_balanced_machines_are_scikit_learns_with_class_weights(rng, method):
    labels = np.repeat([0, 1], [40, 8])
    x, shares = rng.normal(size=(48, 3)) + labels[:, None], np.where(labels, 3, 0.6)
    x -= np.average(x, axis=0, weights=shares)
    x /= np.sqrt((x**2).sum(axis=1).mean())
    kernel = StoredKernel(x @ x.T)
    (ours,) = method(balanced=True).fit(kernel, labels, np.arange(48), [2])
    if method is Svm:
        theirs = (
            SVC(C=2, kernel="linear", class_weight="balanced").fit(x, labels).decision_function(x)
        )
    else:
        theirs = linear_model.Ridge(alpha=0.5).fit(x, 2 * labels - 1, shares).predict(x)
    assert_allclose(ours.decisions(kernel, np.arange(48))[:, 1], theirs, atol=5e-3)


@pytest.mark.parametrize(
    ("rates", "size"), [((0.9, 0.6, 0.75), 1), ((0.98,) * 3, 1), ((0.7,) * 3, 4)]
)
def test_the_interval_covers_the_truth_about_as_often_as_it_says(rng, rates, size):
    units = np.repeat([0, 1, 2], [40, 10, 20])
    truth, groups, covered = units.repeat(size), np.arange(70).repeat(size), []
    for _ in range(150):  # A group's images are all right or all wrong.
        predicted = np.where(rng.random(70) < np.take(rates, units), units, (units + 1) % 3)
        outcomes = Outcomes(np.arange(len(truth)), truth, predicted.repeat(size))
        low, high = outcomes.interval(groups)
        covered.append(low <= 100 * np.mean(rates) <= high)
        assert high - low < 35
    assert np.mean(covered) > 0.89
    expected = 100 * balanced_accuracy_score(truth, outcomes.predicted)
    assert outcomes.balanced_accuracy() == pytest.approx(expected, abs=0.006)
    twice = Outcomes(*(np.tile(column, 2) for column in outcomes[:3]))
    assert twice.interval(groups) == pytest.approx([low, high], abs=0.02)


def test_each_class_has_scikit_learn_s_recall_and_precision_and_jeffreys_s_intervals(rng):
    truth = np.repeat([0, 1, 2, 3], [60, 25, 10, 5])
    predicted = np.where(rng.random(100) < 0.7, truth, rng.integers(3, size=100)).clip(max=2)
    outcomes, counts = (
        Outcomes(np.arange(100), truth, predicted),
        confusion_matrix(truth, predicted),
    )
    for classes, totals in (truth, counts.sum(axis=1)), (predicted, counts.sum(axis=0)):
        found = outcomes.by_class(classes, np.arange(100))
        assert list(found) == np.flatnonzero(totals).tolist()
        for label, (score, interval) in found.items():
            right, wrong = counts[label, label], totals[label] - counts[label, label]
            assert score == pytest.approx(100 * right / totals[label], abs=0.006)
            shares = beta.cdf(np.divide(interval, 100), right + 0.5, wrong + 0.5)
            # 2,000 resamples place each end with a standard error of 0.0035.
            assert_allclose(shares, [0.025 if right else 0, 0.975 if wrong else 1], atol=0.012)


def test_a_gain_is_paired_so_that_shared_mistakes_do_not_widen_its_interval():
    images = np.arange(400)
    worse, better = (Outcomes(images, images % 2, images % 2 ^ (images < n)) for n in (160, 140))
    gain, interval = better.gain_over(worse, images)
    assert gain == 5
    assert_allclose(interval, 100 * beta.ppf([0.025, 0.975], 20, 380), atol=0.4)
    few = worse.among(images[155:165])
    assert few.gain_over(few, images)[1][1] > 15
