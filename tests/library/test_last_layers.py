"""Each last layer is the limit of a wide random network, which is built here."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from stretchnet.kernels.last_layers.base import LastLayer
from stretchnet.kernels.last_layers.repeated import Repeated
from stretchnet.kernels.last_layers.tangent import Tangent
from stretchnet.methods import methods_of

WIDTH = 3000


def kernel_of(layer, x):
    squares = np.sum(x**2, axis=1)
    return layer(x @ x.T, squares, squares)


def wide_network(rng, x, depth):
    """Each layer's input, ending with the last features; and each hidden layer's weights."""
    inputs, matrices = [x], []
    for _ in range(depth):
        matrices.append(rng.standard_normal((inputs[-1].shape[1], WIDTH)))
        inputs.append(np.maximum(inputs[-1] @ matrices[-1], 0) / WIDTH**0.5)
    return inputs, matrices


@pytest.mark.parametrize("depth", [1, 2, 3])
def test_repeated_steps_are_the_products_after_wide_layers(rng, depth):
    x = rng.normal(size=(5, 4))
    ends = [wide_network(rng, x, depth)[0][-1] for _ in range(4)]
    found = kernel_of(Repeated(depth=depth), x)
    assert_allclose(found, np.mean([end @ end.T for end in ends], axis=0), atol=0.06 * found.max())


@pytest.mark.parametrize("depth", [1, 2])
def test_the_tangent_kernel_is_the_products_of_a_wide_networks_gradients(rng, depth):
    x, repeats = rng.normal(size=(5, 4)), 4
    expected = np.zeros((5, 5))
    for _ in range(repeats):
        inputs, matrices = wide_network(rng, x, depth)
        expected += inputs[-1] @ inputs[-1].T
        backward = np.tile(rng.standard_normal(WIDTH), (5, 1))
        for layer in reversed(range(depth)):
            backward = backward * (inputs[layer + 1] > 0) / WIDTH**0.5
            expected += (backward @ backward.T) * (inputs[layer] @ inputs[layer].T)
            backward = backward @ matrices[layer].T
    found = kernel_of(Tangent(depth=depth), x)
    assert_allclose(found, expected / repeats, atol=0.06 * found.max())


@pytest.mark.parametrize("method", methods_of(LastLayer).values())
def test_a_layers_diagonal_is_its_kernels_and_a_zero_vector_gives_zero(rng, method):
    x = rng.normal(size=(150, 6)) * np.arange(150)[:, None]
    kernel = kernel_of(method(), x)
    assert_allclose(method().diagonal(np.sum(x**2, axis=1)), kernel.diagonal(), rtol=1e-6)
    assert not kernel[0].any()
    assert np.linalg.eigvalsh(kernel).min() > -1e-9 * kernel.max()
