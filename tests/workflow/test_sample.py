"""What a new user's first command gives."""

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from stretchnet.records.record import load_records


def test_it_begins_with_the_cost_and_ends_with_the_way_on(sample):
    assert sample.output.index("Estimate for") < sample.output.index("localrule")
    ending = sample.output[sample.output.rindex("steps (100%) done") :]
    assert "The report is results/sample/README.md" in ending
    assert "./run --config preset=paper" in ending
    assert "Against the published records: none is of this data." in ending


def test_every_rule_that_can_run_offline_ran(sample):
    ran = {path.stem for path in (sample.root / "results/sample/logs").iterdir()}
    rules = {path.stem for path in (sample.root / "workflow/scripts").glob("*.py")}
    assert rules - ran == {"publish", "benchmark"}


def test_every_experiment_learns_and_is_marked_as_a_sample(sample):
    records = load_records(sample.root / "results/sample/records")
    assert len(records) == 27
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


def test_sample_results_fill_no_papers_row_and_redrawn_ones_are_labelled(sample):
    folders = "results/sample", "results/sample/redrawn", "results/published"
    own, redrawn, published = (pd.read_csv(sample.root / f / "claims.csv") for f in folders)
    assert set(own["status"][own["paper"].notna()]) == {"not run", "quoted"}
    assert set(own["status"][own["paper"].isna()]) == {"reduced"}
    assert redrawn.drop(columns="note").equals(published.drop(columns="note"))
    assert set(redrawn["note"][redrawn["runs"] > 0].str[:7]) == {"Redrawn"}


def test_every_published_figure_has_a_sample_and_a_redrawn_version(sample):
    names = [path.name for path in (sample.root / "results/published/figures").iterdir()]
    assert "stretching_figure4.png" in names
    for folder in "results/sample", "results/sample/redrawn":
        for name in names:
            assert f"(figures/{name})" in (sample.root / folder / "README.md").read_text()
            with Image.open(sample.root / folder / "figures" / name) as image:
                assert np.mean(np.asarray(image.convert("L")) < 250) > 0.02


def test_a_search_scores_no_trial_on_test_images(sample):
    results = sample.root / "results/sample"
    assert (
        sum(len(pd.read_csv(results / f"{name}.csv")) for name in ("searches", "ingredients"))
        == len(list(results.glob("models/*_trial*")))
        == 8
    )
    assert not list(results.glob("scores/*_trial*"))
    sample.run("-n", "results/sample/scores/fashion_sparsity_trial0/draw0.npz", fails=True)


def test_kernels_that_only_a_search_uses_are_not_kept(sample):
    results = sample.root / "results/sample"
    (trial,) = results.glob("work/*/fashion_place_trial1/*/draw0")
    assert list(results.glob("logs/kernel_shard/*fashion_place_trial1*"))
    assert [path.name for path in trial.iterdir()] == ["filters.npz"]


def test_a_second_run_does_nothing(sample):
    assert "Nothing to be done" in sample.run()


def test_forcing_a_rule_reruns_it_and_what_follows(sample):
    assert sample.planned("--forcerun", "draw_figure") == {"draw_figure": 20, "write_report": 1}


@pytest.mark.parametrize(
    ("option", "expected"),
    [("--dag", "iteration: 4"), ("--rulegraph", "kernel_shard"), ("--lint", "good condition")],
)
def test_snakemakes_inspections_work(sample, option, expected):
    assert expected in sample.run(option)


def test_snakemakes_report_holds_the_figures(sample):
    sample.run("--report", "report.html")
    page = (sample.root / "report.html").read_text()
    for part in "stretching_figure4.png", "verdicts.csv", "Figure 4 of the 2014", "kernel_shard":
        assert part in page
