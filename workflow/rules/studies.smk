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
    conda:
        ENVIRONMENT
    script:
        "../scripts/search.py"
