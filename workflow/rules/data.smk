downloading = Step(
    "download",
    cost=lambda w: plan.download_cost(w.source),
    content=lambda w: plan.data_digest(w.source),
    origin=lambda w: plan.source_row(w.source),
)
preprocessing = ExperimentStep(
    "preprocess",
    settings=["source", "origin", "collection", "content", "preprocess"],
    cost=costs.preprocess,
)
splitting = ExperimentStep(
    "split",
    settings=["source", "seed", "protocol"],
    cost=costs.light,
)


rule download:
    """Fetch what data_dir lacks of a data set, and check all of it."""
    output:
        receipt="results/<preset>/work/{source}.json",
    log:
        "results/<preset>/logs/{source}.log",
    localrule: True  # A cluster's nodes often have no way to the internet.
    conda:
        ENVIRONMENT
    resources:
        **downloading.resources,
    params:
        **downloading.params,
    script:
        "../scripts/download.py"


rule preprocess:
    """Turn a data set into one array of images, as the papers prepare them."""
    input:
        receipt=receipt,
    output:
        images="results/<preset>/work/{dataset}/images.npy",
        index="results/<preset>/work/{dataset}/index.npz",
    log:
        "results/<preset>/logs/{dataset}/images.log",
    wildcard_constraints:
        dataset=one_of(plan.config.datasets.keys() - plan.briefly_used),
    priority: preprocessing.priority
    conda:
        ENVIRONMENT
    resources:
        **preprocessing.resources,
    params:
        **preprocessing.params,
    script:
        "../scripts/preprocess.py"


# The same, for images that are deleted once used.
use rule preprocess as preprocess_briefly with:
    output:
        images=temp("results/<preset>/work/{dataset}/images.npy"),
        index="results/<preset>/work/{dataset}/index.npz",
    wildcard_constraints:
        dataset=one_of(plan.briefly_used),


rule split:
    """Choose one draw's training, validation and test images."""
    input:
        index=index,
    output:
        split="results/<preset>/work/{dataset}/split{draw}.npz",
    log:
        "results/<preset>/logs/{dataset}/split{draw}.log",
    priority: splitting.priority
    conda:
        ENVIRONMENT
    resources:
        **splitting.resources,
    params:
        **splitting.params,
    script:
        "../scripts/split.py"
