"""The page that gathers a results folder's tables and figures."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

import pandas as pd

from stretchnet.common import Json
from stretchnet.files import write_text
from stretchnet.records import latex
from stretchnet.records.claims import claims
from stretchnet.records.figures import Figures, FigureSettings
from stretchnet.records.verdicts import OURS, SUBJECTS, papers_numbers, tally, with_sd

PAIRED = "Differences are in points, paired by draw, with 95% intervals."
SEARCHED = "Scores are on training images alone. Differences are from each search's first value."
SECTIONS = {
    "differences": ("What each part of the method adds", PAIRED),
    "theorems": ("Its theorems", "These are simulations."),
    "beyond": ("Scores", "`papers_best` is the best that either paper reports of its own."),
    "ingredients": ("What each ingredient adds", SEARCHED),
    "agreement": ("Beside the published records", "Both scores are over the draws that both have."),
    "experiments": ("Every experiment on the papers' methods", "Scores are on test images."),
    "searches": ("Every search on the papers' methods", SEARCHED),
}
# Each table of statements, with the heading of each set of its columns.
STATEMENTS = {
    "conclusions": {"": "ours, with the SVM", "_ridge": "ours, with least squares"},
    "findings": {"": "ours, with the authors' classifier", "_converged": "ours, converged"},
}
# Each subject's figures and LaTeX, by the start of their names; its statements; its other tables.
PARTS = [
    ("stretching_", "conclusions", ["differences", "theorems"]),
    ("multistage_", "findings", []),
]


def _escape(text: str) -> str:
    return re.sub(r"([\\`*|<>\[\]$&])", r"\\\1", " ".join(text.split()))


def _markdown(table: pd.DataFrame) -> str:
    rows = [list(table.columns), ["---"] * table.shape[1], *table.to_numpy().tolist()]
    return "\n".join(f"| {' | '.join(map(_escape, row))} |" for row in rows)


class _Page:
    """`command` runs the target that is put in its braces."""

    def __init__(
        self, folder: Path, figures: Figures, studies: Sequence[Json], command: str
    ) -> None:
        self.folder, self.waiting, self.command = folder, dict(figures), command
        self.runs = pd.concat([self.read("experiments"), self.read("beyond")]).set_index("id")
        self.minutes = {s["id"]: s["core_minutes"] for s in studies if "core_minutes" in s}
        self.minutes |= {name: float(text) for name, text in self.runs["core_minutes"].items()}

    def read(self, name: str) -> pd.DataFrame:
        return pd.read_csv(self.folder / f"{name}.csv", dtype=str, keep_default_na=False)

    def section(self, name: str, level: str = "###") -> Iterator[str]:
        if (self.folder / f"{name}.csv").exists() and len(table := self.read(name)):
            title, remark = SECTIONS[name]
            yield from [f"{level} {title}", f"From [{name}.csv]({name}.csv). {remark}"]
            yield _markdown(table.loc[:, (table != "").any()])

    def verdicts(self) -> Iterator[str]:
        for subject, lines in self.read("verdicts").groupby("subject", sort=False)["verdict"]:
            yield from [f"**{subject}**", "\n".join(f"- {_escape(line)}" for line in lines)]

    def tally(self) -> str:
        numbers = papers_numbers(self.read("claims"))
        groups = {paper[-4:]: numbers[numbers["paper"] == paper] for paper in SUBJECTS}
        rows = [
            {"paper": name, "numbers": str(len(group)), **tally(group)}
            for name, group in (groups | {"both": numbers}).items()
        ]
        table = pd.DataFrame(rows)
        return _markdown(table.loc[:, (table != "0").any()])

    def statements(self, name: str) -> Iterator[str]:
        table = self.read(name)
        shown = {"statement": table["finding"]}
        for suffix, heading in ({"_in_paper": "the paper's numbers"} | STATEMENTS[name]).items():
            pairs = zip(table[f"verdict{suffix}"], table[f"met{suffix}"], strict=True)
            shown[heading] = [v if v in ("", "not run") else f"{v}: {met}" for v, met in pairs]
        yield f"### Its {name}"
        yield (
            "Each verdict is followed by the number of the statement's conditions that are met. "
            f"[{name}.csv]({name}.csv) has every difference, with its 95% interval."
        )
        yield _markdown(pd.DataFrame(shown))

    def _claim_row(self, row: Json) -> Json:
        run = self.runs.loc[row["id"]] if row["measured"] else {"core_minutes": "", "note": ""}
        return {
            "row": row["item"].partition(": ")[2],
            "published": row["published"],
            "ours": with_sd(row["measured"], row["sd"]),
            "status": row["status"],
            "within tolerance": row["within_tolerance"],
            "target": "" if row["status"] == "quoted" else row["id"],
            "core-minutes": run["core_minutes"],
            "note": f"{claims()[row['id']].note} {run['note']}",
        }

    def claims(self, paper: str) -> Iterator[str]:
        """Each of the paper's tables of which anything was run."""
        table = self.read("claims").query("paper == @paper")
        table = table[(table["variant_of"] == "") | (table["measured"] != "")]
        places = table["item"].str.partition(":")[0]
        places += table["variant_of"].map(lambda of: ": our variants" if of else "")
        for place, rows in table.groupby(places, sort=False):
            if any(rows["measured"]):
                yield f"### {place}"
                yield _markdown(pd.DataFrame(map(self._claim_row, rows.to_dict("records"))))

    def _cost(self, figure: FigureSettings) -> str:
        needed = figure.experiments + figure.searches
        if not needed or figure.source == "settings":
            return "seconds, with no data set"
        known = [self.minutes[name] for name in needed if name in self.minutes]
        cost = f"{sum(known):.1f} core-minutes"
        if len(known) < len(needed):
            return f"{cost} for {len(known)} of its {len(needed)} parts"
        return cost

    def total_cost(self) -> Iterator[str]:
        if self.runs.empty:
            return
        searches = [name for name in self.minutes if name not in self.runs.index]
        parts = {"experiments": list(self.runs.index), "searches that were timed": searches}
        rows = [
            {
                "part": part,
                "count": str(len(names)),
                "core-hours": f"{sum(self.minutes[name] for name in names) / 60:.1f}",
            }
            for part, names in (parts | {"both": list(self.minutes)}).items()
        ]
        peaks = self.runs["peak_mb"].astype(float)
        yield "## Cost"
        yield (
            "These are sums of the measured processor times below, so shared work counts more than "
            f"once. The largest job of an experiment took {peaks.max() / 1000:.1f} GB, in "
            f"{_escape(peaks.idxmax())}."
        )
        yield _markdown(pd.DataFrame(rows))

    def figures(self, prefix: str, heading: str = "### Figures") -> Iterator[str]:
        names = [name for name in self.waiting if name.startswith(prefix)]
        if names:
            yield heading
        for name in names:
            figure = self.waiting.pop(name)
            yield f"![{_escape(figure.title)}](figures/{name}.png)"
            command = self.command.format(name)
            yield f"[PDF](figures/{name}.pdf). `{command}`: {self._cost(figure)}."


def write_report(
    folder: Path,
    title: str,
    introduction: str,
    figures: Figures,
    studies: Sequence[Json],
    command: str,
) -> None:
    """Write `folder`/README.md from the tables and figures that lie in `folder`."""
    page = _Page(folder, figures, studies, command)
    guide = (
        "Scores are in percent, ± the standard deviation over draws. For Caltech-101 they are mean "
        f"per-class recall. `{command.format('TARGET')}` runs any target or id below. Work that "
        "experiments share counts in the time of each. [claims.csv](claims.csv) says more."
    )
    parts = [f"# {title}", introduction, guide, "## Verdicts"]
    parts += ["The papers' numbers by status, without our own variants:", page.tally()]
    parts += page.verdicts()
    parts += page.section("agreement", "##")
    for (paper, subject), (prefix, statements, tables) in zip(SUBJECTS.items(), PARTS, strict=True):
        links = (f"[{name}](latex/{name}.tex)" for name in latex.NAMES if name.startswith(prefix))
        parts += [f"## {subject}", f"Its tables as LaTeX: {', '.join(links)}."]
        parts += [*page.claims(paper), *page.statements(statements)]
        parts += [*(line for name in tables for line in page.section(name)), *page.figures(prefix)]
    parts += [f"## {OURS}", "It is in neither paper, and fills none of their rows."]
    parts += [*page.section("beyond"), *page.figures("beyond_"), *page.section("ingredients")]
    parts += [*page.figures("", "## Other figures")]
    parts += page.total_cost()
    parts += [*page.section("experiments", "##"), *page.section("searches", "##")]
    write_text(folder / "README.md", "\n\n".join(parts) + "\n")
