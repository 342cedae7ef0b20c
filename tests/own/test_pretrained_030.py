"""Models that release 0.3.0 stored with a pretrained network.

That release wrote the files in `pretrained_030`, with its recipe cut to 4 maps to keep them small.
It read their network wrongly: it took the size of a crop that is switched off, and averaged the
register tokens with the patches.
"""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

from stretchnet.estimator.storage import load_model, save_model
from stretchnet.extractors.pretrained import Pretrained, backbone
from tiny_networks import edit_weights, saved

pytest.importorskip("transformers")

STORED = Path(__file__).parent / "pretrained_030"


def decisions(path, network):
    """On grey waves of several shapes."""
    model = load_model(path, str(network))
    waves = [np.sin(np.indices((20 + 9 * k, 40, 1)).sum(axis=0) / k) for k in (1, 2, 3)]
    return model.judge([model.prepare(127 * (1 + wave)) for wave in waves]).decisions


def as_stored(folder):
    """The network, as such a model would load it."""
    return backbone(Pretrained(name=str(folder)).reopened())


def test_it_decides_as_it_did_even_after_it_is_saved_again(tmp_path):
    expected = json.loads((STORED / "decisions.json").read_bytes())
    save_model(load_model(STORED / "model.zip"), tmp_path / "again")
    for path in STORED / "model.zip", tmp_path / "again":
        assert_allclose(decisions(path, STORED / "network"), expected, atol=1e-4)


def test_a_new_model_reads_the_same_network_rightly():
    reading = Pretrained(name=str(STORED / "network")).pinned().reading
    assert (reading.height, reading.leading_tokens) == (16, 5)


def test_random_masks_are_refused(tmp_path):
    saved(tmp_path, "vit_mae")
    with pytest.raises(ValueError, match=r"trained on random features\. Fit it again"):
        as_stored(tmp_path)


def test_missing_weights_are_refused_only_if_they_were_drawn_at_random(tmp_path):
    def without(lost):
        folder = shutil.copytree(STORED / "network", tmp_path / lost)
        edit_weights(folder, lambda arrays: {k: v for k, v in arrays.items() if lost not in k})
        return folder

    assert as_stored(without("layernorm.bias")).width == 16
    with pytest.raises(ValueError, match="features would be random"):
        as_stored(without("projection.weight"))
