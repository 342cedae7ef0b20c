"""The settings that the 2014 paper leaves open, each against a direct computation."""

from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit
from sklearn.metrics import accuracy_score
from sklearn.preprocessing import StandardScaler, normalize

from stretchnet.classifiers.metrics import weighted_accuracy
from stretchnet.datasets.splits import Split
from stretchnet.extractors.base import Draw
from stretchnet.extractors.dense import narrowed, responses
from stretchnet.filters.identity import Identity
from stretchnet.filters.rbm import BoltzmannMachine, Rbm
from stretchnet.filters.stretch import DISTRIBUTIONS, Basis, stretch, stretched_weights
from stretchnet.kernels.last_layers.arc_cosine import arc_cosine
from stretchnet.kernels.last_layers.base import LastLayer
from stretchnet.kernels.matrices import ExactKernel, Finish, StoredKernel
from stretchnet.kernels.shards import linear_kernel
from stretchnet.kernels.standardising import standardise
from stretchnet.methods import methods_of
from stretchnet.network import layers
from stretchnet.network.stages import Filters, Stage
from stretchnet.seeds import Position, stream
from support import stored

RBM = Rbm(units=4, visible="gaussian", patches=300, epochs=2, weight_decay=0, minibatch=20)


@pytest.mark.parametrize(
    ("centre", "unit", "last"),
    list(product([False, True], [False, True], ["arc_cosine", "linear"])),
)
def test_finishing_a_kernel_equals_transforming_its_features(rng, centre, unit, last):
    x = (1 + rng.normal(size=(15, 6))).astype(np.float32)
    x[3] = 0
    moved = x - centre * x[:10].mean(axis=0)
    moved = normalize(moved) if unit else moved
    expected, squares = moved @ moved[:10].T, (moved**2).sum(axis=1)
    if last == "arc_cosine":
        expected = arc_cosine(expected, squares, squares[:10])
    finish, train = Finish(centre, unit, methods_of(LastLayer)[last]()), np.arange(10)
    for kernel in (
        StoredKernel.from_shard(linear_kernel(x[:10], x[10:]), finish),
        ExactKernel.from_linear(x.copy(), 10, finish),
    ):
        assert_allclose(kernel.between(np.arange(15), train), expected, atol=1e-4)
        assert_allclose(kernel.among(train), expected[:10], atol=1e-4)
        assert_allclose(kernel.diagonal(train), expected.diagonal(), atol=1e-4)


def test_features_are_standardised_by_the_fitted_images_alone(rng):
    x, fitted = rng.normal(3, 2, (12, 5)).astype(np.float32), np.arange(8) % 4 > 0
    x[:, 0] = 7
    expected = StandardScaler().fit(x[:8][fitted]).transform(x)
    standardise(x[:8], x[8:], fitted)
    assert_allclose(x, expected, atol=1e-5)


def test_each_place_of_normalisation(rng):
    maps, filters = rng.normal(size=(2, 12, 12, 1)), Filters.of(rng.normal(size=(3, 3, 1, 4)))
    steps = {
        "n": lambda x: layers.normalise(x, "reweight", 1),
        "r": lambda x: np.maximum(x, 0),
        "p": lambda x: layers.pool(x, "average", 2, 2),
    }
    orders = {"before_rectifier": "nrp", "before_pooling": "rnp", "after_pooling": "rpn"}
    for place, order in orders.items():
        expected = layers.convolve(maps, filters.bank)
        for letter in order:
            expected = steps[letter](expected)
        stage = Stage(maps=4, size=3, normalise_at=place, pool_size=2, pool_stride=2)
        assert_allclose(layers.forward(maps, [stage], [filters]), expected)


def test_a_high_floor_divides_a_whole_image_by_one_number(rng):
    maps = rng.normal(size=(1, 9, 9, 3))
    centred = maps - layers.local_mean(maps, "zero")
    ratio = centred / layers.normalise(maps, "zero", 50)
    assert_allclose(ratio, 50 * np.sqrt(layers.local_mean(centred**2, "zero")).mean())


@pytest.mark.parametrize("name", DISTRIBUTIONS)
def test_later_weights(rng, name):
    weights = DISTRIBUTIONS[name](rng, (9, 9, 20, 20))
    assert np.mean(weights**2) == pytest.approx(1, abs=0.04)
    assert (weights.min() >= 0) == (name == "positive")
    assert (np.abs(weights.mean(axis=(0, 1))).max() < 1e-5) == (name == "zero_mean")
    assert (np.abs(weights).max() < 2) == (name in ("uniform", "positive"))


def test_a_cd1_step_with_sigmoid_units_is_a_loop_over_cases(rng):
    w, a, b = rng.normal(size=(5, 3)), rng.normal(size=5), rng.normal(size=3)
    data, noise, expected = rng.random((4, 5)), rng.random((4, 3)), np.zeros((5, 3))
    for v, n in zip(data, noise, strict=True):
        h0 = expit(w.T @ v + b)
        back = expit(w @ (n < h0) + a)
        expected += (np.outer(v, h0) - np.outer(back, expit(w.T @ back + b))) / 4
    directions, _ = BoltzmannMachine(w, a, b, binary=True, sigmoid=True).contrastive_divergence(
        data, noise
    )
    assert_allclose(directions[0], expected)


def test_kept_biases_give_the_rbms_own_drive_on_unscaled_inputs(tmp_path, rng, monkeypatch):
    rbm = BoltzmannMachine(rng.normal(size=(9, 4)), np.zeros(9), rng.normal(size=4), binary=False)
    seen = []
    monkeypatch.setattr(
        "stretchnet.filters.rbm.train_rbm", lambda data, *_: (seen.append(data) or rbm, [])
    )
    store, rows = stored(tmp_path, rng.normal(2, 5, (30, 3, 3, 1))), np.arange(30)
    basis = replace(RBM, biases=True, input_scale=3).learn_basis(store, rows, None, rng)
    assert seen[0].std() == pytest.approx(3)
    ratio = rbm.drive(seen[0]) / (store.rows(rows) @ basis.matrix + basis.offset)
    assert_allclose(ratio, ratio[0, 0], rtol=1e-3)


def test_biases_are_stretched_and_narrowed_as_a_last_row_of_a(rng):
    whole = rng.normal(size=(5, 8))
    basis = Basis(whole[:-1], whole[-1])
    expected = stretch(Basis(whole), 11, stream("w", 0)).matrix
    assert_allclose(np.vstack(stretch(basis, 11, stream("w", 0))), expected)
    narrow = np.vstack(narrowed(basis))
    assert narrow.shape == (5, 5)
    assert_allclose(narrow @ narrow.T, whole @ whole.T)


def test_responses_are_rectified_and_then_centred_without_validation_images(tmp_path, rng):
    x, rows = rng.normal(size=(9, 2, 2, 1)), np.arange(6)
    basis = Basis(rng.normal(size=(4, 3)), rng.normal(size=3))
    split = Split(rows, rows % 2, rows >= 4, np.array([8, 6]), rows[:2])
    draw = Draw(stored(tmp_path, x), split, Position(0, 0), batch=48)
    found = responses(draw, basis, Identity(rectify=True, centre=True))
    active = np.maximum(x.reshape(9, 4) @ basis.matrix + basis.offset, 0)
    assert_allclose(found, (active - active[:4].mean(axis=0))[[*rows, 8, 6]], atol=1e-5)


def test_the_unstretched_network_has_a_itself_and_the_first_iterations_later_stage(tmp_path, rng):
    store, rows = stored(tmp_path, rng.normal(size=(10, 9, 9, 1))), np.arange(10)
    network = [Stage(maps=4, size=3), Stage(maps=6, size=3, fan_in=2)]
    basis = RBM.learn_basis(store, rows, 3, stream("filters", 5, 2))
    first, second = RBM.learn_weights(store, rows, network, Position(5, 2))
    assert_array_equal(first.bank.reshape(9, 4), basis.matrix)
    assert_array_equal(second.bank, stretched_weights(basis, network, Position(5, 2, 1))[1].bank)


def test_weighted_accuracy_is_that_of_a_set_with_those_class_sizes():
    truth, predicted = np.array([0, 0, 1, 1, 1, 2]), np.array([0, 1, 1, 1, 0, 0])
    copies = np.array([5, 5, 1, 1, 1, 2])
    expected = accuracy_score(truth.repeat(copies), predicted.repeat(copies))
    found = weighted_accuracy(truth, predicted, np.array([10, 3, 2]))
    assert found == pytest.approx(100 * expected, abs=1e-4)
