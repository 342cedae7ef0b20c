rule download:
    """Fetch what data_dir lacks of a data set, and check all of it."""
    output:
        receipt=plan.SOURCE,
    params:
        content=lambda w: plan.data_digest(w.source),
    log:
        f"{plan.LOGS}/download/{{source}}.log",
    localrule: True  # A cluster's nodes often have no way to the internet.
    resources:
        mem_mb=memory,
        runtime=runtime,
    conda:
        ENVIRONMENT
    script:
        "../scripts/download.py"


rule preprocess:
    """Turn a data set into one array of images, as the papers prepare them."""
    input:
        receipt=receipt,
    output:
        images=plan.IMAGES,
        index=plan.INDEX,
    params:
        source=setting("dataset.source"),
        collection=lambda w: tuple(plan.collection(w) or ()),
        steps=setting("dataset.preprocess"),
        content=setting("content"),
        lineage=lineage("preprocess"),
    log:
        f"{plan.LOGS}/preprocess/{{dataset}}.log",
    resources:
        mem_mb=memory,
        runtime=runtime,
    conda:
        ENVIRONMENT
    script:
        "../scripts/preprocess.py"


rule split:
    """Choose one draw's training, validation and test images."""
    input:
        index=images(plan.INDEX),
    output:
        split=plan.SPLIT,
    params:
        protocol=setting("dataset.split"),
        seed=plan.seed,
        lineage=lineage("split"),
    log:
        f"{plan.LOGS}/split/{{dataset}}.{{draw}}.log",
    resources:
        mem_mb=memory,
        runtime=runtime,
    conda:
        ENVIRONMENT
    script:
        "../scripts/split.py"
