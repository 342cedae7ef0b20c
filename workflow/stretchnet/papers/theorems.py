"""Verdicts on the 2014 paper's theorems, from the study that simulates them."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from stretchnet.common import Json

SLOPE_TOLERANCE = 0.1  # About -1/2, at which a Monte-Carlo error falls.
LIMITS = {
    "Theorem 3.2 as printed: the stretched columns have covariance AA'/M.": (
        "covariance",
        "printed",
    ),
    "Corrected: they have covariance AA'/L.": ("covariance", "corrected"),
    "Theorem 4.1 as printed, with |Ax| in the angle.": ("convergence", "printed"),
    "Corrected, with |A'x| and a W of M by L.": ("convergence", "corrected"),
    "Algorithm 1, with a W of M by L, tends to the kernel of section 5.1.": ("pooled", "corrected"),
}
BOUNDS = {
    "Theorem 5.1's bound, with average pooling.": ("average", "printed"),
    "The same bound with max pooling, as the paper claims.": ("max", "printed"),
    "Corrected for max pooling: without its 1/I².": ("max", "corrected"),
}


class TheoremCheck(NamedTuple):
    """What simulation says of one statement."""

    statement: str
    holds: bool
    evidence: str


def slope(steps: Sequence[float], errors: Sequence[float]) -> float:
    """Return the slope of the errors against the steps, on logarithmic axes."""
    return float(np.polyfit(np.log(steps), np.log(errors), 1)[0])


def _checks(study: Json) -> Iterator[tuple[str, bool, str]]:
    for statement, (name, form) in LIMITS.items():
        steps = study[name]["steps"]
        errors = study[name][form]
        exponent = slope(steps, errors)
        axis = "T" if name == "pooled" else "L"
        evidence = (
            f"relative error {errors[-1]:.2g} at {axis} = {steps[-1]:,}; slope {exponent:+.2f}"
        )
        yield statement, abs(exponent + 0.5) <= SLOPE_TOLERANCE, evidence
    for statement, (pooling, form) in BOUNDS.items():
        cases = [case for case in study["bound"] if case["pooling"] == pooling]
        worst = max(cases, key=lambda case: case[form] / case["delta"])
        broken = sum(case[form] > case["delta"] for case in cases)
        evidence = (
            f"exceeded more often than δ in {broken} of {len(cases)} cases; at worst in "
            f"{worst[form]:.1%} of {study['trials']} trials, for δ = {worst['delta']:g}"
        )
        yield statement, not broken, evidence


def theorem_checks(studies: Sequence[Json]) -> list[TheoremCheck]:
    """Return a check of each statement, if the theorems are among the studies."""
    simulations = [study for study in studies if study["kind"] == "theorems"]
    return [TheoremCheck(*check) for study in simulations for check in _checks(study)]


def theorems_table(studies: Sequence[Json]) -> pd.DataFrame:
    """Return theorems.csv."""
    rows = [
        [statement, "holds" if holds else "does not hold", evidence]
        for statement, holds, evidence in theorem_checks(studies)
    ]
    return pd.DataFrame(rows, columns=["statement", "verdict", "evidence"])
