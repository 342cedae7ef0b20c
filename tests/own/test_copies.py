"""Clear copies of a picture, and how pairs are kept on one side of a split."""

import io
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from scipy.fft import rfft

from stretchnet.datasets.group_splits import smaller_sets
from stretchnet.datasets.grouping import components
from stretchnet.images.specimens.copies import ANGLES, RINGS, copies_among, mismatch, rings
from stretchnet.images.specimens.finding import Likeness, keep_together
from stretchnet.images.survey import Collection, survey
from support import sample_digits, write_class_folders


def blotches(rng, size=(120, 90)):
    cells = rng.integers(0, 256, (rng.integers(14, 24), rng.integers(14, 24)), np.uint8)
    return Image.fromarray(cells).resize(size, Image.Resampling.BICUBIC)


def encoded(image):
    image.save(content := io.BytesIO(), "jpeg", quality=40)
    return Image.open(content)


EDITS = {
    "flipped": lambda image: image.transpose(Image.Transpose.FLIP_TOP_BOTTOM),
    "on its side": lambda image: image.transpose(Image.Transpose.ROTATE_90),
    "turned": lambda image: image.rotate(37, Image.Resampling.BILINEAR),
    "halved": lambda image: image.reduce(2),
    "squeezed": lambda image: image.resize((224, 224)),
    "re-exposed": lambda image: image.point(lambda value: 30 + 200 * (value / 255) ** 0.8),
    "re-encoded": encoded,
}


def find_copies(surveyed):
    return Likeness.of(surveyed.images, grouped=True).copies


def pairs_among(images, side):
    return copies_among([rings(np.atleast_3d(image), side) for image in images]).tolist()


def test_each_kind_of_copy_is_paired_with_its_original_and_nothing_else_is(rng):
    originals = [blotches(rng) for _ in range(30)]
    copies = [edit(image) for edit, image in zip(EDITS.values(), originals, strict=False)]
    blank = [np.full((90, 120), level) for level in (0, 0, 7, 255)]
    found = pairs_among([*originals, *copies, *blank, np.ones((1, 1)), np.ones((1, 900))], 120)
    assert sorted(found) == [[i, 30 + i] for i in range(len(EDITS))]


def test_twenty_copies_of_each_picture_form_one_chain_each(rng):
    originals = [blotches(rng, (80, 80)) for _ in range(6)]
    turned = [i.rotate(18 * k, Image.Resampling.BILINEAR) for i in originals for k in range(20)]
    chains = components(np.array(pairs_among(turned, 80)), 120)
    assert chains.tolist() == np.arange(6).repeat(20).tolist()


def test_digits_that_people_wrote_alike_are_not_copies():
    assert pairs_among(sample_digits("train", 300)[0], 28) == []


def test_stripes_that_differ_only_in_angle_and_noise_are_not_copies():
    write_class_folders(Path("data"), ["a", "b", "c"], 12)
    assert not len(find_copies(survey(Collection("data"))))


def test_the_mismatch_is_that_of_trying_each_angle_and_mirror(rng):
    waves = np.exp(2j * np.pi * np.outer(np.arange(1, 4), np.arange(ANGLES)) / ANGLES)
    views = (rng.normal(size=(2, RINGS, 3, 2)) @ [1, 1j] @ waves).real
    views /= np.linalg.norm(views, axis=(1, 2), keepdims=True)
    best = max(
        np.sum(views[0] * np.roll(views[1, :, ::way], step, axis=1))
        for way in (1, -1)
        for step in range(ANGLES)
    )
    assert mismatch(rfft(views), np.array([[0, 1]])).min() == pytest.approx(1 - best, abs=1e-3)


def test_a_survey_s_copies_leave_out_the_exact_ones_that_it_has_joined(rng):
    for number in range(12):
        Path("data", "ab"[number % 2]).mkdir(parents=True, exist_ok=True)
        (image := blotches(rng)).save(f"data/{'ab'[number % 2]}/{number}.png")
    image.save("data/b/exact.bmp")
    encoded(Image.open("data/a/0.png")).save("data/b/near.png")
    surveyed = survey(Collection("data"))
    names = [[surveyed.entries[image].given for image in pair] for pair in find_copies(surveyed)]
    assert list(map(sorted, names)) == [["a/0.png", "b/near.png"]]


def test_a_test_image_s_copy_and_that_copy_s_copy_leave_the_training_set():
    grouping = keep_together(np.array([[0, 10], [0, 2], [1, 3]]), np.arange(12) >= 10)
    assert np.flatnonzero(grouping.left_out).tolist() == [0, 2]
    assert grouping.groups.tolist() == [0, 1, 0, 1, 2, 3, 4, 5, 6, 7, 0, 8]


def test_smaller_training_sets_have_whole_groups_and_every_class(rng):
    labels, groups = np.repeat([0, 1, 2], [160, 78, 2]), np.arange(240) // 2
    for share in 2, 4, 8:
        for kept in smaller_sets(labels, groups, share, rng):
            assert set(labels[kept]) == {0, 1, 2}
            assert not set(groups[kept]) & set(groups[~kept])
            assert kept.sum() == pytest.approx(240 / share, abs=4)
