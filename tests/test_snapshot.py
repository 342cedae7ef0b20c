"""The check against the snapshot notices small changes, whatever processor made the snapshot."""

import numpy as np
import pytest

import snapshot

HERE = snapshot.stored() | {"arithmetic": snapshot.arithmetic()}
ELSEWHERE = snapshot.stored() | {"arithmetic": ["another processor"]}


@pytest.mark.parametrize("stored", [HERE, ELSEWHERE], ids=["here", "elsewhere"])
@pytest.mark.parametrize("key", ["weights", "decisions"])
@pytest.mark.parametrize(("factor", "count"), [(1.0001, 0), (1.002, 1), (np.nan, 1)])
def test_rounding_passes_and_a_small_change_does_not(stored, key, factor, count):
    found = stored["fashion_identity"] | {key: np.multiply(stored["fashion_identity"][key], factor)}
    assert len(snapshot.departures({"fashion_identity": found}, stored)) == count


@pytest.mark.parametrize(
    ("stored", "points", "count"), [(HERE, 0.1, 1), (ELSEWHERE, 0.1, 0), (ELSEWHERE, 2, 1)]
)
def test_scores_are_exact_on_the_snapshots_own_arithmetic(stored, points, count):
    found = {"trials": np.add(stored["digits_diagonal"]["trials"], points)}
    assert len(snapshot.departures({"digits_diagonal": found}, stored)) == count
