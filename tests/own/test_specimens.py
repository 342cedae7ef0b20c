"""Which images are taken for one specimen: by their looks, and by what names them."""

import csv
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from stretchnet.common import StretchnetError
from stretchnet.datasets.grouping import components
from stretchnet.estimator.inputs import image_set
from stretchnet.images.reading import Reading
from stretchnet.images.specimens.finding import (
    Likeness,
    keep_together,
    refuse_too_few,
    specimens_of,
)
from stretchnet.images.specimens.look_alikes import find_look_alikes
from stretchnet.images.specimens.signatures import SQUARE_POSES, distances_among
from stretchnet.images.survey import Collection, survey
from support import sample_digits


def distances(rng, specimens, labels):
    """Of features that are a class's, plus a specimen's, plus a shot's."""
    of_class, of_specimen, of_shot = rng.normal(size=(3, len(labels), 200))
    features = of_class[labels] + 1.5 * of_specimen[specimens] + 0.7 * of_shot
    features /= np.linalg.norm(features, axis=1, keepdims=True)
    return (1 - features @ features.T).clip(0)


@pytest.mark.parametrize(
    "shots", [[2] * 150, [15] * 20, [3] * 6, [30] * 8, [90, 60, 5, 30, 5, 5], [40, 40], [1] * 90]
)
def test_specimens_are_found_whatever_their_number_of_shots(rng, shots):
    specimens = np.arange(len(shots)).repeat(shots)
    pairs = find_look_alikes(distances(rng, specimens, specimens % 2), specimens % 2)
    assert components(pairs, len(specimens)).tolist() == specimens.tolist()


def test_one_pair_is_found_among_classes_of_any_size_and_blank_images_are_none(rng):
    labels, specimens = np.repeat([0, 1, 2, 3], [300, 8, 2, 1]), np.arange(311)
    specimens[290] = 7
    assert find_look_alikes(distances(rng, specimens, labels), labels).tolist() == [[7, 290]]
    for same in np.ones((311, 311)), np.zeros((311, 311)):
        assert not len(find_look_alikes(same, labels))


def test_a_distance_is_that_of_trying_each_pair_of_poses(rng):
    signatures = rng.normal(size=(5, 10, 30)).astype(np.float16) / 6
    cosines = np.einsum("ipv,jqv->ijpq", signatures, signatures, dtype=float)
    best = cosines[:, :, [0, 8, 9], :SQUARE_POSES].max(axis=(2, 3))
    np.testing.assert_allclose(distances_among(signatures), 1 - np.maximum(best, best.T), atol=2e-3)


def groups_among(images, labels):
    checked = image_set(images, np.arange(len(images)), Reading())
    pairs = Likeness.of(checked, grouped=False).pairs(labels)
    return specimens_of([checked.digests], pairs).together(checked.is_test).groups


def shot(rng, scene, tilt):
    """A noisy crop, which is flipped, turned and exposed at random."""
    left, top = rng.uniform(8, 14, 2)
    box = left, top, left + (side := rng.uniform(44, 50)), top + side
    view = scene.rotate(rng.uniform(-tilt, tilt), Image.Resampling.BICUBIC).resize(
        (40, 40), box=box
    )
    pixels = np.rot90(np.asarray(view)[:: rng.choice([1, -1])], rng.integers(4))
    return np.uint8((pixels * rng.uniform(0.6, 1) + rng.normal(0, 2, pixels.shape)).clip(0, 255))


@pytest.mark.parametrize(("count", "shots", "tilt"), [(30, 4, 0), (6, 25, 0), (20, 6, 45)])
def test_flipped_turned_and_cropped_shots_are_one_specimen(rng, count, shots, tilt):
    scenes = [
        Image.fromarray(rng.integers(256, size=(14, 14), dtype=np.uint8)) for _ in range(count)
    ]
    specimens = np.arange(count).repeat(shots)
    images = [shot(rng, scenes[number].resize((70, 70)), tilt) for number in specimens]
    assert groups_among(images, specimens % 2).tolist() == specimens.tolist()


def test_digits_that_people_wrote_are_nearly_all_specimens_of_their_own():
    images, labels = sample_digits("train", 300)
    sizes = np.bincount(groups_among(images, labels))
    assert np.sum(sizes == 1) > 255  # The others are mostly plain strokes, written for a one.


def kinships(rng, rows, header=("path", "label", "code")):
    for path, *_ in rows:
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(rng.integers(256, size=(8, 8), dtype=np.uint8)).save(path)
    with Path("table.csv").open("w", newline="") as stream:
        csv.writer(stream).writerows([header, *rows])
    return list(survey(Collection("table.csv")).kinships)


@pytest.mark.parametrize(
    ("title", "value", "kept"),
    [
        ("code", lambda n: n // 3, True),
        ("code", lambda n: n // 3 if n > 9 else "", True),
        ("code", lambda n: n, False),
        ("code", lambda n: n % 10, False),  # Its values say nothing of the class.
        ("Patient ID", lambda n: n % 10, True),
        ("code", lambda n: n // 30, False),  # It is another name for the class.
    ],
)
def test_a_column_is_kept_whole_if_it_names_specimens(rng, title, value, kept):
    rows = [(f"{n}.png", n // 30, value(n)) for n in range(60)]
    assert kinships(rng, rows, ("path", "label", title)) == [f"column {title!r}"] * kept


@pytest.mark.parametrize(
    ("folder", "kept"),
    [(lambda n: f"case{n // 5}", True), (lambda n: ["train", "val", "test"][n % 3], False)],
)
def test_a_folder_for_each_specimen_is_kept_whole(rng, folder, kept):
    rows = [(f"{folder(n)}/c{n // 30}/{n}.png", n // 30, "") for n in range(60)]
    assert kinships(rng, rows) == ["folder"] * kept


def test_given_groups_overrule_the_other_columns(rng):
    rows = [(f"{n}.png", n // 30, n // 3, n) for n in range(60)]
    assert kinships(rng, rows, ("path", "label", "patient", "group")) == []


def test_a_class_is_refused_if_a_test_image_leaves_it_one_specimen(rng):
    for name in "train/a/0", "train/a/1", "train/b/0", "train/b/1", "test/a/0", "test/b/0":
        path = Path(f"images/{name}.png")
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(rng.integers(0, 256, (16, 16), np.uint8)).save(path)
    surveyed = survey(Collection(str(Path("images").absolute())))
    of_class = surveyed.labels == 0
    _, shot = np.flatnonzero(of_class & ~surveyed.is_test)
    (tested,) = np.flatnonzero(of_class & surveyed.is_test)
    grouping = keep_together(np.array([[shot, tested]]), surveyed.is_test)
    # The lone image gets the lower group number, so it wins a tie for the largest group.
    groups = np.where(grouping.groups == grouping.groups[shot], len(of_class), grouping.groups)
    with pytest.raises(StretchnetError, match=r"'a' needs at least 2 .* and test/a/0.png seem"):
        refuse_too_few(surveyed, grouping._replace(groups=groups))
