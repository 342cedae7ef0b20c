"""A threshold that catches a stated share of one class."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from stretchnet import StretchedClassifier, load_model
from stretchnet.classifiers.catching import catch_for, raised, specimens_needed
from stretchnet.classifiers.levelling import LeftOut
from stretchnet.cli.arguments import parser


@pytest.mark.parametrize(("specimens", "share"), [(19, 0.95), (39, 0.95), (29, 0.8), (9, 0.5)])
def test_new_specimens_are_caught_as_often_as_was_asked(rng, specimens, share):
    rows, new = np.arange(specimens), rng.normal(size=(4000, 3))
    caught = []
    for _ in range(600):
        left_out = LeftOut(rows, 0 * rows + 1, rows, rng.normal(size=(specimens, 3)), 1)
        caught.append(np.mean(raised(new, catch_for(left_out, 1, share)).argmax(axis=1) == 1))
    assert np.mean(caught) == pytest.approx(share, abs=0.02)


def test_many_shots_of_few_specimens_place_no_threshold(rng):
    rows = np.arange(180)
    assert [specimens_needed(share) for share in (0.5, 0.9, 0.95, 0.99)] == [1, 9, 19, 99]
    assert catch_for(LeftOut(rows, 0 * rows, rows // 10, rng.random((180, 2)), 1), 0, 0.95) is None


def overlapping(rng, count):
    labels = np.arange(count) % 2
    levels = rng.normal(110 + 12 * labels, 10)[:, None, None]
    return np.uint8(rng.normal(levels, 12, (count, 12, 12))), labels


def test_a_model_keeps_its_threshold_and_its_left_out_scores_but_not_other_probabilities(
    rng, tmp_path
):
    (images, labels), (new, truth) = overlapping(rng, 160), overlapping(rng, 400)
    plain, catching = (
        StretchedClassifier(catch=it).fit(images, labels) for it in (None, (1, 0.95))
    )
    catching.save(tmp_path / "m")
    loaded = load_model(tmp_path / "m")
    assert np.mean(plain.predict(new)[truth == 1]) < 0.85 < np.mean(loaded.predict(new)[truth == 1])
    assert_array_equal(loaded.predict(new), catching.decision_function(new) > 0)
    assert_array_equal(loaded.predict_proba(new), plain.predict_proba(new))
    assert (loaded.catch, loaded.left_out_) == (("1", 0.95), catching.left_out_)
    assert 95 <= loaded.left_out_["recall"]["1"] < 98
    low, high = plain.left_out_["interval"]
    assert low < 100 * plain.score(new, truth) < high


@pytest.mark.parametrize(
    ("catch", "message"),
    [
        ((1, 0.95), r"19 of its specimens must be scored .* there are 10\. They allow up to 90.9%"),
        (("one", 0.5), "no class 'one' to catch"),
        ((1, 95), "a share between 0 and 1"),
    ],
)
def test_a_goal_that_cannot_be_met_is_refused(rng, catch, message):
    with pytest.raises(ValueError, match=message):
        StretchedClassifier(catch=catch).fit(*overlapping(rng, 20))


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("crack=95", ("crack", 0.95)),
        ("a=b= 97,5 %", ("a=b", 0.975)),
        *((typed, None) for typed in ("crack=0.95", "crack=100", "crack", "=95")),
    ],
)
def test_the_share_is_typed_in_percent(typed, expected, capsys):
    arguments = ["fit", "data", "--model", "m", "--catch", typed]
    if expected:
        assert parser().parse_args(arguments).catch == expected
    else:
        with pytest.raises(SystemExit):
            parser().parse_args(arguments)
        assert "as in crack=95" in capsys.readouterr().err
