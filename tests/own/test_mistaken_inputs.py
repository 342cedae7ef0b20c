"""What looks like a picture or a name and is not, and what gives a class away."""

from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from stretchnet.common import StretchnetError
from stretchnet.config.dataset import Dataset
from stretchnet.datasets.pixels import Span
from stretchnet.images.giveaways import giveaways
from stretchnet.images.image_set import Probe
from stretchnet.images.picture import Form
from stretchnet.images.survey import Collection, survey


def put(name, pixels):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels).save(name)


def photograph(rng):
    return rng.integers(256, size=(28, 28), dtype=np.uint8)


def outline(rng):
    y, x = np.indices((28, 28)) - rng.uniform(8, 20, (2, 1, 1))
    return np.uint8(255 * (np.hypot(y, x) < rng.uniform(3, 8)))


def write_pairs(rng, first, second, draw_first=photograph, draw_second=outline):
    for number in range(12):
        put("data/" + first.format("ab"[number % 2], number), draw_first(rng))
        put("data/" + second.format("ab"[number % 2], number), draw_second(rng))
    return survey(Collection("data"))


@pytest.mark.parametrize(
    ("picture", "mask"),
    [
        ("{}/{}.png", "{}/{}_mask.png"),
        ("{}/scan ({}).png", "{}/scan ({})_mask_1.png"),
        ("{}/{}.jpg", "{}/{}.png"),
        ("{}/{}.png", "{}/{}-1stHO.png"),
        ("{}/{}.png", "{}/GT{}.jpg"),
        ("{}/images/{}.png", "{}/masks/{}.png"),
        ("{}/{}.png", "ground_truth/{1}.png"),
    ],
)
def test_masks_beside_the_pictures_are_left_out(rng, picture, mask):
    found = write_pairs(rng, picture, mask)
    assert {e.given for e in found.entries} == {picture.format("ab"[n % 2], n) for n in range(12)}
    assert "Skipped 12 masks" in " ".join(found.notes)


@pytest.mark.parametrize(
    ("first", "second", "draw"),
    [
        ("{}/{}_mask.png", "{}/{}_2_mask.png", outline),
        ("{}/{}.png", "{}/{}_2.png", outline),
        ("{}/{}.png", "with_mask/{1}_mask.png", photograph),
    ],
)
def test_drawings_and_photographs_of_masks_are_pictures(rng, first, second, draw):
    assert len(write_pairs(rng, first, second, draw, draw).entries) == 24


@pytest.fixture
def table(rng):
    for number in range(6):
        put(f"images/{number}.png", photograph(rng))

    def surveyed(*rows):
        Path("table.csv").write_text("\n".join(["path,label,group", *rows]))
        return survey(Collection("table.csv"))

    return surveyed


ROWS = [f"images/{number},{number % 2},Xk{number}Q" for number in range(6)]


def test_ids_find_their_files_and_groups_keep_their_names(table):
    found = {(entry.path.name, entry.group) for entry in table(*ROWS).entries}
    assert found == {(f"{number}.png", f"Xk{number}Q") for number in range(6)}


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("images/0,0,xK1q", r"groups 'Xk1Q' \(.*line 3\)\) and 'xK1q' .* only in letter case"),
        (
            "images/0,1.0,z",
            r"labels '1' \(.*line 3\)\) and '1.0' \(.*line 8\)\) are the same number",
        ),
        ("images/0,nan,z", "line 8: its label is 'nan', which is how programs write a missing"),
        ("twin,0,z", "line 8: its path has no extension, and may be twin.jpg or twin.png"),
        ("pointer.png,0,z", "it is a Git LFS pointer"),
        ("link.png,0,z", "it is a link to /unmounted/1.png, which does not exist"),
    ],
)
def test_an_ambiguous_or_absent_row_is_refused_with_its_cause(rng, table, row, message):
    for name in "twin.png", "twin.jpg":
        put(name, photograph(rng))
    Path("pointer.png").write_text("version https://git-lfs.github.com/spec/v1\noid sha256:0\n")
    Path("link.png").symlink_to("/unmounted/1.png")
    with pytest.raises(StretchnetError, match=message):
        table(*ROWS, row)


def test_a_class_whose_folder_is_a_dangling_link_is_not_passed_over(rng):
    Path("data").mkdir()
    Path("data/c").symlink_to("/unmounted/c")
    with pytest.raises(StretchnetError, match="c: it is a link to /unmounted/c"):
        write_pairs(rng, "{}/{}.png", "{}/x{}.png", photograph, photograph)


def test_a_data_set_needs_resize_only_if_its_images_differ_in_size(rng):
    write_pairs(rng, "{}/{}.png", "{}/x{}.png", photograph, photograph)
    assert (list(Dataset(path="data").problems()), Dataset(path="data").image_shape) == (
        [],
        (28, 28, 1),
    )
    put("data/a/small.png", photograph(rng)[1:])
    survey.cache_clear()
    assert "differ in size" in next(Dataset(path="data").problems())


ODD = {
    "file format": lambda rng: {"form": Form(500, 500, format="JPEG")},
    "aspect ratio": lambda rng: {"form": Form(500, int(rng.integers(200, 300)), format="PNG")},
    "resolution": lambda rng: {"form": Form(side := int(rng.integers(50, 99)), side, format="PNG")},
    "bit depth": lambda rng: {"span": Span(high=(65535,))},
    "colour": lambda rng: {"shape": (9, 9, 1)},
}


@pytest.mark.parametrize("name", ODD)
@pytest.mark.parametrize("classes", [2, 5])
def test_a_property_is_named_only_if_it_tells_a_class(rng, name, classes):
    images = np.arange(100)
    labels, usual = images % classes, Probe(shape=(9, 9, 3), form=Form(500, 500, format="PNG"))
    probes = [usual._replace(**ODD[name](rng)) if label == 0 else usual for label in labels]
    (sentence,) = giveaways(probes, labels, images, "abcde"[:classes])
    assert f"The images' {name} alone tells the class 'a'" in sentence
    assert not any(giveaways(probes, rng.permutation(labels), images, "abcde") for _ in range(20))
