"""Records, which hold test scores, and studies, which use no test image."""

from stretchnet.records.stated import stated

recording = Gathering(
    "make_record",
    upstream=known_rules.upstream("make_record"),
    recorded=lambda w: stated(plan.everything[w.experiment]),
    changed=lambda w: plan.changed(w.experiment),
)
searching = Gathering(
    "search",
    upstream=known_rules.upstream("search"),
    search=lambda w: plan.config.searches[w.search],
    trials=lambda w: [stated(plan.everything[trial]) for trial in plan.trials[w.search]],
)
stimulating = Gathering(
    "optimal_stimuli",
    upstream=known_rules.upstream("optimal_stimuli"),
    seed=plan.config.seed,
    stages=lambda w: plan.everything[w.experiment].network,
)
simulating = Gathering("check_theorems", cost=lambda w: Cost(10), seed=plan.config.seed)


rule make_record:
    """Gather an experiment's draws into its record."""
    input:
        scores=lambda w: plan.scores(w.experiment),
    output:
        record=plan.RECORD,
    params: **recording.params
    log: plan.log_of(plan.RECORD)
    wildcard_constraints:
        experiment=one_of(plan.experiments),  # Not a search's trials.
    resources: **recording.resources
    conda: ENVIRONMENT
    script: "../scripts/make_record.py"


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


use rule extract_features as trial_exact_kernel with:
    output:
        kernel=temp(plan.for_trial(plan.EXTRACTED)),
    log: plan.log_of(plan.for_trial(plan.EXTRACTED))
    wildcard_constraints:
        extractor="exact_kernel",


rule search:
    """Gather the validation scores of a search's trials."""
    input:
        models=trial_models,
    output:
        study=plan.SEARCH,
    params: **searching.params
    log: plan.log_of(plan.SEARCH)
    resources: **searching.resources
    conda: ENVIRONMENT
    script: "../scripts/search.py"


rule optimal_stimuli:
    """Find the inputs that most excite a first stage's pooled units, by gradient ascent."""
    input:
        weights=final_weights,
    output:
        study=plan.STIMULI,
    params: **stimulating.params
    log: plan.log_of(plan.STIMULI)
    resources: **stimulating.resources
    conda: ENVIRONMENT
    script: "../scripts/optimal_stimuli.py"


rule check_theorems:
    """Test the 2014 paper's theorems, and our corrections to them, on made-up vectors."""
    output:
        study=plan.THEOREMS,
    params: **simulating.params
    log: plan.log_of(plan.THEOREMS)
    resources: **simulating.resources
    conda: ENVIRONMENT
    script: "../scripts/check_theorems.py"
