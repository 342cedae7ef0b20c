rule extract_features:
    """Run an unstretched network, for a linear classifier."""
    input:
        images=images(plan.IMAGES),
        split=plan.SPLIT,
        weights=plan.WEIGHTS,
    output:
        kernel=temp(plan.FEATURES),
    params:
        network=setting("network"),
        tested=setting("tested"),
        lineage=lineage("extract_features"),
    log:
        f"{plan.LOGS}/extract_features/{{dataset}}.{{network}}.{{filters}}.{{draw}}.log",
    resources:
        mem_mb=memory,
        runtime=runtime,
    conda:
        ENVIRONMENT
    script:
        "../scripts/extract_features.py"


rule pyramid_kernel:
    """Quantise an unstretched network's output, and match spatial pyramids of the words."""
    input:
        images=images(plan.IMAGES),
        split=plan.SPLIT,
        weights=plan.WEIGHTS,
    output:
        kernel=plan.PYRAMID,
    params:
        network=setting("network"),
        seed=plan.seed,
        lineage=lineage("pyramid_kernel"),
    log:
        f"{plan.LOGS}/pyramid_kernel/{{dataset}}.{{network}}.{{filters}}.{{draw}}.{{words}}.log",
    resources:
        mem_mb=memory,
        runtime=runtime,
    conda:
        ENVIRONMENT
    script:
        "../scripts/pyramid_kernel.py"


rule unstretched_kernel:
    """Run an unstretched network, and take inner products."""
    input:
        images=images(plan.IMAGES),
        split=plan.SPLIT,
        weights=plan.WEIGHTS,
    output:
        kernel=plan.UNSTRETCHED,
    params:
        network=setting("network"),
        standardise=setting("filters.standardise"),
        tested=setting("tested"),
        lineage=lineage("unstretched_kernel"),
    log:
        f"{plan.LOGS}/unstretched_kernel/{{dataset}}.{{network}}.{{filters}}.{{draw}}.log",
    resources:
        mem_mb=memory,
        runtime=runtime,
    conda:
        ENVIRONMENT
    script:
        "../scripts/unstretched_kernel.py"
