"""What each step's result depends on, through all the steps before it.

Snakemake forgets a job that failed, and does not rebuild a missing file that only up-to-date
files were made from. A change upstream could then leave old scores standing under new settings.
So every step takes a digest of its whole lineage as a parameter.
"""

from stretchnet.common import Json
from stretchnet.files import digest
from stretchnet.filters.peers import PEERS
from stretchnet.pipeline.digests import code_digest

KERNEL = "whichever rule makes the experiment's kernel"
FILTERS = "whichever rule learns the filters of its shards"
# For each rule, the rules that it reads from, and the settings that it adds to theirs.
STEPS: dict[str, tuple[list[str], list[str]]] = {
    "preprocess": ([], ["content", "dataset.source", "dataset.preprocess"]),
    "split": (["preprocess"], ["seed", "dataset.split"]),
    "learn_filters": (["split"], ["filters", "patch_size"]),
    "learn_dictionaries": (["split"], ["filters", "network"]),
    "kernel_shard": ([FILTERS], ["network", "tested"]),
    "average_kernel": (["kernel_shard"], ["iterations"]),
    "feature_shard": ([FILTERS], ["network", "tested"]),
    "kernel_block": (["feature_shard"], ["iterations"]),
    "index_blocks": (["kernel_block"], ["blocks"]),
    "exact_kernel": (["learn_filters"], ["tested"]),
    "finite_features": (["learn_filters"], ["width", "activation"]),
    "describe_images": (["preprocess"], ["filters"]),
    "peer_features": (["split", "describe_images"], ["tested"]),
    "learn_weights": (["split"], ["filters", "network"]),
    "extract_features": (["learn_weights"], ["tested"]),
    "unstretched_kernel": (["learn_weights"], ["tested"]),
    "pyramid_kernel": (["learn_weights"], []),
    "refine_network": (["learn_weights"], ["classifier", "refinement", "dataset.metric"]),
    "score_network": (["refine_network"], []),
    "train_classifier": ([KERNEL], ["classifier", "dataset.metric"]),
    "score_classifier": (["train_classifier"], []),
    "score_iterations": (["train_classifier"], ["curve"]),
    "score_folds": ([KERNEL], ["classifier", "dataset.metric", "folds"]),
}


def look_up(settings: Json, key: str) -> object:
    """The value of a dotted key, or None."""
    head, _, rest = key.partition(".")
    return look_up(settings.get(head, {}), rest) if rest else settings.get(head)


def filter_rule(settings: Json) -> str:
    return "learn_dictionaries" if settings["filters"]["method"] == "kmeans" else "learn_filters"


def kernel_rule(settings: Json) -> str:
    if settings["filters"]["method"] in PEERS:
        return "peer_features"
    classifier = settings["classifier"]
    if classifier["method"] == "linear_svm":
        return "finite_features"
    if "blocks" in settings:
        return "index_blocks"
    if settings.get("stretch", True):
        return "average_kernel" if settings["network"] else "exact_kernel"
    if classifier["method"] == "logistic":
        return "extract_features"
    return "pyramid_kernel" if "pyramid_words" in classifier else "unstretched_kernel"


def lineage_digest(rule: str, settings: Json) -> str:
    parents, keys = STEPS[rule]
    choices = {KERNEL: kernel_rule, FILTERS: filter_rule}
    names = [choices[parent](settings) if parent in choices else parent for parent in parents]
    earlier = [lineage_digest(name, settings) for name in names]
    return digest(code_digest(rule), [look_up(settings, key) for key in keys], earlier)
