"""The deep Boltzmann machine, against sums over all the states of a tiny one."""

from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import entr, expit, logsumexp

from stretchnet.checkpoint import Checkpoint
from stretchnet.common import StretchnetError
from stretchnet.datasets.splits import Split
from stretchnet.datasets.store import ImageStore
from stretchnet.extractors.base import Draw
from stretchnet.extractors.boltzmann import MeanField
from stretchnet.filters import dbm_training
from stretchnet.filters.dbm import Dbm
from stretchnet.filters.dbm_machine import DeepMachine, Units, directions
from stretchnet.filters.dbm_training import PARAMETERS, machine_of, train_dbm
from stretchnet.parallel import using_threads
from stretchnet.seeds import Position

SHAPES = [(4, 3), (3, 3), (2, 3), 4, 3, 3, 2]
BITS = np.array(list(product((0.0, 1.0), repeat=11)))
STATES = Units(*np.split(BITS[:, :10], [4, 7], axis=1), np.eye(2)[BITS[:, 10].astype(int)])
TINY = Dbm(
    units=3,
    later_units=(3,),
    pretraining_epochs=(3, 3),
    epochs=3,
    minibatch=20,
    mean_field_steps=3,
    gibbs_steps=2,
)
LABELS = np.arange(400) % 2
PIXELS = np.array([[0.95, 0.95, 0.05, 0.05], [0.05, 0.05, 0.95, 0.95]], np.float32)[LABELS]


@pytest.fixture
def machine(rng):
    return DeepMachine(*(rng.normal(0, 0.8, shape) for shape in SHAPES))


def log_odds(m, units):
    v, h1, h2, y = units
    pairs = (v @ m.lower * h1).sum(1) + ((h1 @ m.upper + y @ m.label_weights) * h2).sum(1)
    return pairs + v @ m.pixel_bias + h1 @ m.first_bias + h2 @ m.second_bias + y @ m.label_bias


def matching(pixels, label):
    return (STATES.pixels == pixels).all(axis=1) & (STATES.labels[:, label] == 1)


def log_likelihood(m, pixels, label):
    odds = log_odds(m, STATES)
    return logsumexp(odds[matching(pixels, label)]) - logsumexp(odds)


def test_chains_and_exact_posteriors_give_the_gradient_of_the_exact_likelihood(machine, rng):
    pixels, count = np.array([1.0, 0, 0, 1]), 40_000
    odds = np.where(matching(pixels, 1), log_odds(machine, STATES), -np.inf)
    picks = rng.choice(len(odds), count, p=np.exp(odds - logsumexp(odds)))
    model = Units(None, np.full((count, 3), 0.5), None, np.full((count, 2), 0.5))
    for _ in range(15):
        model = machine.gibbs_step(model.first, model.labels, rng)
    uphill = directions(Units(*(units[picks] for units in STATES)), model)
    for name in PARAMETERS:
        value, slopes = getattr(machine, name), []
        for step in 1e-5 * np.eye(value.size).reshape(-1, *value.shape):
            ends = (replace(machine, **{name: value + s}) for s in (step, -step))
            slopes.append(np.subtract(*(log_likelihood(end, pixels, 1) for end in ends)) / 2e-5)
        assert_allclose(uphill[name].ravel(), slopes, atol=0.012)


def test_mean_field_raises_a_bound_on_the_exact_sum_and_meets_it_without_coupling(machine):
    pixels, labels = np.array([[1.0, 0, 1, 1]]), np.array([[0.0, 1]])

    def shortfall(m, steps):
        units = m.mean_field(pixels, labels, steps)
        hidden = np.hstack([units.first, units.second])
        bound = log_odds(m, units)[0] + (entr(hidden) + entr(1 - hidden)).sum()
        return logsumexp(log_odds(m, STATES)[matching(pixels, 1)]) - bound

    gaps = [shortfall(machine, steps) for steps in range(5)]
    assert gaps == sorted(gaps, reverse=True)
    assert 0 < gaps[-1] < min(0.2, gaps[0])
    assert shortfall(replace(machine, upper=0 * machine.upper), 1) == pytest.approx(0, abs=1e-12)


def test_training_brings_the_exact_likelihood_near_its_limit(tmp_path):
    def likelihood(epochs):
        settings = replace(TINY, pretraining_epochs=(10, 10), epochs=epochs)
        checkpoint = Checkpoint(tmp_path / "state", str(epochs))
        trained = machine_of(train_dbm(PIXELS, LABELS, settings, Position(0, 0), checkpoint))
        chances = np.where(BITS[::128, None, :4], PIXELS[:2], 1 - PIXELS[:2]).prod(axis=2) / 2
        logs = [[log_likelihood(trained, v, y) for y in (0, 1)] for v in BITS[::128, :4]]
        return np.sum(chances * logs), -entr(chances).sum()

    (early, limit), (late, _) = likelihood(1), likelihood(30)
    assert early < late < limit < late + 0.25  # Independent units would be 2.7 short.


@pytest.mark.parametrize("finished", [2, 3, 6, 7])
def test_a_killed_run_resumes_to_the_same_machine_on_any_threads(tmp_path, monkeypatch, finished):
    def train(name):
        return train_dbm(PIXELS, LABELS, TINY, Position(0, 0), Checkpoint(tmp_path / name, "a"))

    def counted(_, epochs):
        for epoch in epochs:
            if len(begun) == limit:
                raise KeyboardInterrupt
            begun.append(epoch)
            yield epoch

    undisturbed, begun, limit = train("other"), [], finished
    monkeypatch.setattr(dbm_training, "progress", counted)
    with pytest.raises(KeyboardInterrupt):
        train("state")
    limit = None
    with using_threads(2):
        np.testing.assert_equal(train("state"), undisturbed)
    assert begun == [1, 2, 3] * 3  # Each epoch of each phase ran once.


def test_the_network_starts_as_one_more_round_of_mean_field(tmp_path):
    rows, extractor = np.arange(400), MeanField(stages=(), filters=TINY)
    labels = np.where(rows < 300, LABELS, 99)  # A validation image's label would add classes.
    split = Split(rows, labels, rows >= 300, rows[:0], rows[:0])
    draw = Draw(ImageStore(PIXELS.reshape(-1, 2, 2, 1)), split, Position(0, 0), 48)
    learned = extractor.learning.learn_in_draw(draw, Checkpoint(tmp_path / "state", "a"))
    assert learned["label_weights"].shape == (2, 3)
    units = extractor.refined_inputs(draw.images, rows[5:9], learned).rows(rows[5:9])
    for layer in learned["sigmoid0"], learned["sigmoid1"]:
        units = expit(units @ layer[:-1] + layer[-1])
    expected = machine_of(learned).mean_field(PIXELS[5:9], None, TINY.mean_field_steps + 1)
    assert_allclose(units, expected.second, atol=1e-6)


def test_inputs_that_are_not_probabilities_are_refused(tmp_path):
    with pytest.raises(StretchnetError, match="from 0 to 1"):
        train_dbm(PIXELS - 1, LABELS, TINY, Position(0, 0), Checkpoint(tmp_path / "state", "a"))
