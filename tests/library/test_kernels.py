import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from numpy.testing import assert_allclose, assert_array_equal

from stretchnet.backends.cpu.fast import FastNetwork
from stretchnet.common import DamagedFileError
from stretchnet.extractors.dense import narrowed
from stretchnet.files import save_bundle
from stretchnet.filters.stretch import Basis, stretch, stretched_weights
from stretchnet.kernels import tiles
from stretchnet.kernels.last_layers.arc_cosine import arc_cosine
from stretchnet.kernels.matrices import ExactKernel, Finish, StoredKernel
from stretchnet.kernels.shards import Shard, linear_kernel, read_shards, running_averages
from stretchnet.network.stages import Stage
from stretchnet.seeds import Position


def whole_kernel(x):
    return arc_cosine(x @ x.T, (x * x).sum(1), (x * x).sum(1))


def test_arc_cosine_at_known_angles():
    x = np.array([[2.0, 0], [0, 3], [-1, 0], [0, 0], [1, 1]])
    diagonal = 2 * (1 + 3 * np.pi / 4) / (2 * np.pi)
    assert_allclose(whole_kernel(x)[0], [2, 6 / (2 * np.pi), 0, 0, diagonal], atol=1e-12)


@pytest.mark.parametrize("scale", [1e-12, 1, 1e12])
def test_zero_and_identical_vectors_give_a_finite_positive_kernel(rng, scale):
    x = (scale * rng.normal(size=(30, 7))).astype(np.float32)
    x[:5], x[5:15] = 0, x[15]
    kernel = whole_kernel(x).astype(float) / scale**2
    assert not kernel[:5].any()
    assert_allclose(kernel[5:16, 5:16], kernel[15, 15], rtol=1e-5)
    assert np.linalg.eigvalsh(kernel).min() > -1e-5 * kernel.max()


@pytest.mark.parametrize(("inputs", "units"), [(5, 3), (4, 7)])
def test_theorem_4_1_is_the_limit_of_finite_stretching(rng, inputs, units):
    x, basis = rng.normal(size=(6, inputs)), rng.normal(size=(inputs, units))
    hidden = np.maximum(x @ stretch(Basis(basis), 400_000, rng).matrix, 0)
    exact = ExactKernel(x @ narrowed(Basis(basis)).matrix).among(np.arange(6))
    assert_allclose(hidden @ hidden.T, exact, atol=0.01 * exact.max())


def test_algorithm_1_converges_to_the_exact_pooled_kernel(rng):
    images, basis = rng.normal(size=(4, 5, 5, 1)), rng.normal(size=(9, 5))
    network = [Stage(maps=500, size=3, normalise=False, pool_size=3)]
    patches = sliding_window_view(images[..., 0], (3, 3), axis=(1, 2)).reshape(36, 9)
    exact = whole_kernel(patches @ basis).reshape(4, 9, 4, 9).mean(axis=(1, 3))

    def shard(iteration):
        fast = FastNetwork(
            network, stretched_weights(Basis(basis), network, Position(0, 0, iteration)), (5, 5, 1)
        )
        features = fast(images).reshape(4, -1)
        return linear_kernel(features, features[:0])

    averages = running_averages(map(shard, range(1, 201)))
    errors = [np.abs(average.matrix() - exact).max() / exact.max() for average in averages]
    assert errors[-1] < 0.01
    assert errors[-1] < errors[0] / 3


def test_blocks_equal_the_whole_kernel_across_tile_borders(rng, monkeypatch):
    monkeypatch.setattr(tiles, "TILE", 7)
    x = rng.standard_normal((40, 5), np.float32)
    whole, rows, columns = whole_kernel(x), rng.permutation(40)[:23], rng.permutation(25)[:17]
    for kernel in (
        ExactKernel(x),
        StoredKernel.from_shard(linear_kernel(x[:25], x[25:]), Finish()),
    ):
        assert_allclose(kernel.between(rows, columns), whole[np.ix_(rows, columns)], atol=1e-5)
        assert_allclose(kernel.among(columns), whole[np.ix_(columns, columns)], atol=1e-5)
        assert_allclose(kernel.diagonal(columns), whole[columns, columns], rtol=1e-5)


@pytest.mark.parametrize("tested", [0, 1, 9])
@pytest.mark.parametrize(
    ("tile", "count"),
    [
        *((7, n) for n in (1, 2, 6, 7, 8, 14, 15, 23)),
        *((tiles.TILE, tiles.TILE + n) for n in (-1, 0, 1)),
    ],
)
def test_a_shard_packs_the_lower_triangle_and_unpacks_the_whole_product(
    rng, monkeypatch, tile, count, tested
):
    monkeypatch.setattr(tiles, "TILE", tile)
    # Small whole numbers, whose sums are exact in any order.
    x = rng.integers(-99, 100, (count + tested, 5)).astype(np.float32)
    shard, expected = linear_kernel(x[:count], x[count:]), x @ x[:count].T
    assert_array_equal(shard.triangle, expected[np.tril_indices(count)], strict=True)
    assert_array_equal(shard.matrix(), expected, strict=True)
    assert_array_equal(shard.squares, (x * x).sum(axis=1))


def test_a_product_past_2_to_the_31_entries_comes_in_small_correct_tiles(rng):
    x, covered = rng.standard_normal((47_000, 2), np.float32), 0
    for rows, columns, tile in tiles.product_tiles(x):
        assert tile.size <= 2**20
        assert abs(tile[-1, -1] - x[rows][-1] @ x[columns][-1]) < 1e-4
        covered += tile.size * (1 if rows == columns else 2)
    assert covered == 47_000**2 > 2**31


def test_the_average_is_the_kernel_of_the_joined_features_in_any_order(rng):
    features = rng.standard_normal((5, 9, 4), np.float32)
    joined = np.hstack(features) / np.sqrt(5)
    for order in range(5), [3, 0, 4, 2, 1]:
        *_, last = running_averages(linear_kernel(f[:6], f[6:]) for f in features[list(order)])
        assert_allclose(
            StoredKernel.from_shard(last, Finish()).matrix, whole_kernel(joined)[:, :6], atol=1e-6
        )


@pytest.mark.parametrize("key", ["split", "draw", "filters", "network", "seed", "iteration"])
def test_a_foreign_shard_of_the_right_shape_is_refused(tmp_path, key):
    origin = {"split": "a", "draw": 0, "filters": "b", "network": [], "seed": 0}
    paths = [tmp_path / "1.npz", tmp_path / "2.npz"]
    arrays = Shard(np.ones(3), np.ones((2, 2)), np.ones(4))._asdict()
    save_bundle(paths[0], {"origin": {**origin, "iteration": 1}}, arrays)
    save_bundle(paths[1], {"origin": {**origin, "iteration": 2, key: 1}}, arrays)
    with pytest.raises(DamagedFileError, match=f"2.npz is a shard of another {key}"):
        list(read_shards(paths, origin))
