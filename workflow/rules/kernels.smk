rule kernel_shard:
    """One iteration of Algorithm 2: draw weights, run the network, take inner products."""
    input:
        images=images(plan.IMAGES),
        split=plan.SPLIT,
        filters=plan.FILTERS,
    output:
        shard=plan.SHARD,
    params:
        network=setting("network"),
        seed=plan.seed,
        lineage=lineage("kernel_shard"),
    log:
        f"{plan.LOGS}/kernel_shard/{{dataset}}.{{network}}.{{filters}}.{{draw}}.{{iteration}}.log",
    resources:
        mem_mb=memory,
    conda:
        ENVIRONMENT
    script:
        "../scripts/kernel_shard.py"


rule average_kernel:
    """Average the first T shards, then apply the arc-cosine step."""
    input:
        split=plan.SPLIT,
        filters=plan.FILTERS,
        shards=plan.shards,
    output:
        kernel=plan.AVERAGED,
    params:
        network=setting("network"),
        seed=plan.seed,
        lineage=lineage("average_kernel"),
    log:
        f"{plan.LOGS}/average_kernel/{{dataset}}.{{network}}.{{filters}}.{{draw}}.{{iterations}}.log",
    resources:
        mem_mb=memory,
    conda:
        ENVIRONMENT
    script:
        "../scripts/average_kernel.py"


rule exact_kernel:
    """Project the images by A, from which Theorem 4.1 gives any block of the kernel."""
    input:
        images=images(plan.IMAGES),
        split=plan.SPLIT,
        filters=plan.FILTERS,
    output:
        kernel=plan.EXACT,
    params:
        lineage=lineage("exact_kernel"),
    log:
        f"{plan.LOGS}/exact_kernel/{{dataset}}.{{network}}.{{filters}}.{{draw}}.log",
    resources:
        mem_mb=memory,
    conda:
        ENVIRONMENT
    script:
        "../scripts/exact_kernel.py"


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
        tested=plan.tested,
        lineage=lineage("extract_features"),
    log:
        f"{plan.LOGS}/extract_features/{{dataset}}.{{network}}.{{filters}}.{{draw}}.log",
    resources:
        mem_mb=memory,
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
    conda:
        ENVIRONMENT
    script:
        "../scripts/pyramid_kernel.py"
