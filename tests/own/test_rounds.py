"""Labels that get better in rounds: blank ones, corrected predictions and kept work."""

import csv
import json
from contextvars import copy_context
from pathlib import Path

import pytest

from stretchnet import load_model
from stretchnet.cli import evaluate, fit
from stretchnet.cli.arguments import parser
from stretchnet.common import StretchnetError
from stretchnet.estimator.model import one_thread
from stretchnet.images.image_set import ImageSet
from stretchnet.images.survey import Collection, survey
from support import write_class_folders

CLASSES = ["=1+1", "café"]
HEADER = "path,label,predicted,probability,split,group,file"


def run(*arguments):
    survey.cache_clear()
    options = parser().parse_args([*arguments, "--cores", "1"])
    with one_thread():
        copy_context().run({"fit": fit, "evaluate": evaluate}[options.command].run, options)


def read(path):
    with Path(path).open(encoding="utf-8-sig", newline="") as stream:
        return list(csv.DictReader(stream))


def write(path, rows):
    Path(path).parent.mkdir(exist_ok=True)
    with Path(path).open("w", encoding="utf-8", newline="") as stream:
        writer = csv.DictWriter(stream, list(rows[0]), delimiter=";")
        writer.writeheader()
        writer.writerows(rows)
    return path


@pytest.fixture
def partly_labelled():
    """The last 2 of each class's 10 images have no label."""
    write_class_folders(Path("data"), CLASSES, 10)
    paths = sorted(Path("data").glob("*/*"))
    rows = [
        {"path": path.as_posix(), "label": path.parent.name * (n % 10 < 8), "file": n}
        for n, path in enumerate(paths)
    ]
    return write("labels.csv", [*rows, {"path": "gone.png", "label": "", "file": ""}])


def test_blank_labels_are_predicted_on_request_and_the_filled_table_is_data(
    partly_labelled, capsys
):
    with pytest.raises(StretchnetError, match=r"(?s)its label is blank.*--unlabelled"):
        run("evaluate", partly_labelled, "--out", "out")
    run("evaluate", partly_labelled, "--out", "out", "--unlabelled", "--splits", "10")
    assert "cannot be read: 1, such as gone.png (line 22)" in capsys.readouterr().err
    gone, *rows = read("out/predictions.csv")
    blank = rows[:4]
    assert (gone["path"], gone["predicted"], len(rows)) == ("gone.png", "", 4 + 2 * 16)
    assert {(row["label"], row["split"]) for row in blank} == {("", "")}
    assert [row["predicted"].lstrip("'") for row in blank] == [
        Path(r["path"]).parent.name for r in blank
    ]
    assert [row["probability"] for row in blank] == sorted(row["probability"] for row in blank)

    with pytest.raises(StretchnetError, match="Rename it"):
        run("evaluate", "out/predictions.csv", "--out", "out")
    filled = write("elsewhere/new.csv", [r | {"label": r["label"] or r["predicted"]} for r in rows])
    run("evaluate", filled, "--out", "out")
    metrics = json.loads(Path("out/metrics.json").read_bytes())
    assert (metrics["classes"], metrics["data"]["images"]) == (CLASSES, 20)
    assert list(metrics["columns"]) == ["file (yours)"]
    assert not metrics["data"]["groups_given"]


def test_a_refit_reads_only_the_images_that_are_new(partly_labelled, monkeypatch, capsys):
    options = "--model", "m.model", "--keep-work", "--unlabelled", "--detail", "48"
    run("fit", partly_labelled, *options)
    assert "earlier run" not in capsys.readouterr().err
    _, first, *rows = read("m.predictions.csv")
    assert all(row["predicted"] == row["label"] for row in rows if row["label"])
    rows[-1]["label"] = "'=1+1"
    table = write("next.csv", [first | {"label": first["predicted"]}, *rows])

    seen, real = set(), ImageSet.pixels
    monkeypatch.setattr(ImageSet, "pixels", lambda it, n: seen.add(it.images[n]) or real(it, n))
    run("fit", table, *options)
    assert seen == {Path(first["file"])}
    assert "earlier run" in capsys.readouterr().err
    model = load_model("m.model")
    assert (model.left_out_["images"], model.left_out_["recall"]["=1+1"] < 100) == (17, True)


def surveyed(*lines):
    survey.cache_clear()
    if not Path("data").exists():
        write_class_folders(Path("data"), ["a", "b"], 4)
    paths = sorted(Path("data").glob("*/*"))
    rows = [f"{p},{p.parent.name},a,0.5,1,{lines[0].format(n // 2)}," for n, p in enumerate(paths)]
    Path("p.csv").write_text("\n".join([HEADER, *rows, *(it.format(paths[0]) for it in lines[1:])]))
    return survey(Collection("p.csv", tested=False))


def test_given_groups_stay_and_found_ones_are_sought_again():
    assert len(set(surveyed("slide {}").groups)) == 4
    found = surveyed("specimen {}")
    assert not found.grouped
    assert any("may lack images" in note for note in found.notes)


def test_a_label_that_is_corrected_in_only_one_of_an_images_rows_is_refused():
    with pytest.raises(StretchnetError, match="line 10: its label is 'b', but line 2 has 'a'"):
        surveyed("", "{},b,a,0.5,2,,")
