"""The commands, as a user's shell runs them."""

import ast
import csv
import json
import os
import re
import shutil
import signal
import subprocess
import sys
import time
from contextvars import copy_context
from html import unescape
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import stretchnet
from stretchnet.cli import fit
from stretchnet.cli.arguments import parser
from stretchnet.common import PACKAGE, WORKFLOW
from stretchnet.estimator import training
from stretchnet.estimator.model import one_thread
from stretchnet.extractors.stretched import BasisLearning
from stretchnet.images.image_set import ImageSet
from support import started, write_class_folders

CLASSES = ["<img src=x onerror=1>", "=1+1", "café a{b}"]
QUICK = "--network", "tiny", "--iterations", "2"


def start(*arguments, program=("-m", "stretchnet")):
    return started(
        [sys.executable, *program, *map(str, arguments)],
        env=os.environ | {"PYTHONPATH": str(WORKFLOW)},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
    )


def run(*arguments, status=0, **options):
    with start(*arguments, **options) as process:
        output = process.communicate(timeout=600)[0]
    assert (process.returncode, "Traceback" in output) == (status, False), output
    return output


def rows(path):
    with path.open(encoding="utf-8-sig", newline="") as stream:
        return list(csv.DictReader(stream))


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    root = tmp_path_factory.mktemp("own") / "my lab's {data}"
    write_class_folders(root, CLASSES, 8)
    return root


@pytest.fixture(scope="module")
def model(data, tmp_path_factory):
    """Fitted on a copy of the data, which is then deleted, and moved."""
    folder = tmp_path_factory.mktemp("fit") / "a{b} it's"
    output = run("fit", shutil.copytree(data, folder / "data"), "--model", folder / "m", *QUICK)
    assert "describing: 100%" in output
    assert sorted(path.name for path in folder.iterdir()) == ["data", "m"]
    shutil.rmtree(folder / "data")
    return (folder / "m").rename(folder.parent / "moved")


def test_predict_labels_each_image_in_any_company_and_keeps_a_row_for_a_bad_one(
    data, model, tmp_path
):
    (tmp_path / "current/@empty.png").touch()
    output = run("predict", model, "@empty.png", data, "--output", "all.csv")
    assert "1 more could not be read" in output
    bad, *found = rows(tmp_path / "current/all.csv")
    assert list(bad.values()) == ["'@empty.png", "", "", "", "the file is empty", "", ""]
    assert [row["label"] for row in found] == np.repeat(
        [CLASSES[0], "'=1+1", CLASSES[2]], 8
    ).tolist()
    assert all(float(row["margin"]) > 0.5 and row["runner_up"] != row["label"] for row in found)
    run("predict", model, found[20]["path"], found[3]["path"], "--output", "all.csv", "--quiet")
    assert rows(tmp_path / "current/all.csv") == [found[20], found[3]]


def test_predict_labels_each_specimen_of_a_table_and_flags_a_blank_frame(data, model, tmp_path):
    first, second, _ = (sorted((data / name).iterdir()) for name in CLASSES)
    Image.new("L", (40, 40), 90).save(blank := tmp_path / "blank.png")
    table = [(first[0], "one"), (second[0], "one"), (first[1], "one"), (blank.name, "one")]
    with (tmp_path / "new.csv").open("w", newline="", encoding="utf-8") as stream:
        csv.writer(stream).writerows([("Path", "Group"), *table, ("gone.png", "two")])
    assert "Unlike the training images: 1" in run(
        "predict", model, tmp_path / "new.csv", "--output", "p.csv"
    )
    *found, gone = rows(Path("p.csv"))
    assert [row["unfamiliar"] for row in found] == ["no", "no", "no", "yes"]
    assert {(row["group_label"], row["group_agreement"]) for row in found} == {
        (CLASSES[0], "0.6667")
    }
    assert (gone["path"], gone["group"], gone["group_label"]) == ("gone.png", "two", "")
    expected = stretchnet.load_model(model).predict_proba([first[0], second[0]]).max(axis=1)
    assert [float(row["probability"]) for row in found[:2]] == pytest.approx(expected, abs=1e-4)


def test_predict_shows_the_pictures_by_label_and_marks_each(data, model):
    Path("empty.png").touch()
    options = "--output", "p.csv", "--page", "p.html", "--maps", "maps"
    assert "It holds copies of the images" in run("predict", model, "empty.png", data, *options)
    bad, *found = rows(Path("p.csv"))
    assert {path.name for path in Path("maps").glob("[!.]*")} == {row["map"] for row in found}
    assert (bad["map"], Path("maps", found[0]["map"]).read_bytes()[6:10]) == ("", b"JFIF")
    page = Path("p.html").read_text(encoding="utf-8")
    assert "<img src=x" not in page
    shown = [unescape(name) for name in re.findall(r'<img src="[^"]*" alt="([^"]*)"', page)]
    by_path = {row["path"]: (row["label"].lstrip("'"), float(row["probability"])) for row in found}
    assert [by_path[path] for path in shown] == sorted(by_path.values())

    Path("maps", found[3]["map"]).write_bytes(b"mine")
    assert "left alone" in run("predict", model, "empty.png", data, *options, status=1)
    assert "among the images" in run("predict", model, ".", *options, status=1)


def test_an_interrupted_fit_resumes_to_the_same_file_on_any_cores(
    data, model, tmp_path, monkeypatch
):
    def interrupt(*_):
        raise KeyboardInterrupt

    arguments = ["fit", str(data), "--model", str(tmp_path / "m"), *QUICK, "--cores", "3"]
    options = parser().parse_args(arguments)
    with one_thread(), monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(training, "train", interrupt)
        copy_context().run(fit.run, options)
    assert not (tmp_path / "m").exists()
    monkeypatch.setattr(BasisLearning, "learn", lambda *_: pytest.fail("It learned again."))
    monkeypatch.setattr(ImageSet, "pixels", lambda *_: pytest.fail("It read an image again."))
    kept = tmp_path.glob(".m.work/features/*/*/*.npy")
    outputs = max(kept, key=lambda path: np.load(path)["row"].shape[1:] == (1, 2048))
    outputs.write_bytes(outputs.read_bytes()[:-100])
    with one_thread():
        copy_context().run(fit.run, options)
    assert (tmp_path / "m").read_bytes() == model.read_bytes()
    assert not (tmp_path / ".m.work").exists()


@pytest.mark.long
def test_a_signal_stops_fit_and_keeps_its_work(data, tmp_path):
    with start("fit", data, "--model", tmp_path / "m", "--iterations", "50") as process:
        while not list(tmp_path.glob(".m.work/features/*/*.npz")):
            assert process.poll() is None
            time.sleep(0.02)
        process.send_signal(signal.SIGINT)
        assert "The same command resumes it" in process.communicate(timeout=120)[0]
    assert [path.name for path in sorted(tmp_path.iterdir())] == [".m.work", "current"]


@pytest.mark.long
def test_a_presets_method_takes_a_folder_from_config_yaml(data, tmp_path):
    config = {
        "Datasets": {"mine": {"path": str(data), "preprocess": {"resize": 28}}},
        "experiments": {
            "mine_rr": {"dataset": "mine", "network": "mnist_32_64", "filters": "random"}
        },
    }
    config["experiments"]["mine_rr"] |= {"classifier": "logistic", "stretch": False}
    (tmp_path / "current/config.yaml").write_text(json.dumps(config), encoding="utf-16")
    output = run("reproduce", "mine_rr", "--config", "preset=paper")
    assert "mine_rr: 100.00% on own images (my lab's {data})" in output


def test_bad_requests_are_refused_and_leave_nothing(data, model, tmp_path):
    (labels := tmp_path / "labels.csv").write_text("path,label\ngone.png,a\n")
    for arguments, message in [
        (
            ["evaluate", labels, "--out", tmp_path / "new/out"],
            "gone.png (line 2): there is no such",
        ),
        (["evaluate", data, "--out", data / "out"], "is inside DATA"),
        (["fit", data, "--model", labels], "is not a model, so it is left alone"),
        (["fit", data, "--model", "m", "--network", "large", "--size", "32"], "takes from 83 to"),
        (["fit", data, "--model", "m", "--memory-mb", "500"], "Raise --memory-mb"),
        (["fit", data, "--model", "m", "--pretrained", *QUICK], "goes with the network best"),
        (["predict", model, data, "--output", labels], "nothing shows that stretchnet wrote it"),
        (["predict", model, "nowhere", "--output", "p.csv"], "do not exist:\n  nowhere"),
    ]:
        assert message in run(*arguments, status=1)
    assert [path.name for path in sorted(tmp_path.rglob("*"))] == ["current", "labels.csv"]
    assert labels.read_text() == "path,label\ngone.png,a\n"


# Ctrl-C arrives while NumPy is being imported.
INTERRUPTED_EARLY = """
import runpy, sys

class Interrupting:
    def find_spec(self, name, *_):
        if name == "numpy":
            raise KeyboardInterrupt

sys.meta_path.insert(0, Interrupting())
runpy.run_module("stretchnet", run_name="__main__")
"""


@pytest.mark.parametrize("command", ["predict", "reproduce"])
def test_an_interrupt_during_start_up_gives_one_line(command):
    assert run(command, status=130, program=("-c", INTERRUPTED_EARLY)) == "Interrupted.\n"


UNIX_ONLY = {"fcntl", "resource"}
# Libraries choose their imports by platform, so only our own modules are refused.
AS_ON_WINDOWS = f"""
import builtins, importlib, pkgutil, runpy

def guarded(name, globals=None, *others, real=builtins.__import__, **named):
    if name in {UNIX_ONLY} and str((globals or {{}}).get("__package__")).startswith("stretchnet"):
        raise ModuleNotFoundError(name)
    return real(name, globals, *others, **named)

builtins.__import__ = guarded
commands = importlib.import_module("stretchnet.cli")
for module in pkgutil.iter_modules(commands.__path__, "stretchnet.cli."):
    importlib.import_module(module.name)
importlib.import_module("stretchnet.pipeline.job")
runpy.run_module("stretchnet", run_name="__main__")
"""


def imports_on_loading(node):
    if isinstance(node, ast.Import):
        yield from (alias.name for alias in node.names)
    elif isinstance(node, ast.ImportFrom):
        yield node.module
    elif not isinstance(node, ast.FunctionDef):
        for child in ast.iter_child_nodes(node):
            yield from imports_on_loading(child)


def test_no_module_needs_unix_to_load():
    imported = {
        path.relative_to(PACKAGE): set(imports_on_loading(ast.parse(path.read_bytes())))
        for path in PACKAGE.rglob("*.py")
    }
    assert "numpy" in imported[Path("seeds.py")]
    assert [path for path, names in imported.items() if names & UNIX_ONLY] == []


def test_help_and_predict_run_without_the_modules_that_windows_lacks(data, model):
    for arguments, message in [
        (["--help"], "usage: stretchnet"),
        (["predict", model, data, "--output", "found.csv"], "with labels for 24 images."),
    ]:
        assert message in run(*arguments, program=("-c", AS_ON_WINDOWS))
