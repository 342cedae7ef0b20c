"""The public loaders, against closed forms, scikit-learn and the data's own labels."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.multiclass import OneVsRestClassifier
from sklearn.svm import SVC

from stretchnet import load_filters, load_kernel, load_predictions
from stretchnet.records.record import load_record
from support import sample_digits


def test_the_kernel_is_the_arc_cosine_of_the_mean_of_the_shards(reference):
    linear = load_kernel("tiny", last_layer=False, directory=reference.root)
    final = load_kernel("tiny", directory=reference.root)
    mean = np.mean([reference.shard(t) for t in (1, 2, 3)], axis=0)
    assert_allclose(np.vstack([linear.train, linear.test]), mean, rtol=1e-4)
    assert_array_equal(linear.train, linear.train.T)

    norms = np.sqrt(np.outer(linear.train.diagonal(), linear.train.diagonal()))
    angles = np.arccos(np.clip(linear.train / norms, -1, 1))
    expected = norms * (np.sin(angles) + (np.pi - angles) * np.cos(angles)) / (2 * np.pi)
    assert_allclose(final.train, expected, rtol=1e-4)


def test_predictions_have_the_datas_labels_and_agree_with_an_svm_on_the_kernel(reference):
    table = load_predictions("tiny", directory=reference.root)
    labels = np.concatenate([sample_digits(part, 200)[1] for part in ("train", "t10k")])
    assert_array_equal(table["label"], labels[table["image"]].astype(str))
    (draw,) = load_record(reference.root / "results/sample/records/tiny.json").draws
    accuracy = 100 * np.mean(table["label"] == table["predicted"])
    assert accuracy == pytest.approx(draw["test"]["accuracy"], abs=0.01)

    kernel = load_kernel("tiny", directory=reference.root)
    assert_array_equal(kernel.test_labels, table["label"])
    svm = SVC(kernel="precomputed", C=draw["c"] / kernel.train.diagonal().mean())
    svm = OneVsRestClassifier(svm).fit(kernel.train, kernel.train_labels)
    assert np.mean(svm.predict(kernel.test) == table["predicted"]) > 0.97


def test_filters_have_a_row_for_each_input_of_a_patch(reference):
    assert len(load_filters("tiny", directory=reference.root)["matrix"]) == 5 * 5


def test_what_has_not_run_with_these_settings_is_refused(finished):
    with pytest.raises(ValueError, match="has no experiment tinny"):
        load_kernel("tinny", directory=finished.root)
    with pytest.raises(FileNotFoundError, match="Run that draw"):
        load_predictions("tiny", 1, directory=finished.root)
    finished.edit("config.yaml", "maps: 16", "maps: 20")
    with pytest.raises(ValueError, match="ran with other settings of network"):
        load_kernel("tiny", directory=finished.root)
