"""Algorithm 2 for an experiment with `blocks`, whose kernel is never in memory whole."""


rule feature_shard:
    """One iteration's features of one block of images."""
    input:
        images=images(plan.IMAGES),
        split=plan.SPLIT,
        filters=plan.filters,
    output:
        shard=plan.FEATURE_SHARD,
    params:
        network=setting("network"),
        seed=plan.seed,
        tested=setting("tested"),
        lineage=lineage("feature_shard"),
    log:
        f"{plan.LOGS}/feature_shard/{{dataset}}.{{network}}.{{filters}}.{{draw}}.{{iteration}}.{{block}}of{{blocks}}.log",
    resources:
        mem_mb=memory,
        runtime=runtime,
    conda:
        ENVIRONMENT
    script:
        "../scripts/feature_shard.py"


rule kernel_block:
    """Average the inner products of two blocks of images over the first T iterations."""
    input:
        split=plan.SPLIT,
        filters=plan.filters,
        first=lambda w: plan.feature_shards(w, w.first),
        second=lambda w: plan.feature_shards(w, w.second),
    output:
        block=plan.KERNEL_BLOCK,
    params:
        network=setting("network"),
        seed=plan.seed,
        lineage=lineage("kernel_block"),
    log:
        f"{plan.LOGS}/kernel_block/{{dataset}}.{{network}}.{{filters}}.{{draw}}.{{iterations}}.{{first}}.{{second}}of{{blocks}}.log",
    resources:
        mem_mb=memory,
        runtime=runtime,
    conda:
        ENVIRONMENT
    script:
        "../scripts/kernel_block.py"


rule index_blocks:
    """Check a kernel's blocks, and note where each image stands in them."""
    input:
        split=plan.SPLIT,
        filters=plan.filters,
        blocks=plan.kernel_blocks,
    output:
        kernel=plan.BLOCK_INDEX,
    params:
        network=setting("network"),
        seed=plan.seed,
        tested=setting("tested"),
        lineage=lineage("index_blocks"),
    log:
        f"{plan.LOGS}/index_blocks/{{dataset}}.{{network}}.{{filters}}.{{draw}}.{{iterations}}.{{blocks}}.log",
    resources:
        mem_mb=memory,
        runtime=runtime,
    conda:
        ENVIRONMENT
    script:
        "../scripts/index_blocks.py"
