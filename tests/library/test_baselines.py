"""Finite stretching, belief networks and folds."""

from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import minimize
from scipy.special import expit
from sklearn.svm import LinearSVC

from stretchnet.classifiers.linear_svm import fit_linear_svm
from stretchnet.classifiers.logistic import Logistic
from stretchnet.classifiers.selection import select_and_refit
from stretchnet.classifiers.svm import Svm
from stretchnet.common import StretchnetError
from stretchnet.datasets.splits import Split, fold_rows
from stretchnet.extractors.dense import ACTIVATIONS, finite_features
from stretchnet.filters.rbm import Rbm
from stretchnet.kernels.matrices import ExactKernel
from stretchnet.refinement.start import initial_head
from stretchnet.refinement.trainable import head
from support import sample_digits

ROWS = np.arange(200)
SPLIT = Split(2 * ROWS, ROWS % 2, ROWS >= 160, ROWS[:0], ROWS[:0])


def test_finite_features_tend_to_each_activations_closed_form(rng):
    drives = rng.normal(size=(5, 3)).astype(np.float32)
    norms = np.outer(*[np.linalg.norm(drives, axis=1)] * 2)
    angle = np.arccos((drives @ drives.T / norms).clip(-1, 1))
    relu = norms * (np.sin(angle) + (np.pi - angle) * np.cos(angle)) / (2 * np.pi)
    nodes, weights = np.polynomial.hermite_e.hermegauss(60)
    for name in ACTIVATIONS:
        features = finite_features(drives, 200_000, name, rng).astype(float)
        found = features @ features.T
        if name in ("sigmoid", "tanh"):  # By quadrature, on the diagonal.
            values = {"sigmoid": expit, "tanh": np.tanh}[name](
                np.outer(norms.diagonal() ** 0.5, nodes)
            )
            found, expected = found.diagonal(), values**2 @ weights / weights.sum()
        else:
            expected = {
                "relu": relu,
                "abs": 4 * relu - drives @ drives.T,
                "step": (np.pi - angle) / (2 * np.pi),
                "linear": drives @ drives.T,
            }[name]
        assert_allclose(found, expected, atol=0.02 * expected.max())
    assert_array_equal(finite_features(drives, None, "relu", rng), drives.clip(0))


@pytest.mark.parametrize("classes", [2, 3])
def test_the_linear_svm_minimises_the_squared_hinge(rng, classes):
    labels = np.arange(70) % classes
    x = 30 * (rng.normal(size=(70, 4)) + np.eye(4)[labels]).astype(np.float32)
    machines = fit_linear_svm(x + 50, labels, np.arange(60), [0.1, 2], 1000)
    mean = x[:60].mean(axis=0)
    scale = np.sqrt(((x[:60] - mean) ** 2).sum(axis=1).mean())
    inputs = np.column_stack([(x[:60] - mean) / scale, np.full(60, 0.5)])
    for (c, machine), label in product(zip([0.1, 2], machines, strict=True), range(classes)):

        def loss(w, label=label, c=c):
            margins = np.where(labels[:60] == label, 1, -1) * (inputs @ w)
            return w @ w / 2 + c * np.sum(np.maximum(1 - margins, 0) ** 2)

        slopes = machine.weights[:, label]
        ours = np.append(scale * slopes, 2 * (machine.intercepts[label] + (mean + 50) @ slopes))
        assert loss(ours) == pytest.approx(minimize(loss, np.zeros(5)).fun, rel=0.01)
        assert machine.converged


def test_the_linear_svm_agrees_with_liblinear_and_reports_a_stop():
    images, labels = sample_digits("train", 500)
    x = images.reshape(500, -1).astype(np.float32)
    x -= x[:400].mean(axis=0)
    x /= np.sqrt((x[:400] ** 2).sum(axis=1).mean())
    theirs = LinearSVC(C=10, intercept_scaling=0.5, dual=False).fit(x[:400], labels[:400])
    (ours,), (stopped,) = (fit_linear_svm(x, labels, np.arange(400), [10], n) for n in (1000, 2))
    found = x @ ours.weights + ours.intercepts
    np.testing.assert_allclose(found, theirs.decision_function(x), atol=0.1)
    assert (ours.converged, stopped.converged) == (True, False)


def test_a_belief_network_enters_refinement_computing_what_its_rbms_do(rng):
    images, labels = sample_digits("train", 600)
    x = images.reshape(600, -1).astype(np.float32) / 255
    units = {"units": 40, "later_units": (20,), "visible": "binary", "hidden": "sigmoid"}
    rbm = Rbm(**units, epochs=8, learning_rate=0.1, momentum=0.9, weight_decay=0, minibatch=20)
    layers = rbm.learn_layers(x.copy(), rng)
    assert [layer.shape for layer in layers] == [(785, 40), (41, 20)]
    top = x
    for layer in layers:
        top = expit(top @ layer[:-1] + layer[-1])
    parameters = initial_head(x.copy(), labels, 10, Logistic(), rng, layers)
    assert_allclose((1 + head(parameters, x)[2]) / 2, top, atol=1e-4)
    centres = np.stack([top[labels == digit].mean(axis=0) for digit in range(10)])
    assert np.mean(((top[:, None] - centres) ** 2).sum(axis=2).argmin(axis=1) == labels) > 0.5


def test_official_folds_are_found_among_the_training_rows(rng):
    official = np.array([[8, 2, 398], [0, 4, 6]])
    assert [rows.tolist() for rows in fold_rows(SPLIT, official, 2, rng)] == [
        [1, 4, 199],
        [0, 2, 3],
    ]
    with pytest.raises(StretchnetError, match="only 2"):
        fold_rows(SPLIT, official, 3, rng)
    with pytest.raises(StretchnetError, match="need all training images"):
        fold_rows(SPLIT, official + 1, 2, rng)


def test_a_folds_classifier_sees_no_label_outside_it(rng):
    fold, other = fold_rows(SPLIT, None, 2, rng)
    assert (len(fold), SPLIT.held_out[fold].sum(), SPLIT.train_labels[fold].sum()) == (40, 8, 20)
    assert set(fold) != set(other)
    kernel = ExactKernel(rng.normal(size=(200, 5)) + SPLIT.train_labels[:, None])
    spoilt = np.where(np.isin(ROWS, fold), SPLIT.train_labels, 1 - SPLIT.train_labels)
    svm = Svm(c_grid=(1, 10), max_steps=1000)
    ours, theirs = (
        select_and_refit(kernel, labels, SPLIT.held_out, svm, "accuracy", rows=fold)
        for labels in (SPLIT.train_labels, spoilt)
    )
    np.testing.assert_equal(ours.arrays(), theirs.arrays())
    assert ours.selection == theirs.selection
