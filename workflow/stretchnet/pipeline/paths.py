"""Names a run's files, for the rules that read them and for the functions that load them."""

import re
from collections.abc import Mapping
from typing import Any, Self

from stretchnet.common import WORKFLOW

TRIAL = "trial_"  # Before the name of a file that is deleted once used, as a search's are.


def snakefile() -> str:
    """Return the path of the workflow's Snakefile, for a `module` or `include` of your own."""
    return str(WORKFLOW.parent / "Snakefile")


class File(str):
    """A path that remembers the pattern and the wildcards that it was made from."""

    pattern: str
    wildcards: dict[str, str]

    @classmethod
    def of(cls, pattern: str, names: Mapping[str, Any]) -> Self:
        """Fill a pattern's wildcards from `names`, which may hold others too."""
        wildcards = {key: str(names[key]) for key in re.findall(r"\{(\w+)\}", pattern)}
        file = cls(pattern.format_map(wildcards))
        file.pattern = pattern
        file.wildcards = wildcards
        return file


class Paths:
    """The patterns of a preset's files, as the `output` of the rules spells them."""

    def __init__(self, preset: str) -> None:
        root = f"results/{preset}"
        self.root = root
        self.SOURCE = f"{root}/work/{{source}}.json"
        self.IMAGES = f"{root}/work/{{dataset}}/images.npy"
        self.INDEX = f"{root}/work/{{dataset}}/index.npz"
        self.SPLIT = f"{root}/work/{{dataset}}/split{{draw}}.npz"
        network = f"{root}/work/{{dataset}}/{{network}}/{{filters}}"
        draw = f"{network}/draw{{draw}}"
        self.LEARNED = {  # By the `scope` of the learning.
            "dataset": f"{network}/{{learning}}.npz",
            "draw": f"{draw}/{{learning}}.npz",
            "iteration": f"{draw}/{{learning}}{{iteration}}.npz",
        }
        self.EXTRACTED = f"{draw}/{{extractor}}.npz"
        self.SHARD = f"{draw}/shard{{iteration}}.npz"
        self.AVERAGED = f"{draw}/kernel{{iterations}}.npz"
        blocks = f"{draw}/in{{blocks}}blocks"
        self.FEATURE_SHARD = f"{blocks}/features{{iteration}}_{{block}}.npz"
        self.KERNEL_BLOCK = f"{blocks}/kernel{{iterations}}_{{first}}_{{second}}.npz"
        self.BLOCK_INDEX = f"{blocks}/kernel{{iterations}}.npz"
        self.MODEL = f"{root}/models/{{experiment}}/draw{{draw}}.npz"
        self.REFINED = f"{root}/models/{{experiment}}/refined{{draw}}.npz"
        self.SCORE = f"{root}/scores/{{experiment}}/draw{{draw}}.npz"
        self.REFINED_SCORE = f"{root}/scores/{{experiment}}/refined{{draw}}.npz"
        self.CURVE = f"{root}/scores/{{experiment}}/curve{{draw}}.npz"
        self.FOLDS = f"{root}/scores/{{experiment}}/folds{{draw}}.npz"
        self.RECORD = f"{root}/records/{{experiment}}.json"
        self.SEARCH = f"{root}/studies/{{search}}.json"
        self.STIMULI = f"{root}/studies/stimuli_{{experiment}}.json"
        self.THEOREMS = f"{root}/studies/theorems.json"
        self.FIGURE = f"{root}/figures/{{figure}}.png"
        self.PAGE = f"{root}/README.md"

    @staticmethod
    def for_trial(pattern: str) -> str:
        """Return the pattern of the same file, where it is deleted once used."""
        folder, _, name = pattern.rpartition("/")
        return f"{folder}/{TRIAL}{name}"
