"""Just what depends on a change is rebuilt."""

import os
import shutil

from support import sample_digits, write_idx

CLASSIFY = {"train_classifier": 1, "score_classifier": 1, "make_record": 1}
AVERAGE = {"average_kernel": 1, **CLASSIFY}
SHARDS = {"kernel_shard": 3, **AVERAGE}
EVERYTHING = dict.fromkeys(["download", "preprocess", "split", "learn_filters"], 1) | SHARDS


def test_raising_t_builds_only_new_shards_and_lowering_it_none(finished):
    assert finished.planned("tiny", "--config", "iterations=5") == {"kernel_shard": 2, **AVERAGE}
    assert finished.planned("tiny", "--config", "iterations=2") == AVERAGE
    finished.run("tiny", "--config", "iterations=2")
    assert finished.planned("tiny") == CLASSIFY


def test_changing_c_builds_no_shard(finished):
    assert finished.planned("tiny", "--config", "c_grid=[3, 1e2]") == CLASSIFY


def test_settings_that_decide_no_result_rebuild_nothing(finished):
    finished.data.rename(finished.root / "moved")
    assert not finished.planned(
        "tiny", "--config", "Batch-Size=7", "memory_mb=900", "data_dir=moved"
    )


def test_an_edit_to_the_library_reruns_the_rules_that_run_it(finished):
    finished.edit("workflow/stretchnet/papers/figures/scores.py", '"0.75"', '"0.5"')
    finished.edit("workflow/stretchnet/backends/cpu/loops.py", "Compiled loops", "Fast loops")
    assert not finished.planned("tiny")
    finished.edit("workflow/stretchnet/classifiers/svm.py", "C=c", "C=2 * c")
    assert finished.planned("tiny") == CLASSIFY
    finished.edit("workflow/stretchnet/backends/cpu/compiling.py", '"reassoc", ', "")
    assert finished.planned("tiny") == EVERYTHING


def test_a_record_does_not_outlive_an_edit_when_its_work_is_gone(finished):
    for folder in "work", "models", "scores":
        shutil.rmtree(finished.root / "results/sample" / folder)
    assert not finished.planned("tiny")
    finished.edit(
        "workflow/stretchnet/datasets/preprocess.py", "import numpy", "EDIT = 1\nimport numpy"
    )
    assert finished.planned("tiny") == EVERYTHING


def test_another_version_of_a_numerical_library_reruns_all(finished, tmp_path):
    (tmp_path / "scipy-99.dist-info").mkdir()
    (tmp_path / "scipy-99.dist-info/METADATA").write_text("Name: scipy\nVersion: 99\n")
    assert "rule preprocess" in finished.run("-n", "tiny", env={"PYTHONPATH": str(tmp_path)})


def test_after_a_failure_an_edit_upstream_still_reaches_all_that_follows(finished):
    finished.edit("workflow/stretchnet/filters/rbm.py", "WEIGHT_SD = 0.01", "WEIGHT_SD = 1e3")
    finished.run("tiny", fails=True)
    assert finished.planned("tiny") == {"learn_filters": 1, **SHARDS}


def test_an_image_replaced_with_its_time_stamp_kept_reruns_all(finished):
    assert not finished.planned("tiny")
    stamps = {path: path.stat() for path in (finished.data / "mnist").iterdir()}
    images, labels = sample_digits("train", 200)
    write_idx(finished.data / "mnist", "train", images[[1, *range(1, 200)]], labels)
    for path, stamp in stamps.items():
        os.utime(path, ns=(stamp.st_atime_ns, stamp.st_mtime_ns))
    assert finished.planned("tiny") == EVERYTHING


def test_forgetting_to_accept_unverified_data_costs_no_finished_work(finished):
    output = finished.run("tiny", "--config", "accept_unverified=[]", "c_grid=2", fails=True)
    assert "accept_unverified=mnist" in output
    assert not finished.planned("tiny")


def test_after_a_failure_old_scores_are_not_recorded_under_the_new_settings(finished):
    diverging = "tiny", "--config", "filters={patch_rbm: {learning_rate: 10}}"
    finished.run(*diverging, fails=True)
    assert finished.planned(*diverging) == {"learn_filters": 1, **SHARDS}
