"""The commands, as a user's shell runs them."""

import csv
import json
import os
import shutil
import signal
import subprocess
import sys
import time
from html.parser import HTMLParser

import numpy as np
import pytest

from stretchnet.common import WORKFLOW
from stretchnet.data.images import open_image
from stretchnet.data.splits import load_split
from stretchnet.data.survey import Collection, survey
from stretchnet.files import load_bundle
from stretchnet.kernels.matrices import Finish, load_kernel
from stretchnet.model.storage import load_model
from support import write_class_folders

CLASSES = ["<img src=x onerror=1>", "=1+1", "café a{b}"]
QUICK = "--network", "tiny", "--iterations", "2"


def start(*arguments):
    return subprocess.Popen(
        [sys.executable, "-m", "stretchnet", *map(str, arguments)],
        env=os.environ | {"PYTHONPATH": str(WORKFLOW)},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        # A shell's background jobs ignore interrupts, and so would their children.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )


def run(*arguments, status=0):
    with start(*arguments) as process:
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
    assert "computing: 100%" in output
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
    assert list(bad.values()) == ["'@empty.png", "", "", "", "the file is empty"]
    assert [row["label"] for row in found] == np.repeat(
        [CLASSES[0], "'=1+1", CLASSES[2]], 8
    ).tolist()
    assert all(float(row["margin"]) > 0.5 and row["runner_up"] != row["label"] for row in found)
    run("predict", model, found[20]["path"], found[3]["path"], "--output", "all.csv", "--quiet")
    assert rows(tmp_path / "current/all.csv") == [found[20], found[3]]


def test_the_default_model_scores_its_images_as_the_workflows_kernel_did(data, tmp_path):
    run("fit", data, "--model", tmp_path / "m", "--iterations", "2", "--keep-work")
    model, work = load_model(tmp_path / "m"), tmp_path / ".m.work/results/empty"
    (kernel,) = work.glob("**/kernel2.npz")
    expected = load_kernel(kernel, Finish()).matrix @ model.weights + model.intercepts
    images = [open_image(entry.path) for entry in survey(Collection(str(data))).entries]
    found = model.decisions(np.stack(list(map(model.extractor.prepare, images))))
    np.testing.assert_allclose(found, expected, atol=1e-3)
    assert found.argmax(axis=1).tolist() == np.repeat([0, 1, 2], 8).tolist()
    first, second = (own.arrays()["atoms1"] for own in model.extractor.iterations)
    assert not np.allclose(first, second)


def test_an_interrupted_fit_resumes_to_the_same_file(data, model, tmp_path):
    arguments = "fit", data, "--model", tmp_path / "m", *QUICK, "--cores", "1", "--keep-work"
    with start(*arguments) as process:
        while not (shards := list(tmp_path.glob(".m.work/results/**/shard*.npz"))):
            assert process.poll() is None
            time.sleep(0.02)
        process.send_signal(signal.SIGINT)
        assert "The same command resumes it" in process.communicate()[0]
    assert not (tmp_path / "m").exists()
    (filters,) = tmp_path.glob(".m.work/results/**/filters.npz")
    stamp = filters.stat().st_mtime_ns
    run(*arguments)
    assert (filters.stat().st_mtime_ns, shards[0].exists()) == (stamp, True)
    assert (tmp_path / "m").read_bytes() == model.read_bytes()


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.sources, self.text = [], []
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.sources += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.text.append(data)


def test_evaluate_keeps_groups_apart_and_shows_a_wrong_label_as_the_worst_mistake(data, tmp_path):
    paths = sorted(data.glob("*/*.jpg"))
    table = [(path, path.parent.name, f"patient {i % 3}") for i, path in enumerate(paths)]
    table[0] = paths[0], CLASSES[1], "patient 0"
    with (tmp_path / "labels.csv").open("w", newline="", encoding="utf-8") as stream:
        csv.writer(stream).writerows([("path", "label", "group"), *table])
    run("evaluate", tmp_path / "labels.csv", "--out", tmp_path / "out", *QUICK, "--keep-work")

    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == [
        ".work",
        "metrics.json",
        "report.html",
    ]
    metrics = json.loads((tmp_path / "out/metrics.json").read_bytes())
    assert metrics["confusion"] == [[7, 0, 0], [1, 8, 0], [0, 0, 8]]
    assert metrics["balanced_accuracy"] == pytest.approx(100 * (2 + 8 / 9) / 3, abs=0.01)
    assert metrics["baselines"]["majority"]["balanced_accuracy"] == 33.33
    assert metrics["baselines"]["random_network"]["balanced_accuracy"] > 80
    assert [point["iterations"] for point in metrics["iterations"]] == [1, 2]
    assert [mistake["image"] for mistake in metrics["mistakes"]] == [f"{paths[0]} (line 2)"]
    page = Page((tmp_path / "out/report.html").read_text(encoding="utf-8"))
    assert {source[:11] for source in page.sources} == {"data:image/"}
    assert {*CLASSES, "96.3%"} <= set(page.text)

    work, entries = (
        tmp_path / "out/.work/results/empty/work",
        survey(Collection(str(tmp_path / "labels.csv"))).entries,
    )
    for draw in range(3):
        ours, theirs = (
            load_split(work / f"{name}/split{draw}.npz")[1] for name in ("stretched", "pixel_svm")
        )
        np.testing.assert_equal(ours.arrays(), theirs.arrays())
        assert not {entries[i].group for i in ours.train} & {entries[i].group for i in ours.test}
    bases = [load_bundle(path)[1]["matrix"] for path in work.glob("stretched/**/filters.npz")]
    assert len({basis.tobytes() for basis in bases}) == 3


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
        (["predict", model, data, "--output", labels], "not a table of predictions"),
        (["predict", model, "nowhere", "--output", "p.csv"], "do not exist:\n  nowhere"),
    ]:
        assert message in run(*arguments, status=1)
    assert [path.name for path in sorted(tmp_path.rglob("*"))] == ["current", "labels.csv"]
    assert labels.read_text() == "path,label\ngone.png,a\n"
