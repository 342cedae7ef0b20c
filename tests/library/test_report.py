"""The generated page, and a run beside the published records."""

import re

import pandas as pd
import pytest
import yaml

from stretchnet import __version__
from stretchnet.common import WORKFLOW
from stretchnet.config.figure_settings import FigureSettings
from stretchnet.papers.agreement import compare
from stretchnet.papers.report import remake
from stretchnet.pipeline.notices import scores
from stretchnet.records.archive import merge
from stretchnet.records.record import load_record
from stretchnet.records.studies import load_study, merge_studies
from support import fake_record

PUBLISHED = WORKFLOW.parent / "results/published"


def verdicts(folder):
    return (folder / "verdicts.csv").read_text()


@pytest.mark.parametrize(
    ("record", "expected"),
    [
        (fake_record(scores=[60, 61]), ("60.50", "60.50", "+0.00", 2, "identical")),
        (fake_record(scores=[64, 99], first_draw=2), ("64.00", "62.00", "+2.00", 1, "agrees")),
        (fake_record(scores=[57.9]), ("57.90", "60.00", "-2.10", 1, "disagrees")),
        (fake_record(scores=[60], iterations=2), ("60.00", "60.00", "+0.00", 1, "other settings")),
        (fake_record(scores=[60], first_draw=3), None),
        (fake_record(source="mnist_sample"), None),
        (fake_record("mine"), None),
    ],
)
def test_a_run_is_compared_on_the_draws_that_were_published(tmp_path, record, expected):
    merge([fake_record(scores=[60, 61, 62])], tmp_path / "records")
    found = compare(record, tmp_path)
    assert (found and found[1:]) == expected
    record.save(tmp_path / "own.json")
    ending = scores([str(tmp_path / "own.json")], tmp_path)[-1]
    assert ending.endswith(f"{expected[-1]} 1." if expected else "none is of this data.")


def test_our_recipe_is_kept_apart_from_the_papers_methods(tmp_path):
    records = [fake_record(scores=[65, 66]), fake_record("caltech_beyond", [80, 81])]
    records[1].settings["filters"] = {"method": "kmeans"}
    merge(records, tmp_path / "records")
    figure = FigureSettings(kind="frontier", title="t", experiments=tuple(r.id for r in records))
    remake(tmp_path, {"beyond_cost": figure}, {}, tmp_path)
    holding = {path.stem for path in tmp_path.glob("*.csv") if "caltech_beyond" in path.read_text()}
    assert holding == {"beyond", "verdicts"}
    assert list(pd.read_csv(tmp_path / "beyond.csv")["id"]) == ["caltech_beyond"]
    page = (tmp_path / "README.md").read_text()
    assert "caltech_beyond: 80.50 ± 0.71, against 74.3 in the papers." in verdicts(tmp_path)
    assert "65.50 ± 0.71 against 74.3; reduced." in verdicts(tmp_path)
    assert "`./run beyond_cost --config preset=paper`: 4.0 core-minutes." in page


def test_the_page_adds_up_the_measured_cost(tmp_path):
    records = [fake_record(scores=[65] * 30), fake_record("caltech_beyond", [80] * 60)]
    records[1].settings["filters"] = {"method": "kmeans"}
    records[1].draws[7]["peak_mb"] = 2600
    merge(records, tmp_path / "records")
    search = load_study(PUBLISHED / "studies/caltech_sparsity.json") | {"core_minutes": 12}
    merge_studies([search, load_study(PUBLISHED / "studies/theorems.json")], tmp_path / "studies")
    remake(tmp_path, {}, {}, tmp_path)
    page = (tmp_path / "README.md").read_text()
    assert "| experiments | 2 | 1.5 |\n| searches that were timed | 1 | 0.2 |" in page
    assert "| both | 3 | 1.7 |" in page
    assert "took 2.6 GB, in caltech_beyond." in page


def test_the_distance_from_table_1_says_how_many_cells_it_covers(tmp_path):
    claims = pd.read_csv(PUBLISHED / "claims.csv")
    cells = claims[claims["id"].str.fullmatch(r"table1_.*(?<!_converged)")].set_index("id")
    records = [load_record(PUBLISHED / f"records/{name}.json") for name in cells.index]
    gaps = [abs(record.score()[0] - cells["published"][record.id]) for record in records]
    for count, which in (43, "43 of Table 1's 44 cells have run"), (44, "Table 1's 44 cells are"):
        merge(records[:count], tmp_path / "records")
        remake(tmp_path, {}, {}, tmp_path)
        (line,) = re.findall(r"With the authors' classifier, (.*)", verdicts(tmp_path))
        assert line.startswith(which)
        assert f"are {sum(gaps[:count]) / count:.1f} points from the paper's" in line


def test_a_pretrained_network_is_no_peer_of_our_recipe(tmp_path):
    methods = {"caltech_beyond": "kmeans", "caltech_hog": "hog", "caltech_pretrained": "pretrained"}
    records = [fake_record(name, [90]) for name in methods]
    for record in records:
        record.settings["filters"] = {"method": methods[record.id]}
    merge(records, tmp_path / "records")
    figure = FigureSettings(kind="frontier", title="t", experiments=tuple(methods))
    remake(tmp_path, {"beyond_cost": figure}, {}, tmp_path)
    assert "in the papers, 90.00 for caltech_hog." in verdicts(tmp_path)
    claims = pd.read_csv(tmp_path / "claims.csv", index_col="id")
    assert "likeness to Caltech-101's" in claims.loc["caltech_pretrained", "note"]


def test_the_published_page_shows_every_figure_and_links_to_nothing_missing():
    links = set(re.findall(r"\]\(([^)]+)\)", (PUBLISHED / "README.md").read_text()))
    assert {f"figures/{path.name}" for path in (PUBLISHED / "figures").iterdir()} <= links
    assert [link for link in links if not (PUBLISHED / link).exists()] == []


def test_the_tally_leaves_our_variants_out_and_latex_sets_them_beside_the_paper(tmp_path):
    records = [fake_record(scores=[73, 75]), fake_record("caltech_sdn_ridge", [70] * 5)]
    merge([*records, fake_record("mnist_sdn", [98], "mnist")], tmp_path / "records")
    remake(tmp_path, {}, {}, tmp_path, "100% made_up.")
    page = (tmp_path / "README.md").read_text()
    assert "| paper | numbers | differs | reduced | not run | quoted |" in page
    assert "| both | 60 | 1 | 1 (1 within tolerance) | 56 | 2 |" in page
    table = (tmp_path / "latex/stretching_table2.tex").read_text()
    assert r"SDN-RBM (64-256) & 74.3 & \textbf{74.0}\,$\pm$\,1.4$^\dagger$ \\" in table
    assert r"{with least squares for the SVM} &  & 70.0\,$\pm$\,0.0 \\" in table
    assert r"100\% made\_up." in table


def test_the_citation_is_of_this_version_and_the_licences_holder():
    citation = yaml.safe_load((WORKFLOW.parent / "CITATION.cff").read_bytes())
    assert citation["version"] == __version__
    assert citation["authors"][0]["name"] in (WORKFLOW.parent / "LICENSE").read_text()
