import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import softmax

from stretchnet.classifiers.online_softmax import OnlineSoftmax, starting_weights, visiting_order
from stretchnet.classifiers.selection import Fitted, select_and_refit
from stretchnet.kernels.matrices import LinearKernel


def blobs(rng, scale):
    labels = np.arange(200) % 5
    features = rng.normal(size=(5, 30))[labels] + rng.normal(1, 2, size=(200, 30))
    return (scale * features).astype(np.float32), labels


@pytest.mark.parametrize("scale", [0.02, 1])
def test_it_takes_the_steps_of_a_plain_loop_over_single_images(rng, scale):
    (features, labels), rows = blobs(rng, scale), np.arange(10, 150)
    weights, biases = starting_weights(30, 5).astype(float), np.zeros(5)
    assert 0.014 < np.abs(weights).max() <= 0.015
    for epoch in range(4):
        for row in visiting_order(rows):
            error = softmax(features[row] @ weights + biases) - np.eye(5)[labels[row]]
            weights -= 0.01 / (1 + 0.03 * epoch) * np.outer(features[row], error)
            biases -= 0.01 / (1 + 0.03 * epoch) * error
    (machine,) = OnlineSoftmax(epochs=4).fit(LinearKernel(features), labels[:160], rows, [1])
    assert_allclose(
        machine.logits(features, np.arange(200)), features @ weights + biases, atol=1e-4
    )


def test_validation_chooses_among_multiples_of_the_rate(rng):
    features, labels = blobs(rng, 0.01)
    kernel, rows = LinearKernel(features), np.arange(150)
    _, multiplied = OnlineSoftmax().fit(kernel, labels[:150], rows, [1, 100])
    (direct,) = OnlineSoftmax(learning_rate=1).fit(kernel, labels[:150], rows, [1])
    assert_allclose(multiplied.weights, direct.weights)
    classifier = OnlineSoftmax(c_grid=(0.01, 100))
    fitted = select_and_refit(kernel, labels[:150], rows >= 100, classifier, "accuracy")
    assert fitted.selection["c"] == 100


def test_it_under_fits_small_features_and_survives_being_stored(rng):
    def accuracy(scale):
        (features, labels), classifier = blobs(np.random.default_rng(1), scale), OnlineSoftmax()
        kernel, held_out = LinearKernel(features), np.arange(150) >= 125
        fitted = select_and_refit(kernel, labels[:150], held_out, classifier, "accuracy")
        final = Fitted.restored(classifier, fitted.selection, fitted.arrays()).final
        return np.mean(final.predict(kernel, labels, np.arange(150, 200)) == labels[150:])

    assert accuracy(0.002) < 0.5 < 0.7 < accuracy(0.3)
