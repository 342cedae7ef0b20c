"""Verdicts on the 2014 paper: its theorems, and paired differences."""

import json

import pandas as pd
import pytest
from scipy.stats import binomtest, ttest_rel

from stretchnet.config.figure_settings import FigureSettings
from stretchnet.papers.assessment import Assessment
from stretchnet.papers.conclusions import judge_conclusions
from stretchnet.papers.differences import Paired
from stretchnet.papers.findings import judge_findings
from stretchnet.papers.judging import statements_table
from stretchnet.papers.tables import differences_table, write_tables
from stretchnet.papers.theorems import theorems_table
from stretchnet.papers.theory import run_all
from stretchnet.papers.uncertainty import estimate, wilson
from support import fake_record


def test_the_misprints_fail_and_their_corrections_hold_on_another_seed():
    study = json.loads(json.dumps({"kind": "theorems", **run_all(seed=7)}))
    table = theorems_table([study])
    failed = table["statement"][table["verdict"] != "holds"]
    assert [statement[:22] for statement in failed] == [
        "Theorem 3.2 as printed",
        "Theorem 4.1 as printed",
        "The same bound with ma",
    ]
    assert len(table) == 8


@pytest.mark.parametrize(
    ("shift", "verdict"), [(3, "helps"), (0, "no clear effect"), (-3, "hurts")]
)
def test_the_interval_is_scipys(rng, shift, verdict):
    before = rng.normal(60, 10, 5)
    after = before + shift + [0.4, -0.3, 0.9, -0.8, 0]
    paired = Paired(before.tolist(), after.tolist())
    mean, half = paired.difference()
    assert (mean - half, mean + half) == pytest.approx(
        ttest_rel(after, before).confidence_interval()
    )
    assert paired.verdict() == verdict


def test_only_shared_draws_of_finished_pairs_are_compared():
    records = [fake_record(), fake_record("caltech_sdn_ridge", [75, 77, 99], first_draw=3)]
    pairs = {"ridge": ("caltech_sdn", "caltech_sdn_ridge"), "other": ("caltech_sdn", "step_t1")}
    figure = FigureSettings(kind="differences", title="t", pairs=pairs)
    (row,) = differences_table(records, {"steps": figure}).to_dict("records")
    assert (row["after"], row["difference"], row["runs"]) == ("76.00", "+2.00", 2)
    assert row["verdict"] == "no clear effect (reduced)"


@pytest.mark.parametrize(("hits", "count"), [(0, 400), (9842, 10000), (7, 7), (3, 10)])
def test_wilsons_interval_is_scipys(hits, count):
    expected = binomtest(hits, count).proportion_ci(method="wilson")
    assert wilson(100 * hits / count, count) == pytest.approx([100 * end for end in expected])


def conclusions(*records):
    return statements_table(judge_conclusions(records), "ridge").set_index("id")


def test_the_papers_own_numbers_bear_out_its_conclusions():
    assert set(conclusions()["verdict_in_paper"]) == {"holds"}


@pytest.mark.parametrize("scores", [(62, 67), (67, 62)])
def test_stretching_must_beat_the_stronger_fine_tuned_network(scores):
    row = conclusions(
        fake_record("caltech_sdn", [66] * 5),
        fake_record("caltech_sdn_ridge", [70] * 5),
        fake_record("caltech_finetuned", [scores[0]] * 5),
        fake_record("table1_U+U+_abs_n_avg", [scores[1]] * 5, train=3060, test=2293),
    ).loc["caltech_fine_tuning"]
    assert (row["verdict"], row["verdict_ridge"]) == ("does not hold", "holds")


@pytest.mark.parametrize(
    ("seconds", "devices", "verdict"),
    [(600, ["torch-cpu"], "holds"), (590, [], "does not hold"), (590, ["cuda (X)"], "not run")],
)
def test_times_are_compared_only_if_they_are_whole(seconds, devices, verdict):
    stretched, machine = (fake_record(name, [99], "mnist") for name in ("mnist_sdn", "mnist_dbm"))
    machine.draws[0] |= {"seconds": {"refine_network": seconds}, "devices": devices}
    assert conclusions(stretched, machine)["verdict"]["boltzmann_time"] == verdict


def test_a_samples_scores_are_marked_and_test_no_statement_of_a_paper(tmp_path):
    names = "table1_RR_abs_n_avg", "table1_R+R+_abs_n_avg", "caltech_unstretched", "caltech_sdn"
    records = [fake_record(name, [72.1], "fashion_mnist_sample") for name in names]
    records.append(fake_record("fashion_beyond", [83.8], "fashion_mnist_sample"))
    records[-1].settings["filters"] = {"method": "kmeans"}
    pairs = {"stretching": ("caltech_unstretched", "caltech_sdn")}
    figure = FigureSettings(kind="differences", title="Steps", pairs=pairs)
    write_tables(Assessment(records, [], {"steps": figure}), tmp_path)
    for name in "findings", "conclusions":
        table = pd.read_csv(tmp_path / f"{name}.csv")
        assert table[["evidence", "met", "data"]].isna().all(axis=None)
    assert "one draw (sample data)" in (tmp_path / "differences.csv").read_text()
    verdicts = (tmp_path / "verdicts.csv").read_text()
    assert "fashion_beyond (sample data): 83.80" in verdicts
    assert "On Caltech-101" not in verdicts


def test_a_papers_experiment_on_another_data_set_is_not_set_beside_the_paper():
    record = fake_record("table1_RR_abs_n_avg", [72.1], "fashion_mnist")
    assert {finding.ours.evidence for finding in judge_findings([record], [])} == {""}


def test_an_interval_over_draws_stays_between_0_and_100():
    half = 12.706  # Student's t for two draws, whose standard error is 1.
    assert estimate([49, 51], 1000) == pytest.approx((50, 50 - half, 50 + half), abs=1e-3)
    assert estimate([94, 96], 1000) == pytest.approx((95, 95 - half, 100), abs=1e-3)
    assert estimate([4, 6], 1000) == pytest.approx((5, 0, 5 + half), abs=1e-3)
