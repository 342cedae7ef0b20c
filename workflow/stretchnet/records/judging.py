"""Turns a paper's statement into conditions on our experiments, and those into a verdict."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from math import inf
from typing import Literal, NamedTuple, TypeAlias

import numpy as np
import pandas as pd

from stretchnet.common import Json
from stretchnet.records.claims import bears_on_papers, claims, qualified
from stretchnet.records.differences import shared_scores
from stretchnet.records.record import Record
from stretchnet.records.uncertainty import mean_and_half

NOT_RUN = "not run"


class Check(NamedTuple):
    evidence: str
    holds: bool
    records: Sequence[Record] = ()


@dataclass(frozen=True)
class Results:
    """Our records by name, with `swaps` standing in for some names; or else the paper's numbers."""

    records: dict[str, Record]
    studies: Sequence[Json]
    swaps: dict[str, str]
    published: bool = False

    def get(self, *names: str) -> list[Record]:
        """All of them, or none."""
        found = [self.records.get(self.swaps.get(name, name)) for name in names]
        return [record for record in found if record] if all(found) else []

    def scores(self, *names: str) -> list[list[float]]:
        """Each one's on the draws that all share, or none."""
        if self.published:
            known = claims().keys() >= set(names)
            return [[claims()[name].published] for name in names] if known else []
        scores = shared_scores(records) if (records := self.get(*names)) else []
        return scores if all(scores) else []


Condition: TypeAlias = Callable[[Results], Check | None]  # None if it has not been run.
Expectation: TypeAlias = Literal["above", "not above", "not below", "level"]
# The range of a difference, in margins. One of exactly the margin counts as none.
RANGES = {"above": (1, inf), "not above": (-inf, 1), "not below": (-1, inf), "level": (-1, 1)}


def judged(label: str, gaps: Sequence[float], expected: Expectation, margin: float) -> Check:
    """`gaps` are a difference's values, draw by draw."""
    mean, half = mean_and_half(gaps)
    (low, high), margins = RANGES[expected], round(mean / margin, 6)
    holds = low <= margins <= high and (expected, margins) != ("above", 1)
    interval = "" if half is None else f" ± {half:.2f}"
    remark = "" if holds else " (too small)" if abs(margins) <= 1 else " (against)"
    return Check(f"{label} = {mean:+.2f}{interval}{remark}", holds)


def contrast(
    label: str, weights: dict[str, float], expected: Expectation, margin: float
) -> Condition:
    """On a weighted sum of experiments' scores."""

    def check(results: Results) -> Check | None:
        if not (scores := results.scores(*weights)):
            return None
        gaps = np.dot(list(weights.values()), scores).tolist()
        return judged(label, gaps, expected, margin)._replace(records=results.get(*weights))

    return check


def difference(first: str, expected: Expectation, second: str, margin: float) -> Condition:
    def check(results: Results) -> Check | None:
        names = (results.swaps.get(name, name).removeprefix("table1_") for name in (first, second))
        return contrast(" - ".join(names), {first: 1, second: -1}, expected, margin)(results)

    return check


def tolerance_of(name: str) -> float:
    """A claim's, which is also the margin within which scores on its data set count as equal."""
    protocol = claims()[name].protocol
    assert protocol
    return protocol["tolerance"]


class Statement(NamedTuple):
    text: str
    conditions: Sequence[Condition]


def _columns(statement: Statement, results: Results) -> Json:
    checks = [check for condition in statement.conditions if (check := condition(results))]
    held, records = sum(c.holds for c in checks), [r for c in checks for r in c.records]
    verdict = "holds" if held == len(checks) else "holds in part" if held else "does not hold"
    complete = len(checks) == len(statement.conditions)
    return {
        "verdict": qualified(verdict, records) if complete else NOT_RUN,
        "compared": f"{len(checks)} of {len(statement.conditions)}",
        "evidence": "; ".join(check.evidence for check in checks),
        "data": "; ".join(sorted({record.data["title"] for record in records})),
        "met": f"{held} of {len(checks)}" if checks else "",
    }


def statements_table(
    statements: dict[str, Statement],
    records: Sequence[Record],
    studies: Sequence[Json],
    variant: str,
    swaps: dict[str, str],
) -> pd.DataFrame:
    """Each statement on our records, on those of a `variant`, and on the paper's own numbers."""
    ours = Results({record.id: record for record in filter(bears_on_papers, records)}, studies, {})
    rows = []
    for name, statement in statements.items():
        row = {"id": name, "finding": statement.text, **_columns(statement, ours)}
        other = _columns(statement, replace(ours, swaps=swaps))
        row |= {f"{key}_{variant}": other[key] for key in ("verdict", "met", "evidence")}
        paper = _columns(statement, Results({}, [], {}, published=True))
        testable = paper["verdict"] != NOT_RUN
        row |= {f"{key}_in_paper": paper[key] if testable else "" for key in ("verdict", "met")}
        rows.append(row)
    return pd.DataFrame(rows)
