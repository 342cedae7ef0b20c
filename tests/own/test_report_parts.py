"""The parts of a report: columns, calibration, doubted labels and verdicts."""

import numpy as np
import pytest

from stretchnet.classifiers.intervals import Outcomes
from stretchnet.datasets.group_splits import dealt_split
from stretchnet.datasets.splits import Protocol
from stretchnet.evaluation import replies
from stretchnet.evaluation.columns import by_column, categories
from stretchnet.evaluation.mistakes import doubted
from stretchnet.evaluation.replies import more_images_verdict
from stretchnet.evaluation.scores import calibration, per_class
from stretchnet.evaluation.templating import unbroken_numbers


@pytest.mark.parametrize(
    ("cells", "names"),
    [
        (["b", "", "a", "b"], ["", "a", "b"]),
        (["10", "2", "", "01", "1", "NA"], ["01", "1", "2", "10", "", "NA"]),
        (["inf", "1"], ["1", "inf"]),
        (["", ""], [""]),
    ],
)
def test_a_column_s_values_stay_as_typed_and_numbers_are_in_order(cells, names):
    found, places = categories(cells)
    assert (found, [found[place] for place in places]) == (names, cells)


def test_a_column_of_many_numbers_is_cut_into_quarters():
    names, places = categories([f"{age},5" for age in range(40, 0, -1)] + [""])
    assert names == ["1,5 to 10,5", "11,5 to 20,5", "21,5 to 30,5", "31,5 to 40,5", ""]
    assert places.tolist() == [*np.repeat([3, 2, 1, 0], 10), 4]


def test_a_column_that_gives_the_class_away_is_told_from_one_that_does_not(rng):
    images, labels = np.arange(200), np.repeat([0, 1], [160, 40])
    splits = [dealt_split(labels, images < 0, images, Protocol(), 0, draw) for draw in range(5)]
    outcomes = Outcomes(tested := np.concatenate([s.test for s in splits]), *[labels[tested]] * 2)

    def column(values):
        return by_column([f"site {value}" for value in values], outcomes, labels, images, splits)

    assert column(labels)["alone"]["balanced_accuracy"] == 100
    assert column(rng.integers(45, size=200))["alone"]["interval"][0] < 50
    assert column(images) is None


@pytest.mark.parametrize("honest", [True, False])
def test_calibration_tells_honest_probabilities_from_bold_ones(rng, honest):
    images, stated = np.arange(3000), rng.uniform(0.5, 0.99, 3000)
    truth = (rng.random(3000) > (stated if honest else stated - 0.15)).astype(int)
    bands = calibration(Outcomes(images, truth, 0 * truth), np.c_[stated, 1 - stated], images)
    assert [row["band"] for row in bands] == [(50, 70), (70, 90), (90, 99)]
    assert sum(row["answers"] for row in bands) == 3000
    for row in bands:
        assert (abs(row["right"] - row["stated"]) < 4) == honest


def test_a_label_is_doubted_by_the_mean_of_its_image_s_tests():
    first = np.array([0.01, 0.01, 0.03, 0.5, 0.001, 0.2])
    outcomes = Outcomes(np.array([4, 5, 4, 5, 6, 7]), np.zeros(6, int), np.ones(6, int))
    found = doubted(outcomes, np.c_[first, 1 - first])
    np.testing.assert_allclose(found, [(6, 1, 0.999, 0.001), (4, 1, 0.98, 0.02)])


def test_a_class_that_is_never_tested_or_never_answered_has_no_such_score():
    images = np.arange(4)
    rows = per_class(Outcomes(images, images // 2, images // 2 * 2), ["a", "b", "c"], images)
    assert [(row["recall"], row["precision"]) for row in rows] == [(100, 100), (0, None), (None, 0)]


@pytest.mark.parametrize(
    ("score", "interval", "answer"),
    [
        (80, [1, 7], "Probably."),
        (99, [1, 7], "Probably not much."),
        (80, [0.1, 1], "Probably not much."),
        (80, [-2, 5], "These images cannot tell."),
    ],
)
def test_more_images_are_advised_only_on_a_clear_gain(score, interval, answer):
    points = [{"training_images": 50}, {"training_images": 100, "balanced_accuracy": score}]
    curve = {"points": points, "last_step": {"gain": np.mean(interval), "interval": interval}}
    assert more_images_verdict({"learning_curve": curve})[0] == answer


@pytest.mark.parametrize(
    ("interval", "answer"),
    [([1, 9], "No."), ([-1, 9], "It might. Counting colours"), ([-9, -1], "Yes. Counting colours")],
)
def test_the_best_simpler_method_loses_ties_or_wins_by_its_interval(interval, answer):
    lead = {"gain": np.mean(interval), "interval": interval}
    baselines = {"majority": {"balanced_accuracy": 50}}
    baselines["histogram"] = {"balanced_accuracy": 70, "our_lead": lead}
    assert replies.simpler_method({"baselines": baselines})[0].startswith(answer)


@pytest.mark.parametrize(
    ("stated", "answer"), [(80, "Yes"), (95, "too sure"), (55, "too cautious")]
)
def test_probabilities_are_trusted_within_their_interval(stated, answer):
    band = {"answers": 50, "stated": stated, "right": 75, "interval": [62, 85]}
    assert answer in replies.trusted_probabilities({"calibration": [band]})[0]


@pytest.mark.parametrize(
    ("classes", "alone", "answer"),
    [(2, 40, "Yes, on “site”."), (1, 40, "Not clearly."), (1, 60, "It may.")],
)
def test_only_values_with_as_many_classes_are_compared(classes, alone, answer):
    values = [{"classes": 2, "interval": [50, 60]}, {"classes": classes, "interval": [70, 90]}]
    columns = {"site": {"values": values, "alone": {"interval": [alone, 100]}}, "id": None}
    metrics = {"columns": columns, "baselines": {"majority": {"balanced_accuracy": 50}}}
    assert replies.telling_columns(metrics)[0] == answer


def test_a_name_stays_text_and_its_numbers_stay_whole():
    assert unbroken_numbers("<b>'a_0042") == '&lt;b&gt;&#39;a_<span class="number">0042</span>'
