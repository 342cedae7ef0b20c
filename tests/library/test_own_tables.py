"""The page and the tables of a researcher's own experiments."""

import pandas as pd
import pytest
from scipy.stats import ttest_rel

from stretchnet.papers.assessment import Assessment
from stretchnet.papers.own import comparisons_table, write_own_tables
from stretchnet.papers.page import write_page
from stretchnet.papers.tables import all_tables
from stretchnet.records.record import WHOLE
from support import fake_record

PLAIN = [60, 62, 61]
WIDER = [63, 66, 64.5]


def own(name, scores, **changes):
    return fake_record(name, scores, changed=[WHOLE], **changes)


def page_of(records, folder, preset="empty"):
    assessment = Assessment(records, [], {})
    tables = all_tables(assessment) | write_own_tables(records, folder)
    write_page(folder, assessment, tables, preset)
    return (folder / "README.md").read_text()


def test_experiments_are_paired_on_their_shared_draws_however_they_preprocess():
    wider = own("wider", [*WIDER, 99])
    wider.settings["dataset"]["preprocess"]["resize"] = 64
    (row,) = comparisons_table([own("plain", PLAIN), wider]).itertuples()
    low, high = ttest_rel(WIDER, PLAIN).confidence_interval()
    assert (row.difference, row.runs, row.verdict) == ("+3.50", 3, "helps")
    assert row.interval == f"{low:+.2f} to {high:+.2f}"


@pytest.mark.parametrize(
    "change",
    [
        lambda record: record.data.update(digest="other"),
        lambda record: record.settings.update(seed=1),
        lambda record: record.settings["dataset"].update(metric="accuracy"),
        lambda record: record.settings["dataset"]["split"].update(train_per_class=5),
        lambda record: record.draws[0].update(draw=7),
    ],
    ids=["images", "seed", "metric", "split", "draws"],
)
def test_experiments_that_share_no_split_are_not_paired(change):
    records = [own("plain", PLAIN), own("wider", [63])]
    assert len(comparisons_table(records)) == 1
    change(records[1])
    assert comparisons_table(records).empty


def test_their_page_and_latex_leave_the_papers_out(tmp_path):
    page = page_of([own("plain", PLAIN), own("wider", WIDER)], tmp_path)
    table = (tmp_path / "latex/own_experiments.tex").read_text()
    assert "| plain | wider | 61.00 | 64.50 | +3.50 |" in page
    assert r"wider & 3 & 64.50\,$\pm$\,1.50 & $+3.50$ ($+2.26$ to $+4.74$) \\" in table
    for words in "not run", "paper", "Changed from":
        assert words not in page + table


def test_beside_a_presets_experiments_they_have_a_section_of_their_own(tmp_path):
    assert "Your experiments" not in page_of([fake_record()], tmp_path, "paper")
    page = page_of([fake_record(), own("plain", PLAIN)], tmp_path, "paper")
    assert page.index("## Your experiments") < page.index("## Verdicts")
    assert list(pd.read_csv(tmp_path / "own_experiments.csv")["id"]) == ["plain"]


def test_their_text_stays_text(tmp_path):
    records = [own("my_net", PLAIN), own("wider", WIDER)]
    for record in records:
        record.data["title"] = "=A1 <b>|_x_\n50% \\input{y}"
    assert r"| =A1 \<b\>\|\_x\_ 50% \\input{y}, " in page_of(records, tmp_path)
    table = (tmp_path / "latex/own_experiments.tex").read_text()
    assert r"\textless{}b\textgreater{}\textbar{}\_x\_ 50\% \textbackslash{}input\{y\}" in table
    assert r"my\_net &" in table
    for name in "own_experiments", "own_comparisons":
        assert pd.read_csv(tmp_path / f"{name}.csv")["data"][0].startswith("'=A1 <b>")
