from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.linalg import subspace_angles

from stretchnet.common import StretchnetError
from stretchnet.filters.patches import PatchSource, sample_patches
from stretchnet.filters.rbm import BoltzmannMachine, Rbm, train_rbm
from stretchnet.filters.stretch import Basis, connection_table, stretch, stretched_weights
from stretchnet.network.layers import convolve
from stretchnet.network.stages import Stage
from stretchnet.seeds import Position
from support import sample_digits, stored

SETTINGS = Rbm(
    units=32,
    visible="binary",
    epochs=4,
    learning_rate=0.01,
    momentum=0.9,
    weight_decay=1e-4,
    minibatch=50,
)


def digits():
    return sample_digits("train", 1000)[0].reshape(1000, -1).astype(np.float32) / 255


@pytest.mark.parametrize("binary", [True, False])
def test_a_cd1_step_is_a_loop_over_cases(rng, binary):
    w, a, b = rng.normal(size=(5, 3)), rng.normal(size=5), rng.normal(size=3)
    data, noise = rng.random((4, 5)), rng.normal(size=(4, 3))
    expected = [np.zeros((5, 3)), np.zeros(5), np.zeros(3)]
    for v, n in zip(data, noise, strict=True):
        x = w.T @ v + b
        back = w @ np.maximum(0, x + n * np.sqrt(1 / (1 + np.exp(-x)))) + a
        back = 1 / (1 + np.exp(-back)) if binary else back
        h0, h1 = np.maximum(x, 0), np.maximum(w.T @ back + b, 0)
        expected[0] += (np.outer(v, h0) - np.outer(back, h1)) / 4
        expected[1] += (v - back) / 4
        expected[2] += (h0 - h1) / 4
    directions, _ = BoltzmannMachine(w, a, b, binary).contrastive_divergence(data, noise)
    for ours, theirs in zip(directions, expected, strict=True):
        assert_allclose(ours, theirs)


def test_a_binary_rbm_reconstructs_unseen_digits_better_than_their_mean(rng):
    data = digits()
    rbm, errors = train_rbm(data[:800], SETTINGS, rng)
    rebuilt = rbm.reconstruct(np.maximum(rbm.drive(data[800:]), 0))
    assert np.mean((rebuilt - data[800:]) ** 2) < 0.6 * data.var(axis=0).mean()
    assert errors[-1] < errors[0]
    assert rbm.weights.dtype == np.float32


def test_a_gaussian_rbm_finds_a_planted_subspace(rng):
    plane = np.linalg.qr(rng.normal(size=(12, 2)))[0]
    data = 3 * rng.normal(size=(4000, 2)) @ plane.T + rng.normal(size=(4000, 12))
    settings = replace(SETTINGS, visible="gaussian", units=6, learning_rate=0.003)
    rbm, _ = train_rbm(data.astype(np.float32), settings, rng)
    assert subspace_angles(np.linalg.svd(rbm.weights)[0][:, :2], plane).max() < 0.2


@pytest.mark.parametrize("visible", ["binary", "gaussian"])
@pytest.mark.parametrize("rate", [10, 1e6])
def test_divergence_names_the_setting(rng, visible, rate):
    with pytest.raises(StretchnetError, match=r"diverged.*`learning_rate` \(now"):
        train_rbm(digits(), replace(SETTINGS, visible=visible, learning_rate=rate), rng)


def test_binary_units_refuse_other_inputs(rng):
    with pytest.raises(StretchnetError, match="visible: gaussian"):
        train_rbm(digits() - 0.5, SETTINGS, rng)


@pytest.mark.parametrize("level", [0.0, 0.7])
def test_flat_images_give_finite_filters(tmp_path, rng, level):
    store = stored(tmp_path, np.full((5, 8, 8, 1), level))
    settings = replace(SETTINGS, visible="gaussian", patches=200)
    basis = settings.learn_basis(store, np.arange(5), 3, rng).matrix
    assert basis.shape == (9, 32)
    assert np.isfinite(basis).all()


def test_patches_come_from_the_given_images_in_a_filter_banks_order(tmp_path, rng):
    images = np.zeros((3, 12, 7, 2))
    images[:, :5] = rng.normal(size=(3, 5, 7, 2))
    patches = sample_patches(stored(tmp_path, images), np.array([0, 2]), 3, 41, rng)
    assert patches.shape == (41, 18)
    assert patches.any(axis=1).all()
    bank = rng.normal(size=(3, 3, 2, 1))
    responses = convolve(images[[0, 2]], bank).ravel()
    assert np.abs(patches @ bank.reshape(-1, 1) - responses).min(axis=1).max() < 1e-5


def test_rounding_in_a_flat_area_does_not_change_which_patches_are_drawn(rng):
    images = np.zeros((2, 12, 7, 1), np.float32)
    images[:, :5] = -1e-3 * rng.random((2, 5, 7, 1))
    rounded = images + rng.normal(0, 1e-15, images.shape).astype(np.float32)
    exact, other = (PatchSource(x, 3, np.random.default_rng(0))(50) for x in (images, rounded))
    assert_allclose(other, exact, atol=1e-13)
    assert (exact.min(axis=1) < -1e-6).all()


def test_stretched_columns_have_covariance_aat_over_l(rng):
    basis, count = rng.normal(size=(3, 5)), 200_000
    assert_allclose(
        count * np.cov(stretch(Basis(basis), count, rng).matrix), basis @ basis.T, atol=0.08
    )


def test_each_output_has_its_own_fan_in_inputs(rng):
    table = connection_table(64, 256, 30, rng)
    assert (table.sum(axis=0) == 30).all()
    assert len(np.unique(table, axis=1).T) == 256


def test_weights_depend_on_seed_draw_and_iteration_and_on_nothing_else(rng):
    network, basis = (
        [Stage(maps=6, size=3), Stage(maps=7, size=2, fan_in=2)],
        rng.normal(size=(9, 2)),
    )
    first, second = (
        own.bank for own in stretched_weights(Basis(basis), network, Position(0, 0, 1))
    )
    assert np.linalg.matrix_rank(np.hstack([basis, first.reshape(9, 6)]), tol=1e-5) == 2
    assert (second.any(axis=(0, 1)).sum(axis=0) == 2).all()
    for position in Position(1, 0, 1), Position(0, 1, 1), Position(0, 0, 2):
        other = [own.bank for own in stretched_weights(Basis(basis), network, position)]
        assert not np.allclose(other[0], first)
        assert ((other[1] == 0) != (second == 0)).any()
    assert_array_equal(stretched_weights(Basis(basis), network, Position(0, 0, 1))[1].bank, second)
