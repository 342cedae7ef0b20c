# Kernels that only a search's trials use are made as any others are, and deleted once used.
use rule kernel_shard as trial_kernel_shard with:
    output:
        shard=temp(plan.for_trial(plan.SHARD)),


use rule average_kernel as trial_average_kernel with:
    output:
        kernel=temp(plan.for_trial(plan.AVERAGED)),


use rule exact_kernel as trial_exact_kernel with:
    output:
        kernel=temp(plan.for_trial(plan.EXACT)),


rule search:
    """Gather the validation scores of a search's trials."""
    input:
        models=plan.trial_models,
    output:
        study=plan.SEARCH,
    params:
        search=lambda w: plan.searches[w.search],
        trials=plan.trial_settings,
        code=code_digest("search"),
    log:
        f"{plan.LOGS}/search/{{search}}.log",
    resources:
        mem_mb=memory,
        runtime=runtime,
    conda:
        ENVIRONMENT
    script:
        "../scripts/search.py"


rule optimal_stimuli:
    """Find the inputs that most excite a first stage's pooled units, by gradient ascent."""
    input:
        weights=plan.final_weights,
    output:
        study=plan.STIMULI,
    params:
        network=setting("network"),
        seed=plan.seed,
        code=code_digest("optimal_stimuli"),
    log:
        f"{plan.LOGS}/optimal_stimuli/{{experiment}}.log",
    resources:
        mem_mb=memory,
        runtime=runtime,
    conda:
        ENVIRONMENT
    script:
        "../scripts/optimal_stimuli.py"


rule check_theorems:
    """Test the 2014 paper's theorems, and our corrections to them, on made-up vectors."""
    output:
        study=plan.THEOREMS,
    params:
        seed=plan.seed,
        code=code_digest("check_theorems"),
    log:
        f"{plan.LOGS}/check_theorems.log",
    resources:
        mem_mb=memory,
        runtime=runtime,
    conda:
        ENVIRONMENT
    script:
        "../scripts/check_theorems.py"
