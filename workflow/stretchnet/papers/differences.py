"""Differences between experiments that share their draws, with intervals."""

import statistics
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from stretchnet.common import Json
from stretchnet.papers.uncertainty import mean_and_half
from stretchnet.records.record import Record


def shared_scores(records: Sequence[Record]) -> list[list[float]]:
    """Return each record's scores on the shared draws. If one has no refit, no refit counts."""
    fit = "test" if all(record.refitted for record in records) else "before_refit"
    scores = [{d["draw"]: d[fit][record.metric] for d in record.draws} for record in records]
    shared = sorted(set.intersection(*map(set, scores)))
    return [[by_draw[draw] for draw in shared] for by_draw in scores]


class Paired(NamedTuple):
    """Two experiments' scores on the same draws."""

    before: Sequence[float]
    after: Sequence[float]

    @classmethod
    def of(cls, before: Record, after: Record) -> "Paired":
        """Pair two records by the draws that both have."""
        return cls(*shared_scores([before, after]))

    def difference(self) -> tuple[float, float | None]:
        """Return the mean gain and, given two draws or more, half its 95% interval."""
        return mean_and_half([new - old for old, new in zip(self.before, self.after, strict=True)])

    def columns(self) -> list[str]:
        """Return the difference and its interval, as tables show them."""
        mean, half = self.difference()
        return [f"{mean:+.2f}", "" if half is None else f"{mean - half:+.2f} to {mean + half:+.2f}"]

    def cells(self) -> list[object]:
        """Return both means, the `columns`, and the number of draws."""
        means = [f"{statistics.fmean(side):.2f}" for side in self]
        return [*means, *self.columns(), len(self.before)]

    def verdict(self) -> str:
        """Say whether the interval is clear of zero, and on which side."""
        mean, half = self.difference()
        if half is None:
            return "one draw"
        return "no clear effect" if abs(mean) <= half else "helps" if mean > 0 else "hurts"


def finished_pairs(pairs: Json, records: Sequence[Record]) -> Iterator[tuple[str, Record, Record]]:
    """Yield each change whose two experiments have records with a draw in common."""
    by_name = {record.id: record for record in records}
    for change, (before, after) in pairs.items():
        if before in by_name and after in by_name and Paired.of(by_name[before], by_name[after])[0]:
            yield change, by_name[before], by_name[after]
