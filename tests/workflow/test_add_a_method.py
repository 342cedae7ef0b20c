"""Extends a copy of the project: as docs/add-a-method.md does, and with rules."""

import os
import re
import subprocess
import sys

from stretchnet.common import WORKFLOW
from stretchnet.records.record import load_record

PAGE = (WORKFLOW.parent / "docs/add-a-method.md").read_text()
SCORING = """
from support import sample_digits
model.fit(*sample_digits("train", 200))
print(model.score(*sample_digits("t10k", 100)), len(set(model.model_.weights[:, 0].round(9))))
"""
OWN_RULES = """
rule mine:
    input: "results/sample/records/tiny.json"
    output: "mine.json"
    shell: "cp {input} {output}"

rule priced:
    input: "mine.json"
    output: "priced.txt"
    params: cost=10
    shell: "echo {params.cost} > {output}"
"""


def block_after(words):
    return re.search(rf"(?s){words}.*?```\w+\n(.*?)```", PAGE)[1]


def test_a_new_method_is_one_file_and_one_line(unrun):
    files = dict(re.findall(r"(?s)\n`(workflow/\S+\.py)`:\n\n```python\n(.*?)```", PAGE))
    lines = block_after("Add a line for each")
    assert len(files) == len(lines.splitlines()) == 3
    for name, code in files.items():
        assert not (unrun.root / name).exists()
        (unrun.root / name).write_text(code)
    unrun.edit("workflow/stretchnet/methods.py", "METHODS = [\n", f"METHODS = [\n{lines}")
    (unrun.root / "config.yaml").write_text(block_after("Then name them"))

    unrun.run("fashion_pca", "mnist_histogram")
    learned, described = (
        load_record(unrun.root / f"results/sample/records/{name}.json")
        for name in ("fashion_pca", "mnist_histogram")
    )
    assert learned.settings["filters"] == {
        "method": "pca",
        "units": 12,
        "patches": 5000,
        "whitening": 0.5,
        "later_weights": "normal",
        "standardise": False,
    }
    assert learned.settings["classifier"]["method"] == "nearest_mean"
    assert min(learned.score()[0], described.score()[0]) > 50

    refusal = unrun.run("-n", "--config", "filters={pca: {whitening: -1}}", fails=True)
    assert "filters.pca.whitening: -1 is too small" in refusal

    paths = os.pathsep.join(map(str, [unrun.root / "workflow", WORKFLOW.parent / "tests"]))
    accuracy, distinct_weights = subprocess.check_output(
        [sys.executable, "-c", block_after("The estimators take") + SCORING],
        env=os.environ | {"PYTHONPATH": paths},
        text=True,
    ).split()
    assert float(accuracy) > 0.6
    assert distinct_weights == "2"  # One for a class's own images, and one for all others.


def test_plain_rules_of_ones_own_run_beside_ours(finished):
    with (finished.root / "Snakefile").open("a") as snakefile:
        snakefile.write(OWN_RULES)

    assert "Estimate for 2 jobs" in finished.run("-n", "priced.txt")
    assert "Estimate for 2 jobs" in finished.run("priced.txt")
    assert load_record(finished.root / "mine.json").id == "tiny"
    assert (finished.root / "priced.txt").read_text() == "10\n"
