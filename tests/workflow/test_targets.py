"""A file's jobs are the same, whichever targets a command names."""

import pytest
import yaml

FIGURE = "results/sample/figures/stretching_figure4"


def test_a_figures_png_and_pdf_plan_the_same_jobs(unrun):
    png = unrun.planned(f"{FIGURE}.png")
    assert png == unrun.planned(f"{FIGURE}.pdf")
    assert png["make_record"] == png["draw_figure"] == 1


def test_a_figures_target_asks_for_the_experiments_that_were_left_out(unrun):
    assert unrun.planned("stretching_figure4")["make_record"] == 3


@pytest.mark.long
def test_a_target_plots_what_it_asked_for_and_publishing_comes_last(finished):
    config = yaml.safe_load((finished.root / "config.yaml").read_text())
    config["experiments"]["late"] = config["experiments"]["tiny"] | {"classifier": "ridge"}
    figure = {"kind": "comparison", "title": "Both", "experiments": ["tiny", "late"]}
    config |= {"on_request": ["late"], "figures": {"both": figure}}
    (finished.root / "config.yaml").write_text(yaml.safe_dump(config))
    finished.edit(
        "workflow/scripts/publish.py", "with running_job", "raise SystemExit\nwith running_job"
    )

    output = finished.run("both", "publish")
    assert output.index("(Rule: draw_figure)") < output.index("rule publish:")
    assert "Nothing to be done" in finished.run("both")
