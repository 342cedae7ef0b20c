rule kernel_shard:
    """One iteration of Algorithm 2: draw weights, run the network, take inner products."""
    input:
        images=images(plan.IMAGES),
        split=plan.SPLIT,
        filters=plan.filters,
    output:
        shard=plan.SHARD,
    params:
        network=setting("network"),
        seed=plan.seed,
        tested=setting("tested"),
        keep_features=plan.settings.get("keep_features", False),
        lineage=lineage("kernel_shard"),
    log:
        f"{plan.LOGS}/kernel_shard/{{dataset}}.{{network}}.{{filters}}.{{draw}}.{{iteration}}.log",
    resources:
        mem_mb=memory,
        runtime=runtime,
    conda:
        ENVIRONMENT
    script:
        "../scripts/kernel_shard.py"


rule average_kernel:
    """Average the first T shards. The classifier applies the arc-cosine step to this."""
    input:
        split=plan.SPLIT,
        filters=plan.filters,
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
        runtime=runtime,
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
        tested=setting("tested"),
        lineage=lineage("exact_kernel"),
    log:
        f"{plan.LOGS}/exact_kernel/{{dataset}}.{{network}}.{{filters}}.{{draw}}.log",
    resources:
        mem_mb=memory,
        runtime=runtime,
    conda:
        ENVIRONMENT
    script:
        "../scripts/exact_kernel.py"


rule finite_features:
    """Stretch A to a finite width, for a linear SVM."""
    input:
        images=images(plan.IMAGES),
        split=for_experiment(plan.SPLIT),
        filters=for_experiment(plan.FILTERS),
    output:
        kernel=temp(plan.FINITE),
    params:
        width=setting("width"),
        activation=setting("activation"),
        seed=plan.seed,
        lineage=lineage("finite_features"),
    log:
        f"{plan.LOGS}/finite_features/{{experiment}}.{{draw}}.log",
    resources:
        mem_mb=memory,
        runtime=runtime,
    conda:
        ENVIRONMENT
    script:
        "../scripts/finite_features.py"
