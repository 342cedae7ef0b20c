"""Copies of the project that run the real workflow, in folders with awkward names."""

import os
import re
import shutil
import subprocess
import sys
from collections import Counter

import pytest
import yaml

from stretchnet.common import WORKFLOW
from stretchnet.datasets.sources import sources
from stretchnet.files import load_bundle
from stretchnet.kernels.shards import Shard
from support import sample_digits, write_idx

WORKING_RULE = r"(?m)^(?:local)?rule (\w+):\n(?:    (?:input|output): .*\n)*    log: "
DATA = "a{b} café's data"
# The experiment `tiny`, on digits that the tests may alter. It has as many test as training
# images, so that a mix-up would pass any check of shapes. No source has a mirror.
CONFIG = {
    "preset": "sample",
    "data_dir": DATA,
    "accept_unverified": ["mnist"],
    "mirrors": {name: [] for name in sources()},
    "datasets": {
        "digits": {
            "source": "mnist",
            "split": {"train_per_class": 10, "validation_per_class": 2, "test_per_class": 10},
        }
    },
    "networks": {
        "small": [
            {"maps": 8, "size": 5, "pool_size": 2, "pool_stride": 2},
            {"maps": 16, "size": 5, "fan_in": 4, "pool_size": 2, "pool_stride": 2},
        ]
    },
    "filters": {"patch_rbm": {"patches": 2000}},
    "experiments": {
        "tiny": {
            "dataset": "digits",
            "network": "small",
            "filters": "patch_rbm",
            "classifier": "svm",
            "iterations": 3,
        }
    },
}


class Checkout:
    def __init__(self, root):
        self.root = root
        self.data = root / DATA
        self.kernels = root / "results/sample/work/digits/small/patch_rbm/draw0"
        self.model = root / "results/sample/models/tiny/draw0.npz"

    def command(self, *arguments, cores=2, python=sys.executable, brief=False):
        """With `brief`, it is what `./run` starts. Otherwise it is plain Snakemake."""
        program = ["stretchnet", "reproduce"] if brief else ["snakemake"]
        return [python, "-m", *program, "--cores", str(cores), *arguments]

    def environment(self):
        return os.environ | {"PYTHONPATH": str(self.root / "workflow")}

    def run(self, *arguments, fails=False, env=None, timeout=600, **options):
        """Run Snakemake, and return all that it printed."""
        done = subprocess.run(
            self.command(*arguments, **options),
            cwd=self.root,
            env=(self.environment() if options.get("brief") else os.environ) | (env or {}),
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=timeout,
        )
        assert bool(done.returncode) == fails, done.stdout
        assert "Traceback" not in done.stdout, done.stdout
        return done.stdout

    def planned(self, *arguments):
        """How many jobs of each rule would run, targets aside."""
        return Counter(re.findall(WORKING_RULE, self.run("-n", *arguments)))

    def copy(self, folder):
        return Checkout(shutil.copytree(self.root, folder / self.root.name))

    def edit(self, name, old, new):
        text = (self.root / name).read_text()
        assert old in text
        (self.root / name).write_text(text.replace(old, new))

    def shard(self, iteration):
        return Shard(**load_bundle(self.kernels / f"shard{iteration}.npz")[1]).matrix()


def copy_project(folder):
    root = folder / "my lab's data"
    root.mkdir()
    files = "Snakefile", "config.yaml", "pyproject.toml"
    for name in *files, "workflow", "profiles", "envs", "results/published":
        source = WORKFLOW.parent / name
        (shutil.copytree if source.is_dir() else shutil.copy2)(source, root / name)
    return Checkout(root)


def configure(checkout):
    (checkout.root / "config.yaml").write_text(yaml.safe_dump(CONFIG))
    for part in "train", "t10k":
        write_idx(checkout.data / "mnist", part, *sample_digits(part, 200))
    return checkout


@pytest.fixture
def unrun(tmp_path):
    """The project as it is shipped."""
    return copy_project(tmp_path)


@pytest.fixture
def fresh(unrun):
    """Set up for `tiny`, with nothing run."""
    return configure(unrun)


@pytest.fixture(scope="session")
def reference(tmp_path_factory):
    """`tiny`, finished on two cores under a hostile thread setting. Tests only read it."""
    checkout = configure(copy_project(tmp_path_factory.mktemp("reference")))
    checkout.run("tiny", env={"OMP_NUM_THREADS": "64", "OPENBLAS_NUM_THREADS": "64"})
    return checkout


@pytest.fixture
def finished(reference, tmp_path):
    """A copy of `reference` to change."""
    return reference.copy(tmp_path)


@pytest.fixture(scope="session")
def sample(tmp_path_factory):
    """A first run, finished, with what it printed."""
    checkout = copy_project(tmp_path_factory.mktemp("sample"))
    checkout.output = checkout.run(brief=True)
    return checkout
