# Algorithm 2 for an experiment with `blocks`, whose kernel is never in memory whole.

dealing = ExperimentStep(
    "feature_shard",
    settings=["seed", "extractor", "tested", "blocks"],
    cost=costs.feature_shard,
    on_device=device.feature_shard,
)
multiplying = ExperimentStep(
    "kernel_block",
    settings=["seed", "extractor", "blocks", "iterations"],
    cost=costs.kernel_block,
    on_device=device.kernel_block,
)
indexing = ExperimentStep(
    "index_blocks",
    settings=["seed", "extractor", "tested", "blocks", "iterations"],
    cost=costs.block_index,
)


rule feature_shard:
    """One iteration's features of one block of images."""
    input:
        images=images,
        split=split,
        learned=plan.learned,
    output:
        shard=temp(
            "results/<preset>/work/{dataset}/{network}/{filters}/draw{draw}/in{blocks}blocks/features{iteration}_{block}.npz"
        ),
    log:
        "results/<preset>/logs/{dataset}/{network}/{filters}/draw{draw}/in{blocks}blocks/features{iteration}_{block}.log",
    priority: dealing.priority
    conda:
        ENVIRONMENT
    resources:
        **dealing.resources,
    params:
        **dealing.params,
    script:
        "../scripts/feature_shard.py"


rule kernel_block:
    """Average the inner products of two blocks of images over the first T iterations."""
    input:
        split=split,
        learned=plan.learned,
        first=lambda w: feature_shards(w, w["first"]),
        second=lambda w: feature_shards(w, w["second"]),
    output:
        block=temp(
            "results/<preset>/work/{dataset}/{network}/{filters}/draw{draw}/in{blocks}blocks/kernel{iterations}_{first}_{second}.npz"
        ),
    log:
        "results/<preset>/logs/{dataset}/{network}/{filters}/draw{draw}/in{blocks}blocks/kernel{iterations}_{first}_{second}.log",
    priority: multiplying.priority
    conda:
        ENVIRONMENT
    resources:
        **multiplying.resources,
    params:
        **multiplying.params,
    script:
        "../scripts/kernel_block.py"


rule index_blocks:
    """Check a kernel's blocks, and note where each image stands in them."""
    input:
        split=split,
        learned=plan.learned,
        blocks=plan.kernel_blocks,
    output:
        kernel="results/<preset>/work/{dataset}/{network}/{filters}/draw{draw}/in{blocks}blocks/kernel{iterations}.npz",
    log:
        "results/<preset>/logs/{dataset}/{network}/{filters}/draw{draw}/in{blocks}blocks/kernel{iterations}.log",
    priority: indexing.priority
    conda:
        ENVIRONMENT
    resources:
        **indexing.resources,
    params:
        **indexing.params,
    script:
        "../scripts/index_blocks.py"
