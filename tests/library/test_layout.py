import re
import tomllib

import pytest
import yaml

from stretchnet.common import WORKFLOW
from stretchnet.pipeline.digests import sources_of

ROOT = WORKFLOW.parent
ORDER = [
    "network",
    "data",
    "filters",
    "kernels",
    "theory",
    "classifiers",
    "refinement",
    "records",
    "figures",
    "benchmark",
    "model",
    "pipeline",
    "commands",
]


@pytest.mark.parametrize("package", ORDER)
def test_imports_point_backwards(package):
    text = "".join(path.read_text() for path in (WORKFLOW / "stretchnet" / package).glob("*.py"))
    imported = set(re.findall(r"(?:from|import) stretchnet\.(\w+)", text))
    assert imported
    assert not imported & set(ORDER[ORDER.index(package) + 1 :])


def test_each_rule_has_a_script_of_its_name():
    text = "".join(path.read_text() for path in (WORKFLOW / "rules").glob("*.smk"))
    pairs = re.findall(r"(?ms)^rule (\w+):.*?scripts/(\w+)\.py", text)
    assert sorted(pairs) == sorted((p.stem, p.stem) for p in (WORKFLOW / "scripts").glob("*.py"))


def test_a_rules_digest_covers_indirect_imports_and_no_more():
    modules = {path.stem for path in sources_of("kernel_shard")}
    assert {"kernel_shard", "loops", "convolution", "seeds"} <= modules
    assert not modules & {"rbm", "solvers", "scores", "arccos", "download"}


def test_the_three_lists_of_dependencies_agree():
    text = "".join((ROOT / f"envs/{name}.txt").read_text() for name in ("requirements", "slurm"))
    pins = set(re.findall(r"(?m)^\S+==\S+", text))
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    extras = project["optional-dependencies"]
    declared = project["dependencies"] + extras["test"] + extras["cluster"]
    assert {pin.partition("=")[0] for pin in pins} == {re.split("[<>=]", d)[0] for d in declared}
    conda = yaml.safe_load((ROOT / "envs/environment.yaml").read_text())["dependencies"][-1]["pip"]
    outside_jobs = "pytest", "pygments", "snakemake-executor"
    assert set(conda) == {pin for pin in pins if not pin.startswith(outside_jobs)}


def test_the_readmes_rule_graph_has_the_rules_of_the_paper_preset():
    drawn = set(re.findall(r">(\w+)</text>", (ROOT / "docs/rules.svg").read_text()))
    rules = {path.stem for path in (WORKFLOW / "scripts").glob("*.py")}
    rules |= {"trial_kernel_shard", "trial_average_kernel", "trial_exact_kernel"}
    assert drawn ^ rules == {"all", "benchmark", "publish", "redraw_published"}
