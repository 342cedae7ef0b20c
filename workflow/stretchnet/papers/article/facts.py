"""The numbers that the article's text can ask for. Each comes from a record or a study."""

import statistics
from collections.abc import Sequence
from fnmatch import fnmatchcase
from functools import cached_property

import pandas as pd

from stretchnet.common import Json, StretchnetError
from stretchnet.files import digest
from stretchnet.papers.assessment import Assessment, Outcome, outcomes
from stretchnet.papers.claims import claims
from stretchnet.papers.curves import curve_beside
from stretchnet.papers.differences import Paired
from stretchnet.papers.readings import readings_table
from stretchnet.papers.uncertainty import score_estimate
from stretchnet.records.record import Record

MINUS = "\N{MINUS SIGN}"
TIED = "\N{NO-BREAK SPACE}"


def number(value: float, digits: int = 1, sign: str = "") -> str:
    """Return a number as the article prints it. `sign` is "+" to show a positive one's too."""
    return f"{round(value, digits) + 0:{sign},.{digits}f}".replace("-", MINUS)


def _matches(name: str, patterns: Sequence[str]) -> bool:
    return any(fnmatchcase(name, pattern) for pattern in patterns)


def _digits(record: Record) -> int:
    return 2 if record.data["source"].endswith("mnist") else 1


def _with_interval(paired: Paired, digits: int) -> str:
    mean, half = paired.difference()
    if half is None:
        return number(mean, digits)
    low, high = number(mean - half, digits), number(mean + half, digits)
    return f"{number(mean, digits)} ({low}{TIED}to{TIED}{high})"


class Facts:
    """Look-ups by an experiment's or a search's name, which refuse what is not published."""

    def __init__(self, assessment: Assessment, evaluations: Sequence[Record]) -> None:
        self.assessment = assessment
        self.evaluations = evaluations  # With those of earlier readings.
        self.records = {record.id: record for record in assessment.records}
        self.outcomes = {outcome.claim.id: outcome for outcome in outcomes(assessment.records)}

    def record(self, name: str) -> Record:
        """Return the record that stands for an experiment."""
        if name not in self.records:
            raise StretchnetError(f"The article needs {name}. Run it, and then `publish`.")
        return self.records[name]

    def study(self, name: str) -> Json:
        """Return a study."""
        for study in self.assessment.studies:
            if study["id"] == name:
                return study
        raise StretchnetError(f"The article needs {name}. Run it, and then `publish`.")

    def mean(self, name: str) -> float:
        """Return an experiment's mean test score."""
        return self.record(name).score()[0]

    def score(self, name: str) -> str:
        """Return that score as text."""
        return number(self.mean(name), _digits(self.record(name)))

    def spread(self, name: str) -> str:
        """Return it with its standard deviation, if it has several draws."""
        record = self.record(name)
        sd = record.score()[1]
        return self.score(name) + ("" if sd is None else f" ± {number(sd, _digits(record))}")

    def interval(self, name: str) -> str:
        """Return the ends of its 95% interval."""
        record = self.record(name)
        return " to ".join(number(end, _digits(record)) for end in score_estimate(record)[1:])

    def published(self, name: str) -> str:
        """Return the paper's number, for one of its rows or for our variant of that."""
        claim = claims()[name]
        return number(claim.published, 2 if name.startswith("mnist") else 1)

    def paired(self, before: str, after: str) -> Paired:
        """Return two experiments' scores on the draws that both have."""
        return Paired.of(self.record(before), self.record(after))

    def gain(self, before: str, after: str) -> str:
        """Return what the second experiment adds to the first, with its 95% interval."""
        return _with_interval(self.paired(before, after), _digits(self.record(before)))

    def validation(self, search: str) -> dict[str, float]:
        """Return the mean validation score of each value of a search."""
        trials = self.study(search)["trials"]
        return {trial["value"]: statistics.fmean(trial["scores"]) for trial in trials}

    def searched_gain(self, search: str, before: str, after: str) -> str:
        """Return what one value of a search adds to another, with its 95% interval."""
        scores = {trial["value"]: trial["scores"] for trial in self.study(search)["trials"]}
        return _with_interval(Paired(scores[before], scores[after]), 1)

    def trials(self, *patterns: str) -> int:
        """Count the distinct settings that the searches of those names tried."""
        studies = [it for it in self.assessment.studies if _matches(it["id"], patterns)]
        return len({digest(trial["settings"]) for study in studies for trial in study["trials"]})

    def chosen_cs(self, name: str) -> set[float]:
        """Return the values of C that an experiment's draws chose."""
        return {draw["c"] for draw in self.record(name).draws}

    def curve(self, name: str) -> dict[int, float]:
        """Return an experiment's mean test score after each number of iterations."""
        record = self.record(name)
        points = pd.DataFrame([point for draw in record.draws for point in draw["curve"]])
        means = points.groupby("iterations")[record.metric].mean().to_dict()
        return means | {record.settings["iterations"]: self.mean(name)}

    def curve_gaps(self, name: str) -> dict[int, float]:
        """Return how far that curve is from each point of the paper's."""
        ours = self.curve(name)
        return {t: abs(ours[t] - theirs) for t, theirs in curve_beside(self.record(name)).items()}

    def numbers(self, *patterns: str, status: str | None = None) -> list[Outcome]:
        """Return the papers' own numbers whose ids match a pattern, and that have any `status`."""
        return [
            outcome
            for name, outcome in self.outcomes.items()
            if not outcome.claim.variant_of and status in (None, outcome.status)
            if not patterns or _matches(name, patterns)
        ]

    def above(self, rows: Sequence[Outcome]) -> int:
        """Count those of the papers' numbers that ours is higher than."""
        return sum(self.mean(row.claim.id) > row.claim.published for row in rows)

    def largest_spread(self, *patterns: str) -> float:
        """Return the largest standard deviation over draws among those of the papers' numbers."""
        return max(self.record(row.claim.id).score()[1] or 0 for row in self.numbers(*patterns))

    def single_draws(self) -> list[str]:
        """Return the papers' numbers for which we have one draw."""
        return [row.claim.id for row in self.numbers() if row.record and len(row.record.draws) == 1]

    def distance(self, *patterns: str) -> float:
        """Return the mean distance of those numbers from ours."""
        names = [outcome.claim.id for outcome in self.numbers(*patterns)]
        return statistics.fmean(abs(self.mean(name) - claims()[name].published) for name in names)

    def former(self, name: str) -> Record:
        """Return an experiment's last evaluation under other settings than its present ones."""
        now = self.record(name)
        others = [it for it in self.evaluations if it.id == name and it.settings != now.settings]
        return max(others, key=lambda record: record.created)

    def earliest(self, name: str) -> Record:
        """Return an experiment's first evaluation."""
        return min((it for it in self.evaluations if it.id == name), key=lambda it: it.created)

    def reruns(self, name: str, draw: int) -> list[float]:
        """Return one draw's test scores in all evaluations under the present settings."""
        now = self.record(name)
        same = [it for it in self.evaluations if it.id == name and it.settings == now.settings]
        draws = [each for record in same for each in record.draws if each["draw"] == draw]
        return sorted(each["test"][now.metric] for each in draws)

    def former_distance(self, *patterns: str) -> float:
        """Return `distance` for the readings before the present ones."""
        rows = [outcome.claim for outcome in self.numbers(*patterns)]
        return statistics.fmean(abs(self.former(it.id).score()[0] - it.published) for it in rows)

    @cached_property
    def readings(self) -> pd.DataFrame:
        """The rows of readings.csv that are of the papers' own numbers."""
        table = readings_table(self.evaluations)
        return table[table["id"].isin([outcome.claim.id for outcome in self.numbers()])]

    def crossed(self, status: str, formerly: str) -> list[str]:
        """Return the rows of that status whose `within_tolerance` was once `formerly`."""
        table = self.readings
        last = table.groupby("id")["reading"].transform("max")
        earlier = table[(table["reading"] < last) & (table["within_tolerance"] == formerly)]
        return sorted({name for name in earlier["id"] if self.outcomes[name].status == status})
