"""What goes wrong is said plainly, and loses nothing."""

import errno
import os
import shutil
import signal
import subprocess
import time

import pytest
from numpy.testing import assert_array_equal

from support import started

HOOK = """
import os, sys, time

def before_renaming(event, arguments):
    if event == "os.rename" and os.path.basename(arguments[1]) == {name!r}:
        {statement}

sys.addaudithook(before_renaming)
"""


def test_a_bad_setting_stops_everything(fresh):
    output = fresh.run("--config", "iteratons=3", "filters={patch_rbm: {epochs: 0}}", fails=True)
    assert "Did you mean 'iterations'?" in output
    assert "filters.patch_rbm.epochs: 0 is too small" in output
    assert not (fresh.root / "results/sample").exists()


@pytest.mark.parametrize(
    "value", ["[" * 5000 + "]" * 5000, "&self [*self]"], ids=["deep", "circle"]
)
def test_a_value_that_would_run_away_never_reaches_snakemake(unrun, value):
    (line,) = unrun.run("--config", f"c_grid={value}", fails=True, brief=True).splitlines()
    assert line.startswith("Error: c_grid")
    assert line.endswith("which is the limit.")


@pytest.mark.parametrize("brief", [True, pytest.param(False, marks=pytest.mark.long)])
def test_ctrl_c_says_how_to_go_on(finished, brief):
    log = finished.root / "results/sample/logs/digits/small/patch_rbm/draw0/filters.log"
    log.unlink()
    endless = "filters={patch_rbm: {epochs: 1e7}}"
    with started(
        finished.command("tiny", "--config", endless, brief=brief),
        cwd=finished.root,
        env=finished.environment(),
        stderr=subprocess.PIPE,
    ) as process:
        while not log.exists():
            assert process.poll() is None
            time.sleep(0.05)
        os.killpg(process.pid, signal.SIGINT)
        output = process.communicate(timeout=120)[1]
    assert process.returncode == 130, output
    assert "Interrupted. Finished work is kept: the same command goes on" in output
    assert "WorkflowError" not in output
    assert not brief or ("Error" not in output and "failed" not in output), output
    assert not list(finished.root.glob(".snakemake/locks/*"))


def test_a_papers_target_in_the_sample_preset_says_how_to_run_it(fresh):
    assert "./run caltech_sdn --config preset=paper" in fresh.run("caltech_sdn", fails=True)


def test_a_diverging_rbm_names_its_setting_and_saves_nothing(fresh):
    diverging = "filters={patch_rbm: {learning_rate: 1e1, sparsity: 1}}"
    output = fresh.run("tiny", "--config", diverging, fails=True, brief=True)
    assert "Warning: filters.patch_rbm.sparsity is a setting of psd" in output
    error, job, way_on = output.splitlines()[-3:]
    assert "Lower `learning_rate` (now 10)" in error
    assert "Lower `learning_rate`" in (fresh.root / job.partition("failed. See ")[2]).read_text()
    assert "the same command goes on" in way_on
    assert not list(fresh.kernels.glob("*"))


@pytest.mark.parametrize("budget", [["--config", "memory_mb=300"], ["--resources", "mem_mb=300"]])
def test_a_job_that_cannot_fit_is_refused_with_figures(fresh, budget):
    output = fresh.run("tiny", *budget, fails=True)
    assert "MB of memory, and the budget is 300 MB" in output
    assert not (fresh.root / "results/sample/work").exists()


@pytest.mark.long
def test_jobs_that_do_not_fit_together_take_turns(finished):
    arguments = "tiny", "--forcerun", "kernel_shard", "--until", "kernel_shard"
    assert "Execute 2 jobs" in finished.run(*arguments)
    assert "Execute 2 jobs" not in finished.run(*arguments, "--config", "memory_mb=600")


@pytest.mark.long
def test_a_shard_cut_in_half_or_out_of_place_is_rebuilt(reference, finished):
    first, second, third = (finished.kernels / f"shard{t}.npz" for t in (1, 2, 3))
    second.write_bytes(second.read_bytes()[: second.stat().st_size // 2])
    shutil.copy(first, third)
    longer = "tiny", "--config", "iterations=4"
    for problem in "shard2.npz is cut short", "shard3.npz is a shard of another iteration":
        output = finished.run(*longer, fails=True)
        assert problem in output
        assert "run the same command again" in output
    assert finished.planned(*longer)["kernel_shard"] == 1
    finished.run(*longer)
    for t in 2, 3:
        assert_array_equal(finished.shard(t), reference.shard(t))


def while_writing(checkout, name, statement):
    """Have each job run that statement just before a file of that name is complete."""
    hook = checkout.root / "workflow/sitecustomize.py"  # An edit to the library would rerun all.
    hook.write_text(HOOK.format(name=name, statement=statement))
    return hook.unlink


@pytest.mark.long
def test_ctrl_c_inside_a_finaliser_stops_the_job(finished):
    interrupt = "__import__('weakref').finalize(set(), __import__('_thread').interrupt_main)"
    work = "[time.sleep(0.01) for _ in range(3000)]"
    while_writing(finished, "shard4.npz", f"{interrupt}; {work}")
    command = finished.command("tiny", "--config", "iterations=4")
    with started(command, cwd=finished.root, stderr=subprocess.PIPE) as process:
        assert "KeyboardInterrupt" not in process.communicate(timeout=120)[1]
    assert process.returncode
    assert "Started" in next(finished.root.glob("results/sample/logs/**/*4.log")).read_text()
    assert not list(finished.kernels.glob("*shard4*"))


def test_a_full_disk_keeps_finished_shards(finished):
    while_writing(finished, "shard4.npz", f"raise OSError({errno.ENOSPC}, 'No space')")
    assert "The disk is full" in finished.run("tiny", "--config", "iterations=4", fails=True)
    assert not list(finished.kernels.glob("*shard4*"))
    assert finished.planned("tiny", "--config", "iterations=4")["kernel_shard"] == 1


@pytest.mark.long
def test_a_run_killed_in_a_shard_goes_on_from_there(reference, finished):
    (finished.kernels / "shard3.npz").unlink()
    kept = (finished.kernels / "shard2.npz").stat().st_mtime_ns
    mend = while_writing(finished, "shard3.npz", "time.sleep(600)")
    arguments = "tiny", "--forcerun", "average_kernel"
    with started(finished.command(*arguments), cwd=finished.root) as process:
        while not any(finished.kernels.glob(".shard3.*")) and process.poll() is None:
            time.sleep(0.05)
    mend()
    (partial,) = finished.kernels.glob(".shard3.*")
    assert not (finished.kernels / "shard3.npz").exists()

    assert "The last run here was killed" in finished.run(*arguments)
    assert (finished.kernels / "shard2.npz").stat().st_mtime_ns == kept
    assert not partial.exists()
    assert_array_equal(finished.shard(3), reference.shard(3))
