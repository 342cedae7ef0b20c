"""Folders and tables as people have them."""

import os
import re
import shutil
import tempfile
import unicodedata
from pathlib import Path

import numpy as np
import pytest
import tifffile
from PIL import Image

from stretchnet.common import StretchnetError
from stretchnet.images import survey as module
from stretchnet.images.reading import Reading
from stretchnet.images.survey import Collection, survey
from stretchnet.images.table import list_table


@pytest.fixture
def put(tmp_path, rng):
    """Write a different picture under each name."""

    def write(*names):
        for name in names:
            (path := tmp_path / "data" / name).parent.mkdir(parents=True, exist_ok=True)
            Image.fromarray(rng.integers(256, size=(8, 8), dtype=np.uint8)).save(path, "png")
        return tmp_path / "data"

    return write


def three_each(*folders):
    return [f"{folder}/{i}.png" for folder in folders for i in range(3)]


def look(path, **options):
    survey.cache_clear()
    return survey(Collection(str(path), **options))


def refusal(path, **options):
    with pytest.raises(StretchnetError) as caught:
        look(path, **options)
    return str(caught.value)


def test_clutter_makes_no_class_and_is_counted(put):
    root = put(*three_each("a", "_b"), "a/4.JPG", "a/deeper/5.png", "loose.png", "a/._1.jpg")
    put(".ipynb_checkpoints/1.png", "__MACOSX/a/1.png", "a/.ipynb_checkpoints/1.png")
    (root / "a/Thumbs.db").write_text("x")
    (root / "a/loop").symlink_to(root)
    found = look(root)
    assert (found.classes, np.bincount(found.labels).tolist()) == (["_b", "a"], [3, 5])
    assert found.notes == [
        "Skipped 1 images in no class's folder, such as loose.png.",
        "Skipped 5 that are hidden or not images: 1 .db, 4 hidden.",
    ]


def test_test_classes_are_matched_by_name(put):
    root = put(*three_each("set/Train/a", "set/Train/b", "set/val/c", "set/TEST/c"))
    found = look(root)
    assert (found.classes, found.labels[found.is_test].tolist()) == (["a", "b", "c"], [2] * 3)
    put("set/TEST/new/0.png")
    assert "class 'new' is in the test set only" in refusal(root)
    assert len(look(root, tested=False).entries) == 9


@pytest.mark.parametrize(
    ("train", "test"),
    [
        ("training_set/{}", "test_set/{}"),
        ("TrainSet/{}", "TestData2/{}"),
        ("1 Training Images/{}", "2 Hold-out/{}"),
        ("seg_train/seg_train/{}", "seg_test/seg_test/{}"),
        ("x/train2017/images/{}", "x/final_testing/images/{}"),
        ("{}/train", "{}/Test"),
        ("{}", "test/{}"),
    ],
)
def test_splits_are_found_under_any_usual_name(put, train, test):
    put(*three_each(train.format("a"), train.format("b")))
    found = look(put(test.format("a") + "/9.png", test.format("b") + "/9.png"))
    assert (found.classes, len(found.entries)) == (["a", "b"], 8)
    assert found.is_test.tolist() == [entry.path.stem == "9" for entry in found.entries]


@pytest.mark.parametrize(
    ("folders", "message"),
    [
        (["train", "test"], "test, train: a folder with such a name is a split"),
        (["cats", "dogs", "test_set"], "test_set: a folder with such a name is a split"),
        (["cats_train", "cats_test", "dogs"], "cats_test, cats_train: a folder with such"),
        (
            ["lern/a", "lern/b", "lern/c", "probe/a", "probe/b", "probe/d"],
            "lern, probe hold folders",
        ),
        ([f"fold{n}/{c}" for n in range(4) for c in "ab"], "fold0, fold1, fold2, fold3 hold"),
    ],
)
def test_what_may_be_a_split_is_never_a_class(put, folders, message):
    assert message in refusal(put(*three_each(*folders)))


@pytest.mark.parametrize(
    ("folders", "note"),
    [
        (["car", "plane", "train"], ""),
        (["control", "test"], ""),
        (["bullet_train", "test_tube", "contest"], ""),
        (["a/p1", "a/p2", "b/p3", "b/p4"], ""),
        (["a/40X", "a/100X", "b/40X", "b/100X"], "The outer ones are taken for the classes."),
    ],
)
def test_classes_that_only_resemble_splits_stay_classes(put, folders, note):
    found = look(put(*three_each(*folders)))
    assert found.classes == sorted({folder.split("/")[0] for folder in folders})
    assert not found.is_test.any()
    assert note in found.notes[0] if note else not found.notes


def test_a_test_set_with_no_labels_is_skipped_by_name(put):
    found = look(put(*three_each("train/a", "train/b", "test1")))
    assert (found.classes, found.is_test.any()) == (["a", "b"], False)
    assert found.notes == ["Skipped test1, whose images are in no class's folder."]


def test_names_places_and_order_decide_nothing_but_pixels_do(put, tmp_path):
    root = put(*three_each("café", "b"))
    for i, path in enumerate(sorted(root.glob("*/*"), reverse=True)):
        folder = tmp_path / "other" / unicodedata.normalize("NFD", path.parent.name)
        folder.mkdir(parents=True, exist_ok=True)
        shutil.copy(path, folder / os.fsdecode(b"\xff%d.png" % i))
    before, stamp = look(root).digest, (root / "b/0.png").stat()
    assert look(tmp_path / "other").digest == before
    put("b/0.png")
    os.utime(root / "b/0.png", ns=(stamp.st_atime_ns, stamp.st_mtime_ns))
    assert look(root).digest != before


def test_copies_share_a_group_and_a_conflict_is_reported(put):
    root = put(*three_each("a", "b"))
    Image.open(root / "a/0.png").convert("RGB").save(root / "a/again.bmp")
    shutil.copy(root / "a/1.png", root / "b/stray.png")
    found = look(root)
    group = {entry.name: number for entry, number in zip(found.entries, found.groups, strict=True)}
    assert (group["a/0.png"], group["a/1.png"]) == (group["a/again.bmp"], group["b/stray.png"])
    assert len(set(found.groups)) == 6
    assert "conflicting labels: a/1.png is 'a'; b/stray.png is 'b'" in found.notes[0]


def test_a_copy_of_a_test_image_is_not_trained_on(put):
    root = put(*three_each("train/a", "train/b", "test/a"))
    shutil.copy(root / "test/a/0.png", root / "train/a/leak.png")
    found = look(root)
    assert len(found.entries) == 9
    assert "copies of test images: train/a/leak.png" in found.notes[-1]


def test_all_problems_come_at_once(put):
    root = put(*three_each("a", "A"), "two/0.png", "two/1.png", "one/0.png")
    (root / "none").mkdir()
    (root / "a/empty.png").touch()
    (root / "A/text.jpg").write_text("text")
    message = refusal(root)
    for name, count in ("two", 2), ("one", 1), ("none", 0):
        assert f"class '{name}' needs at least 3 images, and has {count}" in message
    for part in "a/empty.png: the file is empty", "A/text.jpg: it is not", "only in letter case":
        assert part in message
    assert "'two'" not in refusal(root, tested=False)
    found = look(root, skip_unreadable=True, tested=False, exclude=("A", "one", "none"))
    assert found.notes == ["Skipped a/empty.png: the file is empty."]


def test_one_class_and_too_many_images_are_refused(put, monkeypatch):
    assert "2 classes are needed, but there is only 'a'" in refusal(put(*three_each("a")))
    monkeypatch.setattr(module, "MOST_IMAGES", 5)
    monkeypatch.setattr(module, "probe_files", pytest.fail)
    assert "has more than 5 images, which is the limit" in refusal(put(*three_each("b")))


LABELS = ["01", "1", "NA", "None", "é, or not"]
CLEAN = "path,label\n" + "".join(f'img/é{i}.png,"{LABELS[i % 5]}"\n' for i in range(15))
SAVED = {
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "windows": CLEAN.replace("/", "\\").replace("\n", "\r\n").encode("cp1252"),
    "unicode text": CLEAN.replace(",l", "\tl").replace(',"', '\t"').encode("utf-16"),
    "old mac": CLEAN.replace("\n", "\r").encode(),
    "semicolons": ("sep=;\n" + CLEAN.replace(",l", ";l").replace(',"', ';"')).encode(),
    "title": ("Our labels, 2nd go\n,\n" + CLEAN.replace("\n", ",,\n,,\n")).encode(),
    "typed": CLEAN.replace("path,label", " Path, LABEL ").replace(',"', ' , "').encode(),
    "pasted": CLEAN.replace("é, or", "e\u0301,\u00a0 or", 1).encode(),
    "letter case": CLEAN.replace("img", "IMG").replace("png", "PNG").encode(),
    "two joined": CLEAN.replace("img/é9", "path,label\nimg/é9").encode(),
    "reversed": "\n".join(["path,label", *CLEAN.splitlines()[:0:-1]]).encode(),
}


@pytest.fixture
def table(put):
    path = put(*(f"img/é{i}.png" for i in range(15))) / "labels.csv"
    path.write_text(CLEAN, encoding="utf-8")
    return path


@pytest.mark.parametrize("form", SAVED)
def test_a_table_reads_the_same_however_it_was_saved(table, form):
    clean = look(table)
    assert clean.classes == LABELS
    table.write_bytes(SAVED[form])
    assert look(table).digest == clean.digest


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN + "\nimg/é0.png,\n", "line 18: its label is blank"),
        (CLEAN + "gone.png,1\n", "gone.png (line 17): there is no such file"),
        (CLEAN + "img/é0.png,a,b\n", "line 17: it has more cells than the header"),
        (CLEAN + 'img/é0.png,"a\nimg/é1.png,b\n', "line 17: its label runs over several lines"),
        (CLEAN.replace("path", "file"), "no header row that names the columns path and label"),
        ("path,label\n,\n", "no rows under its header"),
        ("path,label,Label\n", "more than one column called label"),
        ("path,label,split\nimg/é0.png,a,tset\n", "line 2: its split is 'tset'"),
        ("path,label,group\nimg/é0.png,a,p\nimg/é1.png,a,\n", "line 3: its group is blank"),
        (
            "path,label,group,split\nimg/é0.png,a,P1,train\nimg/é1.png,a,P1,Test\n",
            "group 'P1' is in train, img/é0.png (line 2), and test, img/é1.png (line 3)",
        ),
    ],
)
def test_an_ambiguous_table_is_refused_by_line(table, text, message):
    table.write_text(text, encoding="utf-8")
    assert message in refusal(table)


def test_further_columns_follow_their_images(table):
    assert (look(table).columns, look(table).grouped) == ({}, False)
    rows = [f"img/é{i}.png,{i % 2},{i},g{i}{',x' * (i == 3)}" for i in range(15)]
    table.write_text("\n".join(["path,label,Site,group,Site", *rows]), encoding="utf-8")
    found = look(table)
    numbers = [entry.path.stem[1:] for entry in found.entries]
    assert found.grouped
    assert found.columns == {
        "Site": numbers,
        "Site (column 5)": ["x" * (n == "3") for n in numbers],
    }


def two_labels(table, names, encoding):
    (table.parent / "img").rename(table.parent / "old")
    (table.parent / "img").mkdir()
    for i in range(6):
        shutil.copy(table.parent / f"old/é{i}.png", table.parent / f"img/{i}.png")
    rows = "".join(f"img/{i}.png,{names[i % 2]}\n" for i in range(6))
    table.write_text(f"path,label\n{rows}", encoding=encoding)


@pytest.mark.parametrize(
    ("encoding", "names"),
    [("cp1251", ["кошка", "собака"]), ("shift_jis", ["犬", "猫"]), ("gbk", ["狗", "猫"])],
)
def test_another_encoding_is_read_by_name_and_never_misread_in_silence(table, encoding, names):
    two_labels(table, names, encoding)
    found = look(table, encoding=encoding)
    assert (found.classes, found.notes) == (names, [])
    try:
        said = " ".join(look(table).notes)
    except StretchnetError as error:
        said = str(error)
    assert "--encoding" in said
    assert "line 2, is not text in utf-8" in refusal(table, encoding="utf-8")
    assert "no encoding called 'hex'" in refusal(table, encoding="hex")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "names", [["año", "µm"], ["±5 °C", "≠"], ["ÄÖÜ", "§§"], ["a", "é"], ["狗", "✓"]]
)
def test_the_usual_encodings_need_no_name(table, encoding, names):
    names = [name.encode(encoding, "xmlcharrefreplace").decode(encoding) for name in names]
    two_labels(table, names, encoding)
    found = look(table)
    assert found.classes == sorted(names)
    assert any("Windows-1252" in note for note in found.notes) == (
        encoding == "cp1252" and not "".join(names).isascii()
    )


def test_a_wrong_folder_gets_a_short_message_that_says_where_paths_start(table, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(table.parent))
    table.write_text("path,label\n" + "".join(f"é{i}.png,{i % 2}\n" for i in range(500)), "utf-8")
    message = refusal(table)
    assert len(message.splitlines()) < 25
    assert f"the table's folder, {table.parent}. From there, é0.png is at img/é0.png." in message
    listed = Path(re.search("All are listed in (.*)", message)[1]).read_text("utf-8")
    assert listed.count("no such file") == 500


def test_a_table_is_read_no_further_than_the_limit(table, monkeypatch):
    monkeypatch.setattr(module, "MOST_IMAGES", 12)
    assert len(look(table, exclude=("NA",)).entries) == 12
    table.write_text(CLEAN + '"' + "x" * 200_000, encoding="utf-8")  # No parser would accept it.
    assert "more than 12 images" in refusal(table)


def test_a_table_of_images_to_label_needs_only_paths(table):
    table.write_text("group;Path;split\nA;img\\é0.png;3\n", encoding="utf-8")
    listing = list_table(table, labels="ignored")
    assert [(e.path, e.given, e.group) for e in listing.entries] == [
        (table.parent / "img/é0.png", "img\\é0.png", "A")
    ]


def test_channels_must_agree_and_a_stack_needs_its_planes_chosen(tmp_path, rng):
    def write(name, shape, axes):
        (tmp_path / "data" / name).parent.mkdir(parents=True, exist_ok=True)
        values = rng.integers(999, size=(*shape, 8, 8), dtype=np.uint16)
        tifffile.imwrite(tmp_path / "data" / name, values, imagej=True, metadata={"axes": axes})

    for name in three_each("a", "b"):
        write(name.replace("png", "tif"), (3, 2), "ZCYX")
    assert "a/0.tif: it is a stack of 3 planes. Say what" in refusal(tmp_path / "data")
    found = look(tmp_path / "data", reading=Reading("max"))
    assert (found.images.separate, found.source.shape) == (True, (8, 8, 2))
    write("b/odd.tif", (4,), "CYX")
    assert "b/odd.tif: its number of channels is 4, and 6 others have 2" in refusal(
        tmp_path / "data", reading=Reading("max")
    )
