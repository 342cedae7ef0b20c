"""Algorithm 2 of the 2014 paper: a kernel for each iteration, and their average."""

sharding = Step("kernel_shard", costs.shard, "seed", "extractor", "tested", on_device=device.shard, also_makes=plan.for_trial(plan.SHARD))
averaging = Step("average_kernel", costs.average, "seed", "extractor", "iterations", also_makes=plan.for_trial(plan.AVERAGED))


rule kernel_shard:
    """One iteration: take its weights, run the network, and take inner products."""
    input:
        images=images,
        split=split,
        learned=learned,
    output:
        shard=plan.SHARD,
    params: **sharding.params
    log: plan.log_of(plan.SHARD)
    priority: sharding.priority
    resources: **sharding.resources
    conda: ENVIRONMENT
    script: "../scripts/kernel_shard.py"


rule average_kernel:
    """Average the first T shards. The classifier applies the arc-cosine step to this."""
    input:
        split=split,
        learned=learned,
        shards=lambda w: first_shards(w, plan.work(w).iterations),
    output:
        kernel=plan.AVERAGED,
    params: **averaging.params
    log: plan.log_of(plan.AVERAGED)
    priority: averaging.priority
    resources: **averaging.resources
    conda: ENVIRONMENT
    script: "../scripts/average_kernel.py"


# Kernels that only a search's trials use are made as any others are, and deleted once used. So are
# the shards of a row with `keep_shards: false`.
use rule kernel_shard as trial_kernel_shard with:
    output:
        shard=temp(plan.for_trial(plan.SHARD)),
    log: plan.log_of(plan.for_trial(plan.SHARD))


use rule average_kernel as trial_average_kernel with:
    output:
        kernel=temp(plan.for_trial(plan.AVERAGED)),
    log: plan.log_of(plan.for_trial(plan.AVERAGED))
