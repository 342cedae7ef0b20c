"""A run that is killed again and again ends as an undisturbed one does."""

import re
import signal
import time
from contextlib import suppress

import numpy as np
import psutil
import pytest
import yaml

from support import results_of, started

# Rules from each file of workflow/rules, with those that write shards first.
KILLED = """
    kernel_shard feature_shard kernel_block download preprocess split learn_filters index_blocks
    average_kernel exact_kernel extract_features train_classifier score_classifier refine_network
    score_network make_record search draw_figure claims write_report
""".split()  # noqa: SIM905
EXPERIMENTS = """
preset: empty
networks: {exact: []}
filters: {patch_rbm: {method: rbm, units: 16, visible: gaussian}, identity: {method: identity}}
classifiers: {svm: {method: svm, c_grid: [1]}, softmax: {method: logistic, c_grid: [1]}}
refinements: {short: {epochs: 3}}
experiments:
  tiny: &tiny {dataset: digits, network: small, filters: patch_rbm, classifier: svm, iterations: 2}
  blocks: {<<: *tiny, iterations: 1, blocks: 2}
  exact: {<<: *tiny, network: exact, filters: identity}
  fixed: &fixed {<<: *tiny, classifier: softmax, stretch: false}
  refined: {<<: *fixed, refinement: short}
searches: {centre: {experiment: exact, setting: classifier.centre, values: [false, true]}}
figures: {comparison: {kind: comparison, title: Accuracy, experiments: [tiny, refined]}}
"""
# The last job may be over before its kill, so the runs that are killed have a job after that one.
LINGER = """
rule linger:
    input: rules.write_report.output
    shell: "sleep 60"
"""


def started_rules(logs, since):
    with suppress(FileNotFoundError):  # Snakemake removes a job's log before it starts it.
        for log in logs.glob("**/*.log"):
            if log.stat().st_mtime > since:
                yield from re.findall(r"Started (\w+)", log.read_text())


def running(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE


def kill_in_one_of(delays, checkout, output):
    """Start the run, and kill it that long into a job of one of these rules. Returns the rule."""
    logs, since = checkout.root / "results/empty/logs", time.time()
    with started(checkout.command("linger", cores=1), cwd=checkout.root, stderr=output) as process:
        while not (rule := next((r for r in started_rules(logs, since) if r in delays), None)):
            assert process.poll() is None, f"The run ended before any of {list(delays)}"
            time.sleep(0.02)
        jobs = psutil.Process(process.pid).children(recursive=True)
        time.sleep(delays[rule])
    assert process.returncode == -signal.SIGKILL
    while any(map(running, jobs)):
        time.sleep(0.01)
    return rule


@pytest.mark.long
def test_twenty_kills_change_no_result_and_rebuild_no_finished_shard(fresh, tmp_path):
    config = yaml.safe_load((fresh.root / "config.yaml").read_text())
    for key, value in yaml.safe_load(EXPERIMENTS).items():
        config[key] = config[key] | value if key == "networks" else value
    (fresh.root / "config.yaml").write_text(yaml.safe_dump(config))
    fresh.edit("Snakefile", "\nrule default:", f"{LINGER}\nrule default:")
    undisturbed = fresh.copy(tmp_path / "undisturbed")
    expected = undisturbed.run()

    delays = dict(zip(KILLED, np.random.default_rng(0).uniform(0, 0.1, 20), strict=True))
    with (tmp_path / "output").open("w") as output:
        while delays:
            del delays[kill_in_one_of(delays, fresh, output)]
    printed = (tmp_path / "output").read_text() + fresh.run(cores=1)

    assert printed.count("The last run here was killed") == 20
    assert results_of(fresh.root, "empty") == results_of(undisturbed.root, "empty")
    # A kill can miss its job and hit the next, so a shard may start any number of times.
    for rule in KILLED[:3]:
        assert 0 < printed.count(f"(Rule: {rule})") <= expected.count(f"(Rule: {rule})")
    assert not list(fresh.root.glob("results/**/*.partial"))
