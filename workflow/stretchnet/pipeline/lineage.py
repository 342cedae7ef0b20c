"""What each step's result depends on, through all the steps before it.

Snakemake forgets a job that failed, and does not rebuild a missing file that only up-to-date
files were made from. A change upstream could then leave old scores standing under new settings.
So every step takes a digest of its whole lineage as a parameter.
"""

from functools import cache

from stretchnet.common import Json
from stretchnet.files import digest
from stretchnet.pipeline.digests import code_digest

# For each rule, the rules that it reads from, and the settings that it adds to theirs.
STEPS: dict[str, tuple[list[str], list[str]]] = {
    "preprocess": ([], ["content", "dataset.source", "dataset.preprocess"]),
    "split": (["preprocess"], ["seed", "dataset.split"]),
    "learn_filters": (["split"], ["filters", "patch_size"]),
    "kernel_shard": (["learn_filters"], ["network"]),
    "average_kernel": (["kernel_shard"], ["iterations"]),
    "exact_kernel": (["learn_filters"], []),
    "train_classifier": (["average_kernel", "exact_kernel"], ["classifier", "dataset.metric"]),
    "score_classifier": (["train_classifier"], []),
    "score_iterations": (["train_classifier"], ["curve"]),
}


def look_up(settings: Json, key: str) -> object:
    """The value of a dotted key, or None."""
    head, _, rest = key.partition(".")
    return look_up(settings.get(head, {}), rest) if rest else settings.get(head)


@cache
def _ancestry(rule: str, unused: str) -> frozenset[str]:
    parents = (parent for parent in STEPS[rule][0] if parent != unused)
    return frozenset([rule]).union(*(_ancestry(parent, unused) for parent in parents))


def lineage_digest(rule: str, settings: Json) -> str:
    unused = "exact_kernel" if settings.get("network") else "average_kernel"
    return digest(
        {
            step: [code_digest(step), *(look_up(settings, key) for key in STEPS[step][1])]
            for step in _ancestry(rule, unused)
        }
    )
