"""A second back end gets the heavy work, and gives the results of the first."""

import threading
from collections import defaultdict

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from stretchnet import StretchedClassifier
from stretchnet.backends.cpu.backend import Cpu
from stretchnet.backends.current import backend, using_backend
from stretchnet.classifiers.ridge import Ridge
from stretchnet.classifiers.selection import select_and_refit
from stretchnet.datasets.store import ImageStore
from stretchnet.filters.uniform import Random
from stretchnet.kernels.matrices import ExactKernel
from stretchnet.network import layers
from stretchnet.network.stages import Stage, pack, shapes
from stretchnet.parallel import using_threads
from stretchnet.refinement.trainable import Recogniser
from stretchnet.seeds import Position
from support import sample_digits


class PlainPass:
    def __init__(self, stages, weights, image, note):
        self.stages, self.weights, self.note = stages, weights, note
        self.output_shape = shapes(stages, image)[-1]

    def __call__(self, images):
        self.note("forward")
        self.images = images.astype(np.float32)
        return layers.forward(self.images, self.stages, self.weights).astype(np.float32)

    def backward(self, grad):
        self.note("backward")
        return layers.backward(self.images, self.stages, self.weights, grad)[1]

    def load(self, weights):
        self.weights = weights


class Plain(Cpu):
    """The plain layers and NumPy's solver. It notes the threads that call each operation."""

    def __init__(self):
        self.callers = defaultdict(set)

    def note(self, operation):
        self.callers[operation].add(threading.current_thread())

    def forward_pass(self, stages, weights, image):
        return PlainPass(stages, weights, image, self.note)

    trainable_pass = forward_pass

    def inner_products(self, left, right):
        self.note("inner_products")
        return np.inner(left, right)

    def solve_positive(self, matrix, targets):
        self.note("solve_positive")
        return np.linalg.solve(matrix, targets)

    def solve_with_diagonal(self, matrix, targets):
        self.note("solve_with_diagonal")
        return np.linalg.solve(matrix, targets), np.linalg.inv(matrix).diagonal()


@pytest.fixture
def on_both(monkeypatch):
    """Gives `work`'s result on `cpu`; its result on `Plain`, with `cpu` barred; and the callers."""

    def compare(work):
        expected, plain = work(), Plain()
        with monkeypatch.context() as patch, using_backend(plain):
            for name in [name for name in vars(Plain) if name in vars(Cpu) and name[0] != "_"]:
                patch.setattr(Cpu, name, lambda *_, name=name: pytest.fail(f"cpu's {name} ran."))
            return expected, work(), plain.callers

    return compare


@pytest.fixture
def pixels():
    images, labels = sample_digits("train", 150)
    return ExactKernel(images.reshape(150, -1) / 255), labels.astype(int)


def test_the_estimator_fits_and_decides_on_the_chosen_back_end(on_both):
    def decisions():
        model = StretchedClassifier(network="auto", iterations=2).fit(*sample_digits("train", 40))
        return model.decision_function(sample_digits("t10k", 8)[0])

    expected, found, callers = on_both(decisions)
    assert callers.keys() >= {"forward", "inner_products", "solve_positive"}
    assert_allclose(found, expected, atol=1e-4)


def test_a_refinement_gradient_comes_from_the_chosen_back_end(on_both, rng):
    shared = {"tanh": True, "rectifier": "abs", "pool_size": 2, "pool_stride": 2}
    network = [Stage(maps=4, size=3, **shared), Stage(maps=6, size=3, fan_in=2, **shared)]
    images, labels = rng.standard_normal((5, 14, 14, 1), np.float32), np.arange(5) % 3
    sizes = {"mean": 24, "dense0": (24, 3), "bias0": 3}
    head = {name: rng.standard_normal(size, np.float32) for name, size in sizes.items()}
    learner, store = Random(bias_scale=0.5), ImageStore(images)
    first, later = (
        pack(learner.learn_weights(store, np.arange(5), network, Position(0, draw)))
        | head
        | {"scale": np.float32(3)}
        for draw in (0, 1)
    )
    (loss, expected), (same_loss, found), callers = on_both(
        lambda: Recogniser(network, first, store.shape).gradients(later, images, labels)
    )
    assert callers.keys() == {"forward", "backward"}
    assert same_loss == pytest.approx(loss, rel=1e-5)
    assert found.keys() == expected.keys() == later.keys() - {"mean", "scale"}
    found["bank1"] *= later["bank1"] != 0
    for name, gradient in expected.items():
        assert_allclose(found[name], gradient, atol=1e-4 * np.abs(gradient).max())


def test_leaving_one_out_solves_on_the_chosen_back_end(on_both, pixels):
    ridge, held_out = Ridge(leave_one_out=True), np.arange(150) % 5 == 0
    expected, found, callers = on_both(
        lambda: select_and_refit(*pixels, held_out, ridge, "accuracy")
    )
    assert callers.keys() == {"inner_products", "solve_positive", "solve_with_diagonal"}
    assert found.selection == expected.selection
    assert_allclose(found.final.weights, expected.final.weights, atol=1e-10)


def test_a_jobs_threads_use_its_back_end(on_both, pixels):
    (kernel, labels), train = pixels, np.arange(100)

    def fit_and_predict():
        with using_threads(2):
            (machine,) = Ridge(scheme="one_vs_one").fit(kernel, labels[train], train, [10])
            return machine.weights, machine.predict(kernel, labels[train], np.arange(100, 150))

    expected, found, callers = on_both(fit_and_predict)
    assert callers.keys() == {"inner_products", "solve_positive"}
    assert threading.current_thread() not in set.union(*callers.values())
    assert_allclose(found[0], expected[0], atol=1e-10)
    assert_array_equal(found[1], expected[1])


def test_the_earlier_back_end_returns_even_after_an_error():
    with using_backend(outer := Plain()):
        with pytest.raises(TypeError, match="coding_pass"), using_backend(Plain()):
            backend().coding_pass()
        assert backend() is outer
    assert type(backend()) is Cpu
