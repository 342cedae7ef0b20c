"""What a new user's first command gives."""

import json
import re

import numpy as np
import pandas as pd
import pytest
import yaml
from PIL import Image

import snapshot
from released import RELEASES, surface
from stretchnet.records.record import load_records


def test_it_prints_the_cost_then_its_progress_and_then_the_way_on(sample):
    assert len(sample.output.splitlines()) < 60
    jobs = int(re.search(r"Estimate for (\d+) jobs", sample.output)[1])
    assert jobs < 125  # And the target itself.
    assert sample.output.index("Estimate for") < sample.output.index("jobs done")
    ending = sample.output[sample.output.rindex(f"{jobs + 1} of {jobs + 1} jobs done") :]
    assert "The report is results/sample/README.md" in ending
    assert "that were left out: ./run all" in ending
    assert "./run --config preset=paper" in ending
    assert "Against the published records: none is of this data." in ending


def test_a_flag_brings_back_the_full_log(sample):
    assert "Building DAG" not in sample.output
    assert "Building DAG" in sample.run("--full-log", brief=True)
    assert "rule check_theorems" in sample.run("-n", "--forcerun", "check_theorems", brief=True)


def test_every_rule_that_can_run_offline_ran(sample):
    logs = (sample.root / "results/sample/logs").rglob("*.log")
    ran = {re.search(r"Started (\w+)", log.read_text())[1] for log in logs}
    text = "".join(path.read_text() for path in (sample.root / "workflow/rules").glob("*.smk"))
    rules = set(re.findall(r"(?m)^(?:use rule \w+ as|rule) (?:trial_)?(\w+?)(?:_briefly)?\b", text))
    assert rules - ran == {"publish", "article", "benchmark", "all"}


def test_the_results_are_the_snapshots(sample):
    results = snapshot.results_in(sample.root / "results/sample")
    assert len(results) == 15
    assert snapshot.departures(results, snapshot.stored()) == []


@pytest.mark.parametrize("release", RELEASES)
def test_the_tables_keep_their_released_columns(sample, release):
    for name, columns in surface(release)["columns"].items():
        table = pd.read_csv(sample.root / "results/sample" / name)
        assert [column for column in table if column in columns] == columns


@pytest.mark.long
def test_all_adds_the_rest_and_they_are_the_snapshots_too(sample, tmp_path):
    whole = sample.copy(tmp_path)
    assert "left out" not in whole.run("all", brief=True)
    results = whole.root / "results/sample"
    found = snapshot.results_in(results)
    assert found.keys() == snapshot.stored().keys() - {"arithmetic"}
    assert snapshot.departures(found, snapshot.stored()) == []
    assert_every_experiment_learns(whole, 32)
    assert "Nothing to be done" in whole.run()

    (trial,) = results.glob("work/*/fashion_place_trial1/*/draw0")
    assert list(results.glob("logs/*/fashion_place_trial1/*/draw0/trial_shard1.log"))
    assert [path.name for path in trial.iterdir()] == ["filters.npz"]


def assert_every_experiment_learns(sample, count):
    records = load_records(sample.root / "results/sample/records")
    assert len(records) == count
    for record in records:
        assert record.data["sample"]
        assert record.score()[0] > (90 if record.data["source"] == "mnist_sample" else 60)
        for draw in record.draws:
            points = [point["iterations"] for point in draw.get("curve", [])]
            assert points == record.settings.get("curve", [])
            assert len(draw.get("folds", [])) == record.settings.get("folds", 0)
            assert all(
                50 < fold["recall"] < draw["test"]["recall"] for fold in draw.get("folds", [])
            )


def test_every_experiment_learns_and_is_marked_as_a_sample(sample):
    assert_every_experiment_learns(sample, 13)


def test_sample_results_fill_no_papers_row_and_redrawn_ones_are_labelled(sample):
    folders = "results/sample", "results/sample/redrawn", "results/published"
    ours, redrawn, published = (pd.read_csv(sample.root / f / "claims.csv") for f in folders)
    assert set(ours["status"][ours["paper"].notna()]) == {"not run", "quoted"}
    assert set(ours["status"][ours["paper"].isna()]) == {"reduced"}
    assert redrawn.drop(columns="note").equals(published.drop(columns="note"))
    assert set(redrawn["note"][redrawn["runs"] > 0].str[:7]) == {"Redrawn"}


def test_every_published_figure_has_a_sample_and_a_redrawn_version(sample):
    names = [path.name for path in (sample.root / "results/published/figures").glob("*.png")]
    assert "stretching_figure4.png" in names
    for folder in "results/sample", "results/sample/redrawn":
        for name in names:
            assert f"(figures/{name})" in (sample.root / folder / "README.md").read_text()
            path = sample.root / folder / "figures" / name
            assert path.with_suffix(".pdf").read_bytes().startswith(b"%PDF")
            with Image.open(path) as image:
                assert np.mean(np.asarray(image.convert("L")) < 250) > 0.02


def test_a_search_scores_no_trial_on_test_images(sample):
    results = sample.root / "results/sample"
    assert (
        sum(len(pd.read_csv(results / f"{name}.csv")) for name in ("searches", "ingredients"))
        == len(list(results.glob("models/*_trial*")))
        == 4
    )
    assert not list(results.glob("scores/*_trial*"))
    sample.run("-n", "results/sample/scores/digits_diagonal_trial0/draw0.npz", fails=True)


def test_a_kernels_blocks_are_not_kept(sample):
    (folder,) = sample.root.glob("results/sample/work/*/*/*/draw0/in2blocks")
    assert [path.name for path in folder.iterdir()] == ["kernel1.npz"]


def test_a_second_run_does_nothing(sample):
    assert "Nothing to be done" in sample.run()


def test_forcing_a_rule_reruns_it_and_what_follows(sample):
    assert sample.planned("--forcerun", "draw_figure").keys() == {"draw_figure", "write_report"}


@pytest.mark.parametrize(
    ("option", "expected"),
    [("--dag", "iteration: 2"), ("--rulegraph", "kernel_shard"), ("--lint", "good condition")],
)
def test_snakemakes_inspections_work(sample, option, expected):
    assert expected in sample.run(option)


@pytest.mark.long
def test_snakemakes_report_holds_the_figures(sample):
    sample.run("--report", "report.html")
    page = (sample.root / "report.html").read_text()
    entries = json.JSONDecoder().raw_decode(page.rpartition("var results = ")[2])[0]
    for folder in "results/sample", "results/sample/redrawn":
        figure = entries[f"{folder}/figures/stretching_figure4.png"]
        assert "Figure 4 of the 2014" in figure["labels"]["figure"]
        assert "The test score against T." in figure["caption"]
        assert "How often" in entries[f"{folder}/figures/stretching_bound.png"]["caption"]
    assert entries["results/sample/html/redrawn/claims.html"]["mime_type"] == "text/html"
    assert "<td>caltech_sdn</td>" in (sample.root / "results/sample/html/claims.html").read_text()


@pytest.mark.long
def test_the_article_is_typeset_again_with_no_data(unrun):
    unrun.run("article")
    assert (unrun.root / "results/published/article.pdf").read_bytes().startswith(b"%PDF")
    assert "The article is" in (unrun.root / "results/sample/logs/article.log").read_text()


@pytest.mark.long
def test_a_clusters_job_plots_the_figures_that_were_meant(sample, tmp_path):
    moved, figure = sample.copy(tmp_path), "results/sample/figures/stretching_figure3.png"
    (moved.root / figure).unlink()
    cluster = "--executor", "cluster-generic", "--jobs", "2", "--seconds-between-status-checks", "1"
    submit = "--cluster-generic-submit-cmd", "sh -c 'sh \"$0\" >/dev/null 2>&1 & echo $!'"
    moved.run("stretching_figure3", *cluster, *submit, "--forcerun", "draw_figure", brief=True)
    assert (moved.root / figure).read_bytes() == (sample.root / figure).read_bytes()


@pytest.mark.long
def test_a_researchers_own_rows_get_a_page_without_the_papers(unrun):
    row = {"dataset": "digits", "network": "none", "filters": "hog", "draws": 2}
    split = {"train_per_class": 10, "validation_per_class": 2}
    config = {
        "preset": "empty",
        "datasets": {"digits": {"source": "mnist_sample", "split": split}},
        "networks": {"none": []},
        "filters": {"hog": {"method": "hog"}},
        "classifiers": {name: {"method": name} for name in ("svm", "ridge")},
        "experiments": {f"my_{name}": row | {"classifier": name} for name in ("svm", "ridge")},
    }
    (unrun.root / "config.yaml").write_text(yaml.safe_dump(config, sort_keys=False))
    unrun.run()
    folder = unrun.root / "results/empty"
    page = (folder / "README.md").read_text()
    assert "| my_svm | my_ridge |" in page
    assert "not run" not in page
    assert all((folder / link).exists() for link in re.findall(r"\]\(([^)]+)\)", page))
