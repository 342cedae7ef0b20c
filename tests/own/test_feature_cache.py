import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from stretchnet.estimator.features import Features
from stretchnet.images.feature_cache import PIECE, FeatureCache

COUNT = 2 * PIECE + 5


def filled(images, folder):
    """Each image's value, with its place in its batch and that batch's size."""

    def compute(numbers):
        return np.array([(images[n], place, len(numbers)) for place, n in enumerate(numbers)])

    return FeatureCache(None, images.astype(str), folder).rows("filling", "key", compute)


@pytest.mark.parametrize("kept", [False, True])
def test_an_image_meets_the_same_batch_however_the_images_are_ordered_or_repeated(
    rng, tmp_path, kept
):
    images = rng.permutation(np.arange(COUNT).repeat(rng.integers(1, 4, COUNT)))
    found = filled(images, tmp_path if kept else None)
    assert_array_equal(found[:, 0], images)
    assert_array_equal(found, filled(np.arange(COUNT), None)[images])


def test_products_have_the_same_bits_however_the_images_are_ordered_or_repeated(rng):
    values, digests = rng.normal(size=(37, 2, 300)).astype(np.float32), np.arange(37).astype(str)
    plain = Features(None, list(values.swapaxes(0, 1)), digests).shard(np.arange(37)).matrix()
    assert_allclose(plain, np.einsum("itf,jtf->ij", values, values, dtype=float) / 2, atol=1e-3)
    images = rng.permutation(np.arange(37).repeat(rng.integers(1, 4, 37)))
    rows = rng.permutation(len(images))
    found = Features(None, list(values[images].swapaxes(0, 1)), digests[images]).shard(rows)
    assert_array_equal(found.matrix(), plain[np.ix_(images[rows], images[rows])])


def test_a_later_run_computes_only_the_images_that_are_new_or_whose_file_is_damaged(tmp_path):
    def computed(images):
        asked = []

        def doubled(numbers):
            asked.extend(images[numbers])
            return 2 * images[numbers, None]

        rows = FeatureCache(None, images.astype(str), tmp_path).rows("", "key", doubled)
        assert_array_equal(rows[:, 0], 2 * images)
        return sorted(asked)

    assert computed(np.arange(COUNT)) == list(range(COUNT))
    assert computed(np.arange(COUNT + 3, 4, -1)) == list(range(COUNT, COUNT + 4))
    smallest = min(tmp_path.glob("*/*.npy"), key=lambda path: path.stat().st_size)
    smallest.write_bytes(smallest.read_bytes()[:-4])
    assert computed(np.arange(COUNT + 4)) == list(range(COUNT, COUNT + 4))


@pytest.mark.parametrize(
    ("seen", "serves", "is_noted"),
    [
        (range(20), True, False),
        (range(19, -1, -1), True, True),
        (range(25), True, True),
        (range(26), False, False),
        (range(1, 21), False, False),  # The first image may be a test image now.
    ],
)
def test_what_was_learned_serves_a_few_more_images_and_never_one_fewer(
    tmp_path, seen, serves, is_noted
):
    def learned(seen, value):
        cache = FeatureCache(None, np.arange(30).astype(str), tmp_path)
        found = cache.learned("key", np.array(seen), lambda: {"value": np.array(value)})
        return found["value"], cache.has_earlier_learning

    learned(range(20), 1)
    assert learned(seen, 2) == (1 if serves else 2, is_noted)
