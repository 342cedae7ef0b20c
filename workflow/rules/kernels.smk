# Algorithm 2 of the 2014 paper: a kernel for each iteration, and their average.

sharding = ExperimentStep(
    "kernel_shard",
    settings=["seed", "extractor", "tested"],
    cost=costs.shard,
    on_device=device.shard,
    also_makes=plan.for_trial(plan.SHARD),
)
averaging = ExperimentStep(
    "average_kernel",
    settings=["seed", "extractor", "iterations"],
    cost=costs.average,
    also_makes=plan.for_trial(plan.AVERAGED),
)


rule kernel_shard:
    """One iteration: take its weights, run the network, and take inner products."""
    input:
        images=images,
        split=split,
        learned=plan.learned,
    output:
        shard="results/<preset>/work/{dataset}/{network}/{filters}/draw{draw}/shard{iteration}.npz",
    log:
        "results/<preset>/logs/{dataset}/{network}/{filters}/draw{draw}/shard{iteration}.log",
    priority: sharding.priority
    conda:
        ENVIRONMENT
    resources:
        **sharding.resources,
    params:
        **sharding.params,
    script:
        "../scripts/kernel_shard.py"


rule average_kernel:
    """Average the first T shards. The classifier applies the arc-cosine step to this."""
    input:
        split=split,
        learned=plan.learned,
        shards=lambda w: first_shards(w, plan.describe(w).iterations),
    output:
        kernel="results/<preset>/work/{dataset}/{network}/{filters}/draw{draw}/kernel{iterations}.npz",
    log:
        "results/<preset>/logs/{dataset}/{network}/{filters}/draw{draw}/kernel{iterations}.log",
    priority: averaging.priority
    conda:
        ENVIRONMENT
    resources:
        **averaging.resources,
    params:
        **averaging.params,
    script:
        "../scripts/average_kernel.py"


# Kernels that only a search's trials use are made as any others are, and deleted once used. So are
# the shards of a row with `keep_shards: false`.
use rule kernel_shard as trial_kernel_shard with:
    output:
        shard=temp(
            "results/<preset>/work/{dataset}/{network}/{filters}/draw{draw}/trial_shard{iteration}.npz"
        ),
    log:
        "results/<preset>/logs/{dataset}/{network}/{filters}/draw{draw}/trial_shard{iteration}.log",


use rule average_kernel as trial_average_kernel with:
    output:
        kernel=temp(
            "results/<preset>/work/{dataset}/{network}/{filters}/draw{draw}/trial_kernel{iterations}.npz"
        ),
    log:
        "results/<preset>/logs/{dataset}/{network}/{filters}/draw{draw}/trial_kernel{iterations}.log",
