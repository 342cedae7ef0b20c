import json
from collections import Counter

import pytest

from stretchnet.common import WORKFLOW, StretchnetError
from stretchnet.config.figure_settings import FigureSettings
from stretchnet.config.loading import load_configuration
from stretchnet.papers.assessment import Assessment
from stretchnet.papers.claims import claims, completeness
from stretchnet.papers.figures.plotting import footer
from stretchnet.papers.report import remake
from stretchnet.papers.tables import claims_table, write_tables
from stretchnet.records.archive import all_evaluations, is_outdated, keep_in_history, merge
from stretchnet.records.record import WHOLE, load_record, load_records
from stretchnet.records.studies import load_studies, merge_studies, publishable
from support import fake_record

PUBLISHED = WORKFLOW.parent / "results/published"
LATER = "2026-02-01T00:00:00+00:00"


def row(record, name=None):
    return claims_table([record]).set_index("id").loc[name or record.id]


def test_every_number_in_the_papers_tables_has_a_row():
    table = claims_table([])
    assert ",".join(table.columns[:9]) == "id,paper,item,published,measured,sd,runs,status,note"
    own = table[table["variant_of"] == ""]
    assert Counter(zip(own["paper"].str[-4:], own["item"].str[:7], strict=True)) == {
        ("2014", "Table 1"): 5,
        ("2014", "Table 2"): 4,
        ("2014", "Table 3"): 4,
        ("2009", "Table 1"): 44,
        ("2009", "Section"): 3,
    }
    assert own["status"].value_counts().to_dict() == {"not run": 58, "quoted": 2}
    assert table["id"].str.endswith("_converged").sum() == 22


def test_tolerances_are_fixed():
    found = {
        (c.protocol["source"], c.protocol["tolerance"]) for c in claims().values() if c.protocol
    }
    assert found == {("mnist", 0.2), ("norb", 1), ("caltech101", 2), ("stl10", 2)}


@pytest.mark.parametrize(
    ("record", "expected"),
    [
        (fake_record(scores=[72.3] * 5), "reproduced"),
        (fake_record(scores=[72.29] * 5), "differs"),
        (fake_record(scores=[76.31] * 5), "differs"),
        (fake_record("mnist_sdn", [98.85], "mnist"), "reproduced"),
        (fake_record("mnist_sdn", [98.84], "mnist"), "differs"),
        (fake_record(scores=[74.3] * 4), "reduced"),
        (fake_record(iterations=19), "reduced"),
        (fake_record(train=1515), "reduced"),
        (fake_record(test=505), "reduced"),
        (fake_record(maps=32), "reduced"),
        (fake_record(source="stl10"), "not run"),
        (fake_record("caltech_8_layers"), "quoted"),
        (fake_record("caltech_sdn_centred"), "variant"),
        (fake_record("caltech_pretrained", maps=1), "variant"),
        (fake_record("caltech_sdn_ridge", iterations=19), "reduced"),
    ],
)
def test_status_is_computed(record, expected):
    assert row(record)["status"] == expected


def test_a_row_has_the_mean_and_sample_deviation():
    found = row(fake_record(scores=[60, 62, 64]))
    assert (found["measured"], found["sd"], found["runs"]) == ("62.00", "2.00", 3)
    assert "3 of 5 draws" in found["note"]


def test_sample_data_never_fills_a_papers_row():
    record = fake_record("mnist_sdn", [99.05], "mnist_sample")
    assert (row(record)["status"], row(record)["measured"]) == ("not run", "")
    assert row(record, "sample_mnist_sdn")["status"] == "reduced"


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"verified": False}, "unverified"),
        ({"verified": False, "digest": "1be9ddd20257e29b"}, "is lossy"),
        ({"converged": False}, "did not converge"),
        ({"changed": ["seed"]}, "Changed from the preset: seed"),
        ({"commit": "0123456789-modified"}, "not that of a commit"),
        ({"iterations": 2}, "Reduced: 2 of 20 iterations"),
    ],
)
def test_caveats_reach_the_table_and_the_figures(change, words):
    assert words not in row(fake_record())["note"]
    assert words in row(fake_record(**change))["note"]
    assert words in " ".join(footer([fake_record(**change)], "comparison"))


def test_runs_from_several_machines_add_up(tmp_path):
    merge([fake_record("mnist_sdn", [98.0], "mnist")], tmp_path)
    merge([fake_record(scores=[60, 61, 62])], tmp_path)
    merge([fake_record(scores=[99, 63, 64], first_draw=2)], tmp_path)
    caltech, mnist = all_evaluations(tmp_path)
    assert [draw["test"]["recall"] for draw in caltech.draws] == [60, 61, 62, 63, 64]
    assert mnist.score() == (98.0, None)


@pytest.mark.parametrize("lesser", [{"iterations": 2}, {"verified": False}, {"changed": ["seed"]}])
def test_a_later_lesser_run_is_kept_but_does_not_replace_the_full_one(tmp_path, lesser):
    merge([fake_record(scores=[60] * 5)], tmp_path)
    merge(
        [fake_record(scores=[74] * 5, created=LATER, code="other", **lesser)],
        tmp_path,
        rank=completeness,
    )
    assert [record.score()[0] for record in all_evaluations(tmp_path)] == [60, 74]


def test_the_latest_full_run_stands_even_if_it_scores_worse(tmp_path):
    old, new = fake_record(scores=[74] * 5), fake_record(scores=[60] * 5, created=LATER, code="new")
    for record in old, new, old, new:
        merge([record], tmp_path)
    assert all_evaluations(tmp_path) == [new, old]


def test_fewer_draws_do_not_displace_a_record_that_tests_no_claim(tmp_path):
    old, new = fake_record("mine"), fake_record("mine", [80], created=LATER, code="new")
    merge([old, new], tmp_path)
    assert all_evaluations(tmp_path) == [old, new]


def test_a_shorter_rerun_drops_no_draw_from_the_history(tmp_path):
    keep_in_history(fake_record(), tmp_path)
    keep_in_history(fake_record(scores=[74], created=LATER), tmp_path)
    assert all_evaluations(tmp_path) == [fake_record()]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format": 3}, "format 3"),
        ({"draws": []}, "not a whole record"),
        ({"id": "../x"}, "for an id"),
    ],
)
def test_a_bad_record_is_refused_by_name(tmp_path, change, message):
    path = tmp_path / "bad.json"
    fake_record().save(path)
    path.write_text(json.dumps(json.loads(path.read_text()) | change))
    with pytest.raises(StretchnetError, match=rf"bad\.json .*{message}"):
        load_record(path)


def test_a_users_title_stays_text(tmp_path):
    figure = FigureSettings(
        kind="comparison", title=r"<b>$\oops$ [a](b)", experiments=("caltech_sdn",)
    )
    merge([fake_record()], tmp_path / "records")
    remake(tmp_path, {"mine": figure}, {}, tmp_path)
    assert r"- [\<b\>\$\\oops\$ \[a\](b)](figures/mine.png)" in (tmp_path / "README.md").read_text()
    assert (tmp_path / "figures/mine.png").read_bytes().startswith(b"\x89PNG")


def test_the_published_tables_follow_from_the_records_and_the_committed_preset(tmp_path):
    config = load_configuration({"preset": "paper"}).config
    records = load_records(PUBLISHED / "records")
    assert {"mnist_sdn", "caltech_sdn", "caltech_sdn_ridge"} <= {record.id for record in records}
    write_tables(Assessment(records, load_studies(PUBLISHED / "studies"), config.figures), tmp_path)
    for table in tmp_path.rglob("*.*"):
        assert table.read_text() == (PUBLISHED / table.relative_to(tmp_path)).read_text()


def test_a_refined_run_is_reduced_without_a_refit_or_at_its_cap():
    record = fake_record("table1_R+R+_abs_n_avg", [64.7] * 5, train=3060, test=2293)
    record.settings["refinement"] = {"epochs": 15, "refit_epochs": 0}
    assert "Reduced: 2,555 of 3,060 training images." in row(record)["note"]
    for refit in {"refit_epochs": 2}, {"refit_epochs": 0, "retrain": True}:
        record.settings["refinement"] |= refit
        assert row(record)["status"] == "reproduced"
    record.draws[3]["hit_cap"] = True
    assert row(record)["status"] == "reduced"
    assert "cap of 15 epochs" in row(record)["note"]
    del record.settings["refinement"]
    assert row(record)["status"] == "reduced"


@pytest.mark.parametrize(("score", "near"), [(72.3, "yes"), (72.2, "no")])
def test_a_reduced_row_says_whether_it_is_within_tolerance(score, near):
    found = row(fake_record(scores=[score]))
    assert (found["status"], found["within_tolerance"]) == ("reduced", near)
    assert float(found["difference"]) == pytest.approx(score - 74.3)


def test_an_outdated_record_moves_to_the_history_until_the_preset_matches_it_again(tmp_path):
    old = fake_record(iterations=30, created=LATER)
    new = fake_record(scores=[60])
    merge([old], tmp_path)
    merge([], tmp_path, {"caltech_sdn": new.settings})
    assert (load_records(tmp_path), all_evaluations(tmp_path)) == ([], [old])
    merge([new], tmp_path, {"caltech_sdn": new.settings}, completeness)
    assert all_evaluations(tmp_path) == [new, old]
    merge([], tmp_path, {"caltech_sdn": old.settings})
    assert all_evaluations(tmp_path) == [old, new]


def test_what_its_user_changed_does_not_outdate_a_record():
    preset = {"caltech_sdn": fake_record().settings}
    assert not is_outdated(fake_record(iterations=30, changed=["iterations"]), preset)
    assert is_outdated(fake_record(iterations=30, changed=["seed"]), preset)
    assert is_outdated(fake_record("dropped"), preset)
    assert not is_outdated(fake_record("mine", changed=[WHOLE]), preset)


def test_a_draw_pays_for_the_images_that_it_used_and_for_no_further_scores():
    record = fake_record(train=3000, test=1572)  # Half of Caltech-101.
    for draw in record.draws:
        draw["seconds"] = {"describe_images": 600, "train_classifier": 60, "score_folds": 120}
    assert (record.draw_minutes(), record.draw_minutes("score_folds")) == (6, 8)


@pytest.mark.parametrize(
    ("source", "verified", "expected"),
    [
        ("caltech101", True, True),
        ("caltech101", False, False),
        *((source, True, False) for source in ("norb", "stl10", "cifar10", "own")),
    ],
)
def test_only_licensed_pictures_are_published(source, verified, expected):
    data = {"source": source, "verified": verified, "sample": False}
    assert publishable({"kind": "pictures", "data": data}) == expected
    assert publishable({"kind": "search", "data": data})


def test_the_later_study_stands(tmp_path):
    old, new = ({"format": 2, "id": "a", "created": time} for time in ("2026-01-01", LATER))
    for study in old, new, old:
        merge_studies([study], tmp_path)
    assert load_studies(tmp_path) == [new]
