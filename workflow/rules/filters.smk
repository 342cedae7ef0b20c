rule learn_filters:
    """Learn the matrix A from one draw's training images, without their labels."""
    input:
        images=images(plan.IMAGES),
        split=plan.SPLIT,
    output:
        filters=plan.FILTERS,
    params:
        settings=setting("filters"),
        patch_size=setting("patch_size"),
        seed=plan.seed,
        lineage=lineage("learn_filters"),
    log:
        f"{plan.LOGS}/learn_filters/{{dataset}}.{{network}}.{{filters}}.{{draw}}.log",
    resources:
        mem_mb=memory,
        runtime=runtime,
    conda:
        ENVIRONMENT
    script:
        "../scripts/learn_filters.py"


rule learn_weights:
    """Choose every stage's filters for an unstretched network, without labels."""
    input:
        images=images(plan.IMAGES),
        split=plan.SPLIT,
    output:
        weights=plan.WEIGHTS,
    params:
        settings=setting("filters"),
        network=setting("network"),
        seed=plan.seed,
        lineage=lineage("learn_weights"),
    log:
        f"{plan.LOGS}/learn_weights/{{dataset}}.{{network}}.{{filters}}.{{draw}}.log",
    resources:
        mem_mb=memory,
        runtime=runtime,
    conda:
        ENVIRONMENT
    script:
        "../scripts/learn_weights.py"
