"""Our own recipe, whose shards are those of kernels.smk and blocks.smk, and its peers."""


rule learn_dictionaries:
    """Learn one iteration's whitening and atoms for every stage, without labels."""
    input:
        images=images(plan.IMAGES),
        split=plan.SPLIT,
    output:
        filters=plan.DICTIONARIES,
    params:
        settings=setting("filters"),
        network=setting("network"),
        seed=plan.seed,
        lineage=lineage("learn_dictionaries"),
    log:
        f"{plan.LOGS}/learn_dictionaries/{{dataset}}.{{network}}.{{filters}}.{{draw}}.{{iteration}}.log",
    resources:
        mem_mb=memory,
        runtime=runtime,
    conda:
        ENVIRONMENT
    script:
        "../scripts/learn_dictionaries.py"


rule describe_images:
    """Describe each image by HOG or by a scattering transform, once for all draws."""
    input:
        images=images(plan.IMAGES),
        index=images(plan.INDEX),
    output:
        descriptors=temp(plan.DESCRIPTORS),
    params:
        settings=setting("filters"),
        lineage=lineage("describe_images"),
    log:
        f"{plan.LOGS}/describe_images/{{dataset}}.{{network}}.{{filters}}.log",
    resources:
        mem_mb=memory,
        runtime=runtime,
    conda:
        ENVIRONMENT
    script:
        "../scripts/describe_images.py"


rule peer_features:
    """Gather one draw's descriptors, and standardise them on its training images."""
    input:
        descriptors=plan.DESCRIPTORS,
        split=plan.SPLIT,
    output:
        kernel=temp(plan.PEER),
    params:
        standardise=setting("filters.standardise"),
        tested=setting("tested"),
        lineage=lineage("peer_features"),
    log:
        f"{plan.LOGS}/peer_features/{{dataset}}.{{network}}.{{filters}}.{{draw}}.log",
    resources:
        mem_mb=memory,
        runtime=runtime,
    conda:
        ENVIRONMENT
    script:
        "../scripts/peer_features.py"
