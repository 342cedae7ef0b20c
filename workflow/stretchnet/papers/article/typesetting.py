"""Fills the article's templates from the published records, and typesets them with Typst."""

import re
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from stretchnet import __version__
from stretchnet.bundled import load_bundled
from stretchnet.common import RESOURCES, StretchnetError
from stretchnet.config.experiment import Experiment
from stretchnet.config.figure_settings import Figures
from stretchnet.files import digest
from stretchnet.papers import words
from stretchnet.papers.article.facts import Facts, number
from stretchnet.papers.assessment import Assessment
from stretchnet.papers.claims import best_published, cell_claim, claims
from stretchnet.papers.conclusions import SOURCED, judge_conclusions
from stretchnet.papers.curves import published_scores
from stretchnet.papers.figures.plotting import Results, plot_figure
from stretchnet.papers.text import templates_in
from stretchnet.papers.theorems import theorem_checks
from stretchnet.records.archive import all_evaluations
from stretchnet.records.record import load_records
from stretchnet.records.studies import load_studies

TEMPLATES = RESOURCES / "article"
PLAIN_FILES = "layout.typ", "references.yaml"  # Typst reads these as they are.
FIGURE = re.compile(r'plot\("(\w+)"')  # How the text shows one of the preset's figures.
TYPST_SPECIAL = re.compile(r"[\\#*_`$<>@\[\]~=+/]")


def _escaped(text: object) -> str:
    return TYPST_SPECIAL.sub(r"\\\g<0>", str(text))


def _as_long_as(condition: object, statement: str) -> str:
    """Return the words of a statement that rests on a condition, so that it cannot go stale."""
    if not condition:
        raise StretchnetError(
            f"The article says {statement!r}, which the published records do not show. "
            "Revise its text in workflow/resources/article."
        )
    return statement


def load_facts(published: Path, figures: Figures) -> Facts:
    """Read the records and studies of a published folder."""
    records = load_records(published / "records")
    assessment = Assessment(records, load_studies(published / "studies"), figures)
    return Facts(assessment, all_evaluations(published / "records"))


def source(facts: Facts) -> str:
    """Return the article in Typst's language, with every number filled in."""
    assessment = facts.assessment
    environment = templates_in(TEMPLATES)
    environment.filters.update(text=_escaped, number=number)
    names: dict[str, Any] = {name: getattr(facts, name) for name in dir(facts) if name[0] != "_"}
    environment.globals.update(
        names,
        as_long_as=_as_long_as,
        version=__version__,
        date=max(record.created for record in facts.evaluations)[:10],
        words=words,
        claims=claims(),
        cell_claim=cell_claim,
        best_published=best_published,
        plotted=published_scores(),
        quoted=load_bundled("resources/quoted.yaml"),
        theorems=theorem_checks(assessment.studies),
        conclusions=judge_conclusions(assessment.of_papers, SOURCED),
        findings=assessment.findings,
    )
    text = environment.get_template("article.typ.jinja").render()
    # Typst sets a straight quote after a digit as a prime, which is wrong in "STL-10's".
    return re.sub(r"(?<=\d)'(?=s\b)", "\N{RIGHT SINGLE QUOTATION MARK}", text)


def edition(text: str) -> str:
    """Return a digest of the filled text and its layout. The PDF has it among its keywords."""
    return digest(text, *((TEMPLATES / name).read_text("utf-8") for name in PLAIN_FILES))


def typeset(facts: Facts, diagrams: dict[str, Experiment]) -> bytes:
    """Return the article as PDF. It uses only the fonts that come with Typst."""
    import typst

    text = source(facts)
    results = Results(facts.assessment.records, facts.assessment.studies, diagrams)
    with TemporaryDirectory() as temporary:
        folder = Path(temporary)
        for name in PLAIN_FILES:
            (folder / name).write_bytes((TEMPLATES / name).read_bytes())
        for name in FIGURE.findall(text):
            untitled = replace(facts.assessment.figures[name], title="")
            plot_figure(untitled, results, folder / f"{name}.png")
        (folder / "article.typ").write_text(text, "utf-8")
        return typst.compile(
            folder / "article.typ", ignore_system_fonts=True, sys_inputs={"edition": edition(text)}
        )
