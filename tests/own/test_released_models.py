"""Models that earlier releases wrote open, and predict what they did.

Each JSON file in `formats/` has what the release that wrote the model gave for these inputs.
"""

import json
from pathlib import Path

import numpy as np
import pytest
import tifffile
from numpy.testing import assert_allclose

from stretchnet import load_model

FORMATS = Path(__file__).parent / "formats"
ANSWERS = "decision_function", "predict_proba", "unfamiliar"


def inputs_of_every_kind():
    """Colour waves, as arrays of several types and ranges, and as files in the current folder."""
    waves = [(1 + np.sin(np.indices((20 + 9 * k, 40, 3)).sum(axis=0) / k)) / 2 for k in (1, 2, 3)]
    arrays = [
        np.uint8(100 + 100 * waves[0]),
        np.uint16(4000 * waves[1]),
        0.2 + 0.3 * waves[2],
        20 + 60 * waves[0],
        np.int16(3000 * waves[1] - 1000),
    ]
    files = [f"{number}.tif" for number in range(len(arrays))]
    for name, values in zip(files, arrays, strict=True):
        tifffile.imwrite(name, values, photometric="rgb")
    stack = np.uint8(255 * np.moveaxis(waves[1], 2, 0))
    tifffile.imwrite("stack.tif", stack, imagej=True, metadata={"axes": "ZYX"})
    tifffile.imwrite("rgba.tif", np.uint8(200 * np.dstack([waves[2], waves[2][::-1, :, 0]])))
    return [*arrays, *files, "stack.tif", "rgba.tif"]


@pytest.mark.filterwarnings("ignore:A file has")
@pytest.mark.parametrize("name", ["model3", "model3_packed"])
def test_a_model_of_release_0_3_0_answers_as_it_did(name):
    expected = json.loads((FORMATS / f"{name}.json").read_bytes())
    model = load_model(FORMATS / f"{name}.zip")
    model.save("again")
    for opened in model, load_model("again"):
        for answer in ANSWERS:
            found = getattr(opened, answer)(inputs_of_every_kind())
            assert_allclose(found, expected[answer], atol=1e-4)


@pytest.mark.parametrize("path", sorted(FORMATS.glob("model*.zip")), ids=lambda path: path.stem)
def test_a_model_of_any_release_shows_its_evidence(path):
    maps = load_model(path).evidence(inputs_of_every_kind()[:2])
    assert maps.shape == (2, 64, 64)
    assert np.isfinite(maps).all()
    assert np.ptp(maps, axis=(1, 2)).all()
