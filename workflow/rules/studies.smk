# Records, which hold test scores, and studies, which use no test image.

from stretchnet.records.stated import stated

recording = Step(
    "make_record",
    upstream=step_chain.upstream("make_record"),
    recorded=lambda w: stated(plan.everything[w.experiment]),
    changed=lambda w: plan.changed(w.experiment),
)
searching = Step(
    "search",
    upstream=step_chain.upstream("search"),
    search=lambda w: plan.config.searches[w.search],
    trials=lambda w: [stated(plan.everything[trial]) for trial in plan.trials[w.search]],
)
stimulating = Step(
    "optimal_stimuli",
    upstream=step_chain.upstream("optimal_stimuli"),
    seed=plan.config.seed,
    stages=lambda w: plan.everything[w.experiment].network,
)
simulating = Step("check_theorems", cost=lambda w: Cost(10), seed=plan.config.seed)


rule make_record:
    """Gather an experiment's draws into its record."""
    input:
        scores=lambda w: plan.scores(w.experiment),
    output:
        record="results/<preset>/records/{experiment}.json",
    log:
        "results/<preset>/logs/records/{experiment}.log",
    wildcard_constraints:
        experiment=one_of(plan.experiments),  # Not a search's trials.
    conda:
        ENVIRONMENT
    resources:
        **recording.resources,
    params:
        **recording.params,
    script:
        "../scripts/make_record.py"


rule search:
    """Gather the validation scores of a search's trials."""
    input:
        models=trial_models,
    output:
        study="results/<preset>/studies/{search}.json",
    log:
        "results/<preset>/logs/studies/{search}.log",
    conda:
        ENVIRONMENT
    resources:
        **searching.resources,
    params:
        **searching.params,
    script:
        "../scripts/search.py"


rule optimal_stimuli:
    """Find the inputs that most excite a first stage's pooled units, by gradient ascent."""
    input:
        weights=final_weights,
    output:
        study="results/<preset>/studies/stimuli_{experiment}.json",
    log:
        "results/<preset>/logs/studies/stimuli_{experiment}.log",
    conda:
        ENVIRONMENT
    resources:
        **stimulating.resources,
    params:
        **stimulating.params,
    script:
        "../scripts/optimal_stimuli.py"


rule check_theorems:
    """Test the 2014 paper's theorems, and our corrections to them, on made-up vectors."""
    output:
        study="results/<preset>/studies/theorems.json",
    log:
        "results/<preset>/logs/studies/theorems.log",
    conda:
        ENVIRONMENT
    resources:
        **simulating.resources,
    params:
        **simulating.params,
    script:
        "../scripts/check_theorems.py"
