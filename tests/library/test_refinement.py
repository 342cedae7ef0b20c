from copy import deepcopy
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy.special import softmax

from stretchnet.backends.cpu.fast import FastNetwork
from stretchnet.checkpoint import Checkpoint
from stretchnet.classifiers.logistic import Logistic
from stretchnet.common import StretchnetError
from stretchnet.datasets.splits import Split
from stretchnet.extractors.base import Draw
from stretchnet.filters.uniform import Random
from stretchnet.kernels.features import pooled_features
from stretchnet.network.stages import Stage, pack, unpack
from stretchnet.refinement.descent import Descent, State, refine
from stretchnet.refinement.optimisers import Marquardt, Momentum, gauss_newton_diagonal
from stretchnet.refinement.schedule import Refinement
from stretchnet.refinement.start import initial_head, random_start, starting_point
from stretchnet.refinement.trainable import Recogniser
from stretchnet.seeds import Position
from support import sample_digits, stored

STAGE = {"tanh": True, "rectifier": "abs", "pool_size": 2, "pool_stride": 2}
NETWORK = [Stage(maps=4, size=5, **STAGE), Stage(maps=8, size=5, fan_in=2, **STAGE)]
SETTINGS = Refinement(
    epochs=3,
    patience=9,
    refit_epochs=1,
    minibatch=16,
    learning_rate=0.01,
    classifier_rate=1,
    momentum=0.9,
    decay=0.9,
    largest_step=0.02,
)
SOFTMAX = Logistic(c_grid=(1,), max_steps=100)


@pytest.fixture
def problem(tmp_path):
    """A descent whose test images do not exist, and the parameters that it starts from."""
    images, labels = sample_digits("train", 300)
    store, rows = stored(tmp_path, images[..., None] / 255), np.arange(300)
    split = Split(rows, labels.astype(int), rows >= 200, rows + 300, rows)
    weights = Random().learn_weights(store, rows, NETWORK, Position(0, 0))

    def start(_=None, classifier=SOFTMAX):
        features = pooled_features(
            store, rows[:200], FastNetwork(NETWORK, weights, store.shape), 48
        )
        head = initial_head(features, labels[:200], 10, classifier, np.random.default_rng(0))
        return {name: value.copy() for name, value in pack(weights).items()} | head

    masks = {"bank1": weights[1].bank != 0}
    return Descent(store, split, NETWORK, SETTINGS, masks, 1, "accuracy", 0, 0), start


@pytest.mark.parametrize("classifier", [SOFTMAX, Logistic(hidden_units=30)])
def test_refinement_lowers_the_loss_and_keeps_the_connections(problem, tmp_path, classifier):
    descent, start = problem
    state = refine(
        descent, lambda rows: start(rows, classifier), Checkpoint(tmp_path / "checkpoint", "a")
    )
    assert [row["epoch"] for row in state.history] == [0, 1, 2, 3]
    assert state.history[-1]["validation_loss"] < 0.9 * state.history[0]["validation_loss"]
    assert descent.summary(state)["hit_cap"]
    before = start(None, classifier)
    assert_array_equal(state.current["bank1"] != 0, before["bank1"] != 0)
    unchanged = {name for name in before if np.array_equal(before[name], state.current[name])}
    assert unchanged == {"mean", "scale"}


def test_recentring_ends_on_the_features_mean_and_survives_a_minibatch_of_one(problem, tmp_path):
    descent, start = problem
    descent.settings = replace(SETTINGS, recentre=True, minibatch=13, largest_step=0.1)
    descent.split = replace(descent.split, held_out=np.arange(300) >= 15 * 13 + 1)
    found = refine(descent, start, Checkpoint(tmp_path / "checkpoint", "a")).current
    network = FastNetwork(NETWORK, unpack(found), descent.store.shape)
    mean = pooled_features(descent.store, np.arange(300), network, 48).mean(axis=0)
    assert found["mean"] == pytest.approx(mean, abs=1e-5)
    assert start()["mean"] != pytest.approx(mean, abs=1e-2)


def test_a_step_is_sgd_with_momentum_a_penalty_on_the_classifier_and_a_limit_on_filters():
    optimiser, ones = Momentum(SETTINGS, {}), np.ones((2, 2), np.float32)
    state = State({"dense0": 2 * ones, "gain0": 10 * ones[0]})
    for _ in range(2):
        gradients = {"dense0": ones, "gain0": 1e6 * ones[0]}
        optimiser.step(state.current, gradients, pace=0.5, penalty=0.25)
    first = 0.5 * (1 + 0.25 * 2)
    second = 0.9 * first + 0.5 * (1 + 0.25 * (2 - first))
    assert state.current["dense0"] == pytest.approx((2 - first - second) * ones)
    assert state.current["gain0"] == pytest.approx(10 * (1 - 0.001 * 2.9), abs=1e-4)


def test_a_joint_step_limits_a_bank_and_its_biases_as_one_vector():
    optimiser = Momentum(replace(SETTINGS, joint_step=True), {})
    values = {"bank0": np.float32([6, 8]), "offset0": np.float32([0]), "gain0": np.float32([1])}
    gradients = {"bank0": np.float32([0, 3e3]), "offset0": np.float32([4e3])}
    optimiser.step(values, gradients | {"gain0": np.float32([1e3])}, pace=1, penalty=0)
    length = 0.02 * (1 - 0.9) * 10
    assert values["bank0"] == pytest.approx([6, 8 - length * 3 / 5])
    assert values["offset0"] == pytest.approx([-length * 4 / 5])
    assert values["gain0"] == pytest.approx([1 - length / 10])


@pytest.mark.parametrize("joint_step", [False, True])
def test_momentum_moves_biases_from_zero_when_its_settings_say_so(problem, tmp_path, joint_step):
    descent, _ = problem
    descent.settings = replace(SETTINGS, epochs=1, joint_step=joint_step)
    weights = Random(biases=True).learn_weights(descent.store, [0], NETWORK, Position(0, 0))
    descent.masks = {"bank1": weights[1].bank != 0}
    draw = Draw(descent.store, descent.split, Position(0, 0), 48)
    start = partial(starting_point, draw, NETWORK, pack(weights), SOFTMAX)
    found = refine(descent, start, Checkpoint(tmp_path / "checkpoint", "a")).current
    moved = found["offset0"].all() and found["offset1"].all()
    assert moved == descent.settings.moves_biases_from_zero == joint_step


def test_a_step_of_marquardt_sums_its_images_steps_at_each_weights_own_rate():
    settings = Refinement(optimiser="marquardt", minibatch=4, learning_rate=0.1, damping=0.5)
    values = {"dense0": np.full(2, 2.0), "gain0": np.full(2, 2.0)}
    optimiser = Marquardt(settings, dict.fromkeys(values, np.array([0.5, 1.5])))
    optimiser.step(values, {name: np.ones(2) for name in values}, pace=0.5, penalty=0.25)
    assert list(values["gain0"]) == list(values["dense0"]) == pytest.approx([2 - 0.2, 2 - 0.1])


def test_sampled_curvatures_are_those_of_softmax_regression_in_closed_form(rng):
    images = rng.normal(size=(4, 1, 3, 1)).astype(np.float32)
    x, weights = images.reshape(4, 3), rng.normal(size=(3, 5)).astype(np.float32)
    parameters = {"mean": 0 * x[0], "scale": np.ones(()), "dense0": weights, "bias0": np.zeros(5)}
    model = Recogniser((), parameters, (1, 3, 1))
    samples = ((4, model.gradients_for_own_labels(parameters, images, rng)) for _ in range(4000))
    found = gauss_newton_diagonal(samples)
    chances = softmax(x @ weights, axis=1)
    spreads = chances * (1 - chances)
    assert found["dense0"] == pytest.approx((x**2).T @ spreads / 4, rel=0.15, abs=0.002)
    assert found["bias0"] == pytest.approx(spreads.mean(axis=0), rel=0.1)


def test_marquardt_learns_from_a_random_classifier_and_trains_biases_from_zero(problem, tmp_path):
    descent, _ = problem
    descent.settings = Refinement(
        optimiser="marquardt", learning_rate=3e-4, minibatch=4, epochs=2, least_images=500
    )
    weights = Random(biases=True).learn_weights(descent.store, [0], NETWORK, Position(0, 0))
    descent.masks = {"bank1": weights[1].bank != 0}
    draw = Draw(descent.store, descent.split, Position(0, 0), 48)
    start = partial(random_start, draw, NETWORK, pack(weights), SOFTMAX)
    state = refine(descent, start, Checkpoint(tmp_path / "checkpoint", "a"))
    assert state.history[0]["validation"] < 30 < 60 < state.history[-1]["validation"]
    assert not weights[0].offset.any()
    assert state.current["offset0"].all()
    assert_array_equal(state.current["bank1"] != 0, weights[1].bank != 0)


def test_a_small_set_is_gone_through_whole_until_an_epoch_is_long_enough(problem, monkeypatch):
    descent, start = problem
    descent.settings = replace(SETTINGS, least_images=50)
    calls = []
    monkeypatch.setattr(descent, "_steps", lambda _, order, __, penalty: calls.append(order))
    descent._epoch(State(start()), np.arange(20), 1)
    assert_array_equal(np.sort(calls[0].reshape(3, 20)), [np.arange(20)] * 3)


def test_it_starts_from_the_fitted_classifier(problem, tmp_path):
    assert refine(*problem, Checkpoint(tmp_path / "checkpoint", "a")).history[0]["validation"] > 60


def test_it_stops_early_and_returns_to_its_best_epoch(problem, tmp_path, rng):
    descent, start = problem
    labels = descent.split.train_labels.copy()
    labels[:200] = rng.permutation(labels[:200])  # Training can only spoil the fitted start.
    descent.split = replace(descent.split, train_labels=labels)
    descent.settings = replace(SETTINGS, epochs=20, patience=2, refit_epochs=0)
    state = refine(descent, start, Checkpoint(tmp_path / "checkpoint", "a"))
    assert (state.best_epoch, descent.summary(state)["hit_cap"]) == (0, False)
    trained = [row["validation"] for row in state.history[1:]]
    assert trained[-3] == max(trained)
    np.testing.assert_equal(state.current, start())


def test_retraining_starts_afresh_on_all_images_for_the_best_number_of_epochs(problem, tmp_path):
    descent, _ = problem
    descent.settings = replace(SETTINGS, refit_epochs=0, retrain=True)
    learned = pack(Random().learn_weights(descent.store, np.arange(9), NETWORK, Position(0, 0)))
    draw, before = Draw(descent.store, descent.split, Position(0, 0), 48), deepcopy(learned)
    start = partial(starting_point, draw, NETWORK, learned, SOFTMAX)
    state = refine(descent, start, Checkpoint(tmp_path / "checkpoint", "a"))
    assert state.refitted == state.best_epoch > 0
    np.testing.assert_equal(learned, before)

    by_hand, everything = State(start(np.arange(300))), np.arange(300)
    for by_hand.refitted in range(1, state.best_epoch + 1):
        descent._epoch(by_hand, everything, by_hand.refitted)
    np.testing.assert_equal(state.current, by_hand.current)


@pytest.mark.parametrize("finished", [1, 3, 4])
def test_a_killed_run_resumes_to_the_same_weights(problem, tmp_path, monkeypatch, finished):
    descent, start = problem
    descent.settings = replace(SETTINGS, refit_epochs=2, input_dropout=0.1)
    undisturbed = refine(descent, start, Checkpoint(tmp_path / "other", "a"))
    epochs, real = [], descent._epoch

    def epoch(*arguments):
        epochs.append(arguments[-1])
        if len(epochs) == finished + 1:
            raise KeyboardInterrupt
        return real(*arguments)

    monkeypatch.setattr(descent, "_epoch", epoch)
    with pytest.raises(KeyboardInterrupt):
        refine(descent, start, Checkpoint(tmp_path / "checkpoint", "a"))
    resumed = refine(descent, pytest.fail, Checkpoint(tmp_path / "checkpoint", "a"))
    assert len(epochs) == 5 + 1
    assert resumed.history == undisturbed.history
    np.testing.assert_equal(resumed.current, undisturbed.current)
    refine(descent, start, Checkpoint(tmp_path / "checkpoint", "other settings"))
    assert len(epochs) == 5 + 1 + 5


def test_divergence_names_the_settings(problem, tmp_path):
    descent, start = problem
    descent.settings = replace(SETTINGS, classifier_rate=1e6)
    with pytest.raises(StretchnetError, match=r"diverged in epoch 1\. Lower `classifier_rate`"):
        refine(descent, start, Checkpoint(tmp_path / "checkpoint", "a"))
