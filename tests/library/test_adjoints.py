"""Each plain adjoint against finite differences, and the fused backward pass against them."""

from itertools import pairwise

import numpy as np
import pytest
from numpy.testing import assert_allclose

from stretchnet.backends.cpu import loops
from stretchnet.backends.cpu.fast import FastNetwork
from stretchnet.network import layers
from stretchnet.network.stages import Filters, Stage, pack, shapes, smallest_input, unpack
from stretchnet.refinement.trainable import Dropout, Recogniser
from support import random_network


def assert_gradient(function, point, claimed, rng, step=1e-6, tolerance=1e-5):
    """`claimed` predicts the change of a scalar function along three random directions."""
    for _ in range(3):
        direction = rng.normal(size=point.shape)
        change = (function(point + step * direction) - function(point - step * direction)) / (
            2 * step
        )
        assert abs(change - np.vdot(claimed, direction)) <= tolerance * np.linalg.norm(claimed)


@pytest.fixture
def maps(rng):
    return rng.normal(size=(2, 11, 12, 3)) * np.linspace(0.1, 2, 12)[:, None]


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        *(("rectify", [kind]) for kind in ("relu", "abs", "none")),
        *(("normalise", [border, floor]) for border in ("reweight", "zero") for floor in (1, 0.6)),
        *(
            ("pool", [kind, *window])
            for kind in ("average", "max")
            for window in [(3, 2), (2, 2), (2, 3)]
        ),
    ],
)
def test_layers_without_weights(maps, rng, name, arguments):
    layer, adjoint = getattr(layers, name), getattr(layers, f"{name}_adjoint")
    grad = rng.normal(size=layer(maps, *arguments).shape)
    claimed = adjoint(maps, *arguments, grad)
    assert_gradient(lambda x: np.vdot(layer(x, *arguments), grad), maps, claimed, rng)


@pytest.mark.parametrize(
    ("name", "shape", "arguments"),
    [("convolve", (4, 4, 3, 5), []), ("squash", (3,), [True]), ("squash", (3,), [False])],
)
def test_layers_with_weights(maps, rng, name, shape, arguments):
    layer, adjoint = getattr(layers, name), getattr(layers, f"{name}_adjoint")
    weights = rng.normal(size=shape)
    grad = rng.normal(size=layer(maps, weights, *arguments).shape)
    d_maps, d_weights = adjoint(maps, weights, *arguments, grad)
    assert_gradient(lambda x: np.vdot(layer(x, weights, *arguments), grad), maps, d_maps, rng)
    assert_gradient(lambda w: np.vdot(layer(maps, w, *arguments), grad), weights, d_weights, rng)


def random_problem(network, rng):
    height, width = smallest_input(network) + rng.integers(2, 9, 2)
    images = rng.standard_normal((3, height, width, 2), np.float32).astype(float)
    chain = shapes(network, images.shape[1:])
    weights = [
        Filters(
            rng.normal(size=(s.size, s.size, shape[2], s.maps)) / s.size,
            rng.normal(1, 0.7, s.maps),
            rng.normal(size=s.maps) if s.size % 2 else None,
        )
        for s, shape in zip(network, chain, strict=False)
    ]
    return images, weights, rng.normal(size=(3, *chain[-1]))


@pytest.mark.parametrize("seed", range(24))
def test_whole_networks_plain_and_fused(seed):
    rng = np.random.default_rng(seed)
    network = random_network(rng)
    images, weights, grad = random_problem(network, rng)
    d_images, d_weights = layers.backward(images, network, weights, grad)
    assert_gradient(
        lambda x: np.vdot(layers.forward(x, network, weights), grad),
        images,
        d_images,
        rng,
        1e-8,
        1e-4,
    )

    fast = FastNetwork(network, random_problem(network, rng)[1], images.shape[1:], trainable=True)
    fast.load(weights)
    fast.passes[0].convolve.group = 2  # So that the images come in groups of unequal size.
    fast(images)
    fused = pack(fast.backward(grad))
    for name, expected in pack(d_weights).items():

        def loss(value, name=name):
            return np.vdot(
                layers.forward(images, network, unpack(pack(weights) | {name: value})), grad
            )

        assert_gradient(loss, pack(weights)[name], expected, rng, 1e-8, 1e-4)
        assert_allclose(fused[name], expected, atol=1e-3 * np.abs(expected).max())


@pytest.mark.parametrize(("count", "maps"), [(1, 5), (16, 48), (37, 128)])
def test_a_connection_table_gives_the_plain_gradients_of_its_own_filters(rng, count, maps):
    network = [Stage(maps=n, size=3, tanh=True, rectifier="none", pool_size=2) for n in (9, maps)]
    images, (first, second), _ = random_problem(network, rng)
    images, table = rng.normal(size=(count, *images.shape[1:])), rng.random((9, maps)) < 0.3
    table[4] = table[:, 1] = table[:, 64:] = False  # An unread input, and outputs that read none.
    fast = FastNetwork(network, [first, second], images.shape[1:], trainable=True)
    fast.load(weights := [first, second._replace(bank=second.bank * table)])
    grad = layers.forward(images, network, weights)
    assert_allclose(fast(images), grad, atol=1e-4)
    plain = pack(layers.backward(images, network, weights, grad)[1])
    plain["bank1"] *= table
    for name, found in pack(fast.backward(grad)).items():
        assert_allclose(found, plain[name], atol=1e-3 * np.abs(plain[name]).max())


@pytest.mark.parametrize("rows", [[0], slice(5, 9), [15], [1, 12]])
@pytest.mark.parametrize("columns", [slice(0, 7), slice(0, 1), slice(3, 4), slice(6, 7)])
def test_skipping_padding_changes_neither_pass(rng, rows, columns):
    network, images = [Stage(maps=4, size=3, tanh=True, rectifier="none")], np.zeros((2, 16, 7, 1))
    images[:, rows, columns] = rng.normal(size=images[:, rows, columns].shape)
    weights, grad = [Filters.of(rng.normal(size=(3, 3, 1, 4)))], rng.normal(size=(2, 14, 5, 4))
    fast = FastNetwork(network, weights, images.shape[1:], trainable=True)
    assert_allclose(fast(images), layers.forward(images, network, weights), atol=1e-4)
    (plain,) = layers.backward(images, network, weights, grad)[1]
    assert_allclose(fast.backward(grad)[0].bank, plain.bank, atol=1e-3)


@pytest.mark.parametrize("pooling", ["average", "max"])
@pytest.mark.parametrize("level", [0.0, 0.5])
def test_black_and_flat_images_give_finite_gradients(rng, pooling, level):
    network = [Stage(maps=4, size=3, tanh=True, rectifier="abs", pooling=pooling, pool_size=2)] * 2
    images, weights, grad = random_problem(network, rng)
    images[:], weights = level, [Filters(own.bank, own.gain) for own in weights]
    fast = FastNetwork(network, weights, images.shape[1:], trainable=True)
    fast(images)
    d_images, plain = layers.backward(images, network, weights, grad)
    found = [d_images, *pack(plain).values(), *pack(fast.backward(grad)).values()]
    assert all(np.isfinite(gradient).all() for gradient in found)


@pytest.mark.parametrize("recentre", [False, True])
@pytest.mark.parametrize(("hidden", "dropped"), [(False, 0), (True, 0), (True, 0.3)])
def test_the_loss_of_network_and_classifier(rng, hidden, dropped, recentre):
    network = [Stage(maps=4, size=3, tanh=True, rectifier="none", pool_size=2, pool_stride=2)]
    images, weights, grad = random_problem(network, rng)
    width, labels = grad[0].size, np.array([2, 0, 1])
    sides = [width, 5, 4, 3] if hidden else [width, 3]
    sizes = {"mean": width} | {f"dense{i}": pair for i, pair in enumerate(pairwise(sides))}
    sizes |= {f"bias{i}": side for i, side in enumerate(sides[1:])}
    parameters = pack(weights) | {n: rng.normal(size=s) for n, s in sizes.items()} | {"scale": 9.0}

    def loss(p):
        noise = np.random.default_rng(5)

        def thinned(units):
            return units * (noise.random(units.shape, np.float32) >= dropped) / (1 - dropped)

        x = (thinned(layers.forward(images, network, unpack(p)).reshape(3, -1)) - p["mean"]) / 9
        if recentre:
            x = (x - x.mean(axis=0)) / np.sqrt(np.trace(np.cov(x.T)))
        x = x @ p["dense0"] + p["bias0"]
        for i in (1, 2) if hidden else ():
            x = (2 * thinned(1 / (1 + np.exp(-2 * x))) - 1) @ p[f"dense{i}"] + p[f"bias{i}"]
        return np.mean(np.log(np.exp(x).sum(axis=1)) - x[range(3), labels])

    value, found = Recogniser(network, parameters, images.shape[1:], recentre).gradients(
        parameters, images, labels, Dropout(dropped, dropped, np.random.default_rng(5))
    )
    assert value == pytest.approx(loss(parameters), rel=1e-5)
    assert found.keys() == parameters.keys() - {"mean", "scale"}
    for name, claimed in found.items():
        assert_gradient(
            lambda v, n=name: loss(parameters | {n: v}),
            parameters[name],
            claimed,
            rng,
            tolerance=1e-3,
        )


def test_the_compiled_tanh():
    x = np.concatenate([np.linspace(-12, 12, 20001), [1e-20, 1e30, -np.inf, np.nan]]).astype(
        np.float32
    )
    ours = x.copy()
    loops.tanh(ours)
    assert_allclose(ours, np.tanh(x.astype(float)), rtol=5e-7)
