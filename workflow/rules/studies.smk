"""Records, which hold test scores, and studies, which use no test image."""

recording = Gathering(
    "make_record",
    upstream=known_rules.upstream("make_record"),
    recorded=lambda w: plan.everything[w.experiment].recorded(),
    changed=lambda w: plan.changed(w.experiment),
)
searching = Gathering(
    "search",
    upstream=known_rules.upstream("search"),
    search=lambda w: plan.config.searches[w.search],
    trials=lambda w: [plan.everything[trial].recorded() for trial in plan.trials[w.search]],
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
