import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

from stretchnet.common import StretchnetError
from stretchnet.datasets.preprocess import Preprocessing
from stretchnet.datasets.splits import Protocol, draw_split
from stretchnet.network.layers import normalise

PAPER = Preprocessing(resize=151, standardise=True, normalise=True)
NAMES = ["background", "ant", "bee"]
LABELS = np.repeat([0, 1, 2], [50, 31, 80])
NO_TEST_SET = np.zeros(len(LABELS), bool)
CALTECH = Protocol(
    train_per_class=30, validation_per_class=5, test_per_class=30, exclude=("background",)
)


def test_an_image_keeps_its_aspect_and_is_padded_centrally(rng):
    out = PAPER(rng.integers(256, size=(200, 302, 3), dtype=np.uint8))
    assert (out.shape, out.dtype) == ((143, 143, 1), np.float32)
    assert np.flatnonzero(out.any(axis=(1, 2))).tolist() == list(range(25, 25 + 92))
    assert out.any(axis=(0, 2)).all()


def test_the_steps_are_the_papers_in_the_papers_order(rng):
    image = rng.integers(256, size=(151, 151, 1), dtype=np.uint8)
    standard = (image - image.mean()) / image.std()
    assert_allclose(
        PAPER(image),
        normalise(standard[None], "reweight", 1, relative=False)[0, 4:-4, 4:-4],
        atol=1e-5,
    )


def test_grey_is_pillows_and_stereo_pairs_stay_apart(rng):
    image = rng.integers(256, size=(5, 5, 3), dtype=np.uint8)
    assert_allclose(
        255 * Preprocessing()(image)[..., 0], Image.fromarray(image).convert("L"), atol=0.51
    )
    assert_allclose(255 * Preprocessing()(image[..., :2]), image[..., :2], atol=1e-4)


@pytest.mark.parametrize("shape", [(200, 300, 1), (96, 96, 3), (1000, 1, 1), (1, 1, 1)])
@pytest.mark.parametrize("level", [0, 77, 255])
def test_flat_images_of_any_shape_become_zero(shape, level):
    assert_allclose(PAPER(np.full(shape, level, np.uint8)), np.zeros((143, 143, 1)), atol=1e-6)


@pytest.mark.parametrize("draw", range(5))
def test_the_caltech_protocol(draw):
    split = draw_split(LABELS, NO_TEST_SET, NAMES, CALTECH, 0, draw)
    assert np.bincount(split.train_labels).tolist() == [30, 30]
    assert np.bincount(split.train_labels[split.held_out]).tolist() == [5, 5]
    assert np.bincount(split.test_labels).tolist() == [1, 30]
    assert not set(split.train) & set(split.test)
    assert_array_equal(LABELS[split.train], split.train_labels + 1)
    assert_array_equal(LABELS[split.test], split.test_labels + 1)


def test_splits_repeat_and_differ_by_seed_and_draw():
    positions = [(0, 0), (0, 0), (0, 1), (1, 0)]
    trains = [tuple(draw_split(LABELS, NO_TEST_SET, NAMES, CALTECH, *p).train) for p in positions]
    assert trains[0] == trains[1]
    assert len(set(trains)) == 3


def test_an_official_test_set_is_kept_and_training_subsets_are_nested():
    is_test = np.arange(len(LABELS)) % 3 == 0
    small, large = (
        draw_split(
            LABELS, is_test, NAMES, Protocol(train_per_class=n, validation_per_class=2), 0, 0
        )
        for n in (5, 15)
    )
    assert_array_equal(small.test, np.flatnonzero(is_test))
    assert set(small.train) < set(large.train) < set(np.flatnonzero(~is_test))


def test_validation_holds_out_whole_objects():
    labels, toys = np.arange(120) % 2, np.arange(120) // 20
    split = draw_split(labels, toys == 5, ["a", "b"], Protocol(validation_per_class=7), 0, 0, toys)
    objects = 10 * split.train_labels + toys[split.train]
    assert len(set(objects[split.held_out])) == 2
    assert not set(objects[split.held_out]) & set(objects[~split.held_out])


def test_all_classes_that_are_too_small_are_named():
    with pytest.raises(StretchnetError, match=r"'background' has 50 .* needs 51.*'ant' has 31"):
        draw_split(
            LABELS, NO_TEST_SET, NAMES, Protocol(train_per_class=50, validation_per_class=5), 0, 0
        )
    with pytest.raises(StretchnetError, match="two classes"):
        draw_split(
            LABELS,
            NO_TEST_SET,
            NAMES,
            Protocol(train_per_class=9, validation_per_class=5, exclude=tuple(NAMES[:2])),
            0,
            0,
        )
