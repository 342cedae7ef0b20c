downloading = Gathering(
    "download",
    cost=lambda w: plan.download_cost(w.source),
    content=lambda w: plan.data_digest(w.source),
    origin=lambda w: plan.description(w.source),
)
preprocessing = Step("preprocess", costs.preprocess, "source", "origin", "collection", "content", "preprocess")
splitting = Step("split", costs.light, "source", "seed", "protocol")


rule download:
    """Fetch what data_dir lacks of a data set, and check all of it."""
    output:
        receipt=plan.SOURCE,
    params: **downloading.params
    log: plan.log_of(plan.SOURCE)
    localrule: True  # A cluster's nodes often have no way to the internet.
    resources: **downloading.resources
    conda: ENVIRONMENT
    script: "../scripts/download.py"


rule preprocess:
    """Turn a data set into one array of images, as the papers prepare them."""
    input:
        receipt=receipt,
    output:
        images=plan.IMAGES,
        index=plan.INDEX,
    params: **preprocessing.params
    log: plan.log_of(plan.IMAGES)
    wildcard_constraints:
        dataset=one_of(plan.config.datasets.keys() - plan.briefly_used),
    priority: preprocessing.priority
    resources: **preprocessing.resources
    conda: ENVIRONMENT
    script: "../scripts/preprocess.py"


# The same, for images that are deleted once used.
use rule preprocess as preprocess_briefly with:
    output:
        images=temp(plan.IMAGES),
        index=plan.INDEX,
    wildcard_constraints:
        dataset=one_of(plan.briefly_used),


rule split:
    """Choose one draw's training, validation and test images."""
    input:
        index=index,
    output:
        split=plan.SPLIT,
    params: **splitting.params
    log: plan.log_of(plan.SPLIT)
    priority: splitting.priority
    resources: **splitting.resources
    conda: ENVIRONMENT
    script: "../scripts/split.py"
