"""The model file, and the other files that people keep or type."""

import io
import json
import zipfile
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

from stretchnet.cli.work_folder import working_in
from stretchnet.common import StretchnetError
from stretchnet.config.file import read_config
from stretchnet.config.loading import load_configuration
from stretchnet.estimator.storage import load_model, save_model
from stretchnet.files import as_cell

FORMATS = Path(__file__).parent / "formats"


def decisions(model):
    """On colour waves of several shapes."""
    images = [
        127 * (1 + np.sin(np.indices((20 + 9 * k, 40, 3)).sum(axis=0) / k)) for k in (1, 2, 3)
    ]
    return model.judge(list(map(model.prepare, images))).decisions


@pytest.mark.parametrize("number", [1, 2])
def test_a_model_of_each_released_format_scores_as_it_did(number, tmp_path):
    model = load_model(FORMATS / f"model{number}.zip")
    assert_allclose(
        decisions(model), json.loads((FORMATS / f"model{number}.json").read_text()), atol=1e-4
    )
    save_model(model, tmp_path / "again")
    with zipfile.ZipFile(tmp_path / "again") as again:
        assert json.loads(again.read("model.json"))["format"] == 4
    assert (decisions(load_model(tmp_path / "again")) == decisions(model)).all()


def rewritten(path, changes, arrays=(), number=1):
    with zipfile.ZipFile(FORMATS / f"model{number}.zip") as old, zipfile.ZipFile(path, "w") as new:
        new.writestr("model.json", json.dumps(json.loads(old.read("model.json")) | changes))
        for name in old.namelist()[1:]:
            with new.open(name, "w") as member:
                np.save(member, arrays[name]) if name in arrays else member.write(old.read(name))
    return path


def repacked(path, method, members):
    with zipfile.ZipFile(FORMATS / "model1.zip") as old, zipfile.ZipFile(path, "w", method) as new:
        for name in old.namelist():
            new.writestr(name, members.get(name, old.read(name)))
    return path


@pytest.mark.parametrize(
    ("changes", "arrays", "message"),
    [
        ({"format": 5}, {}, "model format 5, and this version reads up to 4"),
        ({"classes": ["one", "two"]}, {}, "do not fit its description"),
        ({"classes": [1, 2, 3]}, {}, "classes.0: Input should be a valid string"),
        ({"classes": ["a", "b", "a"]}, {}, "two of its classes have one name"),
        ({"preprocess": {"resize": 20_000}}, {}, "`resize` is not from 1 to 512"),
        ({"preprocess": {"resize": 5}}, {}, "damaged: the network needs images of at least"),
        ({"iterations": 10**9}, {}, "iterations: Input should be less than"),
        ({"iterations": 3}, {}, "damaged"),
        ({"network": [{"maps": 8, "size": 3, "pool_stride": 0}]}, {}, "network.0.pool_stride"),
        ({"shares": {"pretrained": 1}}, {}, "it lacks 'pretrained'"),
        ({}, {"weights.npy": np.full((5, 3), np.nan)}, "weights.npy has values that are NaN"),
        ({}, {"intercepts.npy": np.array(["a", "b", "c"])}, "does not hold the real numbers"),
        ({}, {"weights.npy": np.array([print], object)}, "damaged"),
    ],
)
def test_a_model_that_is_not_sound_is_refused_and_kept(tmp_path, changes, arrays, message):
    with pytest.raises(StretchnetError, match=message):
        load_model(rewritten(tmp_path / "m", changes, arrays))
    assert (tmp_path / "m").exists()


@pytest.mark.parametrize("name", ["whitening0", "atoms1", "moments"])
def test_a_dictionary_of_the_wrong_shape_is_refused(tmp_path, name):
    with pytest.raises(StretchnetError, match="do not fit its description"):
        load_model(rewritten(tmp_path / "m", {}, {f"iteration0/{name}.npy": np.ones((2, 2))}, 2))


def test_a_model_that_is_cut_short_or_altered_is_refused(tmp_path):
    content = bytearray((FORMATS / "model1.zip").read_bytes())
    (tmp_path / "short").write_bytes(content[:-50])
    content[len(content) // 2] ^= 1
    (tmp_path / "altered").write_bytes(content)
    for name, message in ("short", "cut short"), ("altered", "damaged"):
        with pytest.raises(StretchnetError, match=message):
            load_model(tmp_path / name)


def test_deep_json_and_false_sizes_are_refused(tmp_path):
    header = io.BytesIO()
    np.lib.format.write_array_header_1_0(
        header, {"descr": "<f4", "fortran_order": False, "shape": (10**6, 10**6)}
    )
    for name, content, method in [
        ("model.json", "[" * 100_000, zipfile.ZIP_STORED),
        ("support.npy", header.getvalue(), zipfile.ZIP_STORED),
        ("support.npy", bytes(10**7), zipfile.ZIP_DEFLATED),
    ]:
        with pytest.raises(StretchnetError, match="damaged"):
            load_model(repacked(tmp_path / "m", method, {name: content}))


@pytest.mark.parametrize("method", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_LZMA])
def test_any_altered_byte_is_refused_or_changes_nothing(tmp_path, rng, method):
    sound = repacked(tmp_path / "sound", method, {}).read_bytes()
    expected, refused = load_model(tmp_path / "sound"), 0
    for place in rng.choice(len(sound), 60):
        content = bytearray(sound)
        content[place] ^= int(rng.integers(1, 256))
        (tmp_path / "m").write_bytes(content)
        try:
            np.testing.assert_array_equal(load_model(tmp_path / "m").support, expected.support)
        except StretchnetError:
            refused += 1
    assert refused > 40


def test_only_what_could_be_a_formula_is_escaped():
    formulas, others = ["=1", " @a", "+a()", "-1+2"], ["-1", "+1", "0.5", "a=b", ""]
    assert list(map(as_cell, formulas + others)) == [f"'{text}" for text in formulas] + others


def test_a_work_folder_takes_one_run_and_is_never_someone_elses(tmp_path):
    with working_in(tmp_path / "work", keep=False):
        with pytest.raises(StretchnetError, match="Another run"):
            working_in(tmp_path / "work", keep=False).__enter__()
        assert (tmp_path / "work").exists()
    (tmp_path / "theirs/thesis").mkdir(parents=True)
    with pytest.raises(StretchnetError, match="in the way"):
        working_in(tmp_path / "theirs", keep=False).__enter__()


CONFIG = "preset: paper\ndata_dir: é\nfilters:\n  patch_rbm: {learning_rate: 1e-3}\n"


@pytest.mark.parametrize(
    "content",
    [
        CONFIG.encode("utf-16"),
        CONFIG.replace("\n", "\t\r\n\r\n").encode("cp1252"),
        CONFIG.replace("paper", "“Paper”").replace("  ", "\u00a0 ").encode("utf-8-sig"),
        CONFIG.replace("filters", "FILTERS").replace("learning_rate", "Learning rate").encode(),
    ],
)
def test_a_config_reads_the_same_however_it_was_saved(tmp_path, content):
    (tmp_path / "clean").write_bytes(CONFIG.encode())
    (tmp_path / "saved").write_bytes(content)
    clean, saved = (load_configuration(read_config(tmp_path / name)) for name in ("clean", "saved"))
    assert saved == clean
    assert saved.config.filters["patch_rbm"].learning_rate == 0.001


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CONFIG.replace("  ", "\t"), "line 4: use spaces, not tabs"),
        ("My settings\n" + CONFIG, "line 2: mapping values are not allowed"),
        ("preset:paper\n", "with a space after the colon"),
    ],
)
def test_a_faulty_config_is_refused_by_line(tmp_path, text, message):
    (tmp_path / "config.yaml").write_text(text, encoding="utf-8")
    with pytest.raises(StretchnetError, match=message):
        read_config(tmp_path / "config.yaml")
