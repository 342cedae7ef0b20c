"""What `evaluate` writes: the metrics, the table of predictions and the page."""

import csv
import json
import re
import shlex
from contextvars import copy_context
from html import unescape
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from sklearn.metrics import balanced_accuracy_score, precision_score, roc_auc_score

from stretchnet.cli import evaluate
from stretchnet.cli.arguments import parser
from stretchnet.common import WORKFLOW, StretchnetError
from stretchnet.estimator.model import one_thread
from support import write_class_folders

CLASSES = ["<img src=x onerror=1>", "=1+1", "café a{b}"]


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.sources, self.pieces = [], []
        self.feed(text)
        self.text = " ".join("".join(self.pieces).split())

    def handle_starttag(self, tag, attributes):
        self.sources += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.pieces.append(data)


def run(data, *options):
    """The metrics, the rows of predictions and the page."""
    arguments = ["evaluate", str(data), "--out", "out", "--cores", "1", *options]
    with one_thread():
        copy_context().run(evaluate.run, parser().parse_args(arguments))
    with Path("out/predictions.csv").open(encoding="utf-8-sig", newline="") as stream:
        rows = list(csv.DictReader(stream))
    page = Page(Path("out/report.html").read_text(encoding="utf-8"))
    return json.loads(Path("out/metrics.json").read_bytes()), rows, page


def write_table(rows):
    with Path("labels.csv").open("w", newline="", encoding="utf-8") as stream:
        csv.writer(stream).writerows(rows)
    return "labels.csv"


def write_specimens(rng, shots_of, count=40):
    """Unrelated tinted blotches in two meaningless classes. Files are named SPECIMEN_SHOT."""
    for number in range(count):
        (folder := Path("data", "ab"[number % 2])).mkdir(parents=True, exist_ok=True)
        cells = Image.fromarray(rng.integers(0, 256, (9, 9, 3), np.uint8))
        for shot, image in enumerate(shots_of(cells.resize((40, 40), Image.Resampling.BICUBIC))):
            image.save(folder / f"{number}_{shot}.png")
    return "data"


def specimen(path):
    return Path(path).stem.split("_")[0]


@pytest.mark.long
def test_a_table_s_groups_columns_and_wrong_label_reach_all_three_outputs():
    write_class_folders(Path("data"), CLASSES, 16)
    paths = [path.as_posix() for path in sorted(Path("data").glob("*/*.jpg"))]
    table = [
        [path, Path(path).parent.name, f"patient {i % 8}", "<b>north" if i < 16 else "south", "x"]
        for i, path in enumerate(paths)
    ]
    table[0][1] = CLASSES[1]
    labels = write_table([("path", "label", "group", "<i>site", "stain"), *table])
    metrics, rows, page = run(labels, "--network", "tiny", "--iterations", "2")

    assert {path.name for path in Path("out").glob("[!.]*")} == set(evaluate.OUTPUTS)
    assert metrics["confusion"] == [[15, 0, 0], [1, 16, 0], [0, 0, 16]]
    assert metrics["baselines"]["majority"]["balanced_accuracy"] == 33.33
    assert metrics["baselines"]["random_network"]["balanced_accuracy"] > 80
    assert [point["iterations"] for point in metrics["iterations"]] == [1, 2]
    for key in "mistakes", "doubted_labels":
        assert [row["image"] for row in metrics[key]] == [f"{paths[0]} (line 2)"]
    north, south = metrics["columns"]["<i>site"]["values"]
    assert (north["tested"], north["balanced_accuracy"], south["balanced_accuracy"]) == (
        16,
        50,
        100,
    )
    assert metrics["columns"]["stain"] is None

    assert list(rows[0]) == [
        "path",
        "label",
        "predicted",
        "probability",
        "split",
        "group",
        "file",
        "<i>site",
        "stain",
    ]
    assert [(row["path"], row["group"]) for row in rows] == [(row[0], row[2]) for row in table]
    assert len({(row["group"], row["split"]) for row in rows}) == 8
    truth, predicted = ([row[key] for row in rows] for key in ("label", "predicted"))
    assert set(predicted) == {CLASSES[0], "'=1+1", CLASSES[2]}
    expected = 100 * balanced_accuracy_score(truth, predicted)
    assert metrics["balanced_accuracy"] == pytest.approx(expected, abs=0.01)
    precisions = sorted(row["precision"] / 100 for row in metrics["per_class"])
    assert precisions == sorted(precision_score(truth, predicted, average=None))

    assert {source[:11] for source in page.sources} == {"data:image/"}
    for text in *CLASSES, "<i>site", "<b>north", "98.0%", "and 8 groups", "This column alone":
        assert text in page.text
    assert "learned once from all the images, without their labels" in page.text
    assert "The weakest class is “=1+1”." in page.text

    manual = (WORKFLOW.parent / "docs/formats.md").read_text(encoding="utf-8")
    assert {*metrics, *metrics["data"], *list(rows[0])[:7]} <= set(re.findall(r"`(\w+)`", manual))


@pytest.mark.long
def test_turned_copies_stay_together_so_meaningless_labels_score_as_guessing_does(rng):
    turns = Image.Transpose.FLIP_LEFT_RIGHT, Image.Transpose.ROTATE_90
    metrics, rows, page = run(write_specimens(rng, lambda i: [i, *map(i.transpose, turns)]))
    assert len({(specimen(row["path"]), row["split"], row["group"]) for row in rows}) == 40
    assert len({row["group"] for row in rows}) == len(metrics["copies"]["sets"]) == 40
    assert metrics["interval"][0] < 50
    assert "120 images are near-copies" in page.text
    assert "which seem to show 40 specimens" in page.text


def shifted(image):
    return [image.crop((x, y, x + 36, y + 36)) for x, y in ((0, 0), (2, 1), (1, 3))]


@pytest.mark.long
def test_shots_of_one_specimen_stay_together_and_the_other_score_follows_the_headline(rng, capsys):
    metrics, rows, page = run(write_specimens(rng, shifted))
    sets, apart = metrics["look_alikes"]["sets"], metrics["look_alikes"]["apart"]
    assert [len(set(map(specimen, paths))) for paths in sets] == [1] * 40
    assert len({(specimen(row["path"]), row["split"], row["group"]) for row in rows}) == 40
    assert metrics["interval"][0] < 50
    assert all(scores["interval"][0] < 50 for scores in metrics["baselines"].values())
    assert apart["balanced_accuracy"] > 85
    assert page.text.index("% balanced accuracy") < page.text.index("On further shots")
    assert f"about {apart['balanced_accuracy']:.1f}%" in capsys.readouterr().out
    assert "learned once from all the images" in page.text


@pytest.mark.long
def test_a_given_test_set_loses_no_image_and_training_loses_its_copies(rng):
    write_specimens(rng, lambda image: [image, image.rotate(90)], 16)
    table = [
        (path.as_posix(), path.parent.name, "test" if path.stem in ("0_0", "1_0") else "train")
        for path in Path("data").glob("*/*")
    ]
    metrics, rows, page = run(write_table([("path", "label", "split"), *table]))
    assert metrics["copies"]["left_out"] == ["data/a/0_1.png", "data/b/1_1.png"]
    assert [row["path"] for row in rows] == ["data/a/0_0.png", "data/b/1_0.png"]
    assert metrics["learning_curve"]["points"][-1]["training_images"] == 28
    assert "learned from training images alone" in page.text


def test_a_class_of_two_specimens_gets_no_score_unless_the_user_names_more(rng):
    def many(image):
        return [image.crop((x, y, x + 36, y + 36)) for x in range(3) for y in range(3)]

    paths = sorted(Path(write_specimens(rng, many, 5)).glob("*/*"))
    with pytest.raises(
        StretchnetError, match=r"(?s)class 'b' needs at least 3 specimens.*show 2.*group"
    ):
        run("data")
    assert not Path("out/metrics.json").exists()
    table = [("path", "label", "group"), *((p, p.parent.name, p.stem) for p in paths)]
    metrics, _, _ = run(write_table(table), "--splits", "1")
    assert (metrics["data"]["groups"], metrics["look_alikes"]["sets"]) == (45, [])


def test_what_gives_the_class_away_is_named_before_anything_else(rng, capsys):
    for path in Path(write_specimens(rng, lambda image: [image], 24), "b").iterdir():
        Image.open(path).save(path.with_suffix(".jpg"), quality=30)
        path.unlink()
    _, _, page = run("data", "--splits", "1")
    sentence = "file format alone tells the class 'a' from the others (typically PNG, against JPEG)"
    assert page.text.index(sentence) < page.text.index("24 images")
    for stream in capsys.readouterr():
        assert sentence in next(line for line in stream.splitlines() if "%|" not in line and line)


def test_each_question_gets_an_answer_and_the_pages_command_repeats_it(capsys):
    write_class_folders(Path("-my data"), ["a", "b"], 8)
    metrics, rows, page = run("./-my data", "--grey", "--last-layer", "{method: ntk, depth: 2}")
    assert "holds copies of some of your images" in capsys.readouterr().out
    html = Path("out/report.html").read_text(encoding="utf-8")
    questions = re.findall(r"\?</h2>\s*(<p class=.reply.><b>)?", html)
    assert len(questions) >= 9
    assert all(questions)
    assert re.search(r"Guessing the commonest class</th><td>50.0% <small></small>", html)
    assert "ties with this model" in page.text
    assert html.count('class="marks"') == 2 + len(metrics["mistakes"])

    second = [float(r["probability"]) * (1 if r["predicted"] == "b" else -1) for r in rows]
    auc = 100 * roc_auc_score([row["label"] == "b" for row in rows], second)
    assert metrics["two_classes"]["auc"] == pytest.approx(auc, abs=0.01)

    program, *words = shlex.split(unescape(re.search(r'id="command">(.*)</pre>', html)[1]))
    with one_thread():
        copy_context().run(evaluate.run, parser().parse_args([*words, "--no-pictures"]))
    assert (program, json.loads(Path("repeated/metrics.json").read_bytes())) == (
        "stretchnet",
        metrics,
    )
    assert "holds copies" not in capsys.readouterr().out
    bare = Path("repeated/report.html").read_text(encoding="utf-8")
    assert bare.count("<img") == bare.count('<img class="chart"')


def test_mistakes_are_in_the_order_of_their_probabilities(rng):
    metrics, rows, _ = run(write_specimens(rng, lambda image: [image], 30))
    wrong = [100 * float(row["probability"]) for row in rows if row["label"] != row["predicted"]]
    listed = [row["probability"] for row in metrics["mistakes"]]
    assert len(listed) > 5
    assert listed == pytest.approx(sorted(wrong, reverse=True), abs=0.011)
    first = metrics["two_classes"]["thresholds"][0]
    assert first["misses"] + first["false_alarms"] == len(wrong)
