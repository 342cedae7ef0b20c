import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.signal import correlate2d

from stretchnet.backends.cpu.connections import ConnectionConvolution
from stretchnet.backends.cpu.convolution import DirectConvolution
from stretchnet.backends.cpu.fast import FastNetwork
from stretchnet.backends.cpu.simd import padded
from stretchnet.backends.cpu.spectral import SpectralConvolution
from stretchnet.common import StretchnetError
from stretchnet.config.loading import load_configuration
from stretchnet.filters.stretch import Basis, stretched_weights
from stretchnet.network import layers
from stretchnet.network.stages import Stage, shapes, smallest_input
from stretchnet.seeds import Position
from support import random_network

CALTECH = load_configuration({"preset": "paper"}).config.networks["caltech_64_256"]


def test_convolution_is_scipys_correlation(rng):
    maps, bank = rng.normal(size=(2, 7, 9, 3)), rng.normal(size=(4, 4, 3, 5))
    out = layers.convolve(maps, bank)
    for n, j in np.ndindex(2, 5):
        expected = sum(correlate2d(maps[n, ..., i], bank[..., i, j], "valid") for i in range(3))
        assert_allclose(out[n, ..., j], expected)


@pytest.mark.parametrize("border", ["reweight", "zero"])
@pytest.mark.parametrize("floor", [None, 1.0])
def test_normalisation_is_the_papers_formula(rng, border, floor):
    x = rng.normal(size=(6, 11, 3))
    offsets = [(p, q) for p in range(-4, 5) for q in range(-4, 5)]
    window = {(p, q): np.exp(-(p * p + q * q) / (2 * 1.591**2)) for p, q in offsets}

    def weighted(maps):
        out = np.zeros((6, 11, 1))
        for j, k in np.ndindex(6, 11):
            inside = [(p, q) for p, q in offsets if 0 <= j + p < 6 and 0 <= k + q < 11]
            total = 3 * sum(window[o] for o in (inside if border == "reweight" else offsets))
            out[j, k] = sum(window[p, q] * maps[j + p, k + q].sum() for p, q in inside) / total
        return out

    v = x - weighted(x)
    sigma = np.sqrt(weighted(v**2))
    expected = v / np.maximum(floor or sigma.mean(), sigma)
    assert_allclose(layers.normalise(x[None], border, floor or 1, relative=not floor)[0], expected)


@pytest.mark.parametrize(("pooling", "reduce"), [("average", np.mean), ("max", np.max)])
def test_pooling_is_a_loop_over_windows(rng, pooling, reduce):
    maps = rng.normal(size=(1, 10, 8, 2))
    out = layers.pool(maps, pooling, 3, 2)
    assert out.shape == (1, 4, 3, 2)
    for y, x, c in np.ndindex(4, 3, 2):
        assert_allclose(out[0, y, x, c], reduce(maps[0, 2 * y : 2 * y + 3, 2 * x : 2 * x + 3, c]))


@pytest.mark.parametrize("method", [DirectConvolution, SpectralConvolution, ConnectionConvolution])
@pytest.mark.parametrize(
    ("height", "width", "size"), [(8, 8, 3), (9, 12, 4), (12, 7, 7), (1, 1, 1), (19, 45, 9)]
)
def test_each_fast_convolution_equals_the_plain_one(rng, method, height, width, size):
    maps = rng.standard_normal((3, height, width, 4), np.float32)
    bank = rng.standard_normal((size, size, 4, 5), np.float32)
    out = method(padded(bank), maps.shape[1:])(maps.transpose(1, 2, 0, 3))
    assert not out[..., 5:].any()
    out = out[..., :5].transpose(2, 0, 1, 3)
    assert_allclose(out, layers.convolve(maps, bank), atol=1e-4)


def both_passes(images, network):
    basis = np.eye(network[0].size ** 2 * images.shape[3], dtype=np.float32)
    banks = stretched_weights(Basis(basis), network, Position(0, 0, 1))
    fast = FastNetwork(network, banks, images.shape[1:])(images.astype(np.float32))
    assert fast.dtype == np.float32
    return fast, layers.forward(images.astype(np.float32).astype(np.float64), network, banks)


@pytest.mark.parametrize("seed", range(40))
def test_the_fast_pass_equals_the_plain_one_for_any_network(seed):
    rng = np.random.default_rng(seed)
    network = random_network(rng)
    height, width = smallest_input(network) + rng.integers(0, 9, 2)
    fast, plain = both_passes(rng.normal(size=(3, height, width, rng.integers(1, 4))), network)
    assert fast.shape == plain.shape
    assert_allclose(fast, plain, atol=1e-4 * np.abs(plain).max())


def test_the_fast_pass_at_caltechs_size_with_padding_and_flat_images(rng):
    images = np.zeros((4, 143, 143, 1))
    images[0, 30:110] = rng.normal(size=(80, 143, 1))
    images[1] = 0.5
    images[2] = 100 + rng.normal(size=(143, 143, 1))
    fast, plain = both_passes(images, CALTECH)
    assert_allclose(fast, plain, atol=1e-4)
    assert not fast[3].any()


def test_an_images_features_do_not_depend_on_its_batch(rng):
    network = [
        Stage(maps=8, size=3, pool_size=2, pool_stride=2),
        Stage(maps=9, size=3, fan_in=4, pool_size=2),
    ]
    fast = FastNetwork(
        network, stretched_weights(Basis(np.eye(9)), network, Position(0, 0, 1)), (16, 16, 1)
    )
    images = rng.normal(size=(7, 16, 16, 1))
    assert_allclose(fast(images), np.concatenate([fast(i[None]) for i in images]), atol=1e-5)


@pytest.mark.parametrize(
    ("stages", "sides"),
    [
        (CALTECH, [143, 135, 26, 18, 4]),
        (
            [
                Stage(maps=64, size=9, pool_size=8, pool_stride=3),
                Stage(maps=256, size=9, pool_size=5, pool_stride=4),
            ],
            [88, 80, 25, 17, 4],
        ),
        (
            [
                Stage(maps=8, size=5, pool_size=4, pool_stride=4),
                Stage(maps=24, size=6, pool_size=3, pool_stride=3),
            ],
            [96, 92, 23, 18, 6],
        ),
        (
            [
                Stage(maps=32, size=5, pool_size=2, pool_stride=2),
                Stage(maps=64, size=5, pool_size=2, pool_stride=2),
            ],
            [28, 24, 12, 8, 4],
        ),
    ],
)
def test_the_papers_networks_have_the_papers_inner_sizes(stages, sides):
    image, first, second = (shape[0] for shape in shapes(stages, (sides[0], sides[0], 1)))
    assert [image, stages[0].convolved(image), first, stages[1].convolved(first), second] == sides


def test_a_network_too_large_for_its_input_is_refused_with_the_smallest_size():
    assert shapes(CALTECH, (83, 83, 1))[-1] == (1, 1, 256)
    with pytest.raises(StretchnetError, match="at least 83x83"):
        shapes(CALTECH, (143, 82, 1))
    with pytest.raises(StretchnetError, match="stage 1 has fan_in 2"):
        shapes([Stage(maps=4, size=3, fan_in=2)], (9, 9, 1))
