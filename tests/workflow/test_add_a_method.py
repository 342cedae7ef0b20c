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
# With all the names that release 0.3.0 showed for this.
LISTED = """
from typing import Literal

from stretchnet.classifiers.kernel import KernelClassifier
from stretchnet.classifiers.machines import Solution
from stretchnet.common import Array
from stretchnet.extractors.descriptor import Descriptor
from stretchnet.filters.learner import PatchLearner
from stretchnet.filters.stretch import Basis
from stretchnet.network.stages import Shape
from stretchnet.settings import Count, NonNegative

class Pca(PatchLearner):
    method: Literal["pca"] = "pca"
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


def test_a_new_method_is_one_class_in_a_module_of_ones_own(unrun):
    (unrun.root / "my_methods.py").write_text(block_after("This is `my_methods.py`"))
    (unrun.root / "config.yaml").write_text(block_after("Name them in"))

    unrun.run("fashion_pca", "mnist_bands")
    learned, described = (
        load_record(unrun.root / f"results/sample/records/{name}.json")
        for name in ("fashion_pca", "mnist_bands")
    )
    written = {"method": "my_methods:Pca", "units": 12, "patches": 5000, "whitening": 0.5}
    assert learned.settings["filters"].items() >= written.items()
    assert learned.settings["classifier"]["method"] == "my_methods:NearestMean"
    assert min(learned.score()[0], described.score()[0]) > 50

    unrun.edit("my_methods.py", "products**2", "products**3")
    assert unrun.planned("mnist_bands")["train_classifier"] == 1

    refusal = unrun.run("-n", "--config", "filters={pca: {whitening: -1}}", fails=True)
    assert "filters.pca.whitening: -1 is too small" in refusal

    paths = os.pathsep.join(map(str, [unrun.root / "workflow", WORKFLOW.parent / "tests"]))
    accuracy, distinct_weights = subprocess.check_output(
        [sys.executable, "-c", block_after("--last-layer .{method.*?```") + SCORING],
        env=os.environ | {"PYTHONPATH": paths},
        cwd=unrun.root,
        text=True,
    ).split()
    assert float(accuracy) > 0.6
    assert distinct_weights == "2"  # One for a class's own images, and one for all others.


def test_a_method_becomes_ours_by_one_line(unrun):
    (unrun.root / "workflow/stretchnet/filters/pca.py").write_text(LISTED)
    unrun.edit("workflow/stretchnet/methods.py", "METHODS = [\n", 'METHODS = ["filters.pca:Pca",\n')
    row = "{dataset: fashion_20, network: two_stages, filters: pca, classifier: svm}"
    (unrun.root / "config.yaml").write_text(f"filters: {{pca: pca}}\nexperiments: {{mine: {row}}}")
    assert unrun.planned("mine")["learn_filters"] == 1


def test_plain_rules_of_ones_own_run_beside_ours(finished):
    with (finished.root / "Snakefile").open("a") as snakefile:
        snakefile.write(OWN_RULES)

    assert "Estimate for 2 jobs" in finished.run("-n", "priced.txt")
    assert "Estimate for 2 jobs" in finished.run("priced.txt")
    assert load_record(finished.root / "mine.json").id == "tiny"
    assert (finished.root / "priced.txt").read_text() == "10\n"
