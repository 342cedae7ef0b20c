rule refine_network:
    """Train filters and classifier together. A killed job resumes from its last epoch."""
    input:
        images=images(plan.IMAGES),
        split=for_experiment(plan.SPLIT),
        weights=for_experiment(plan.WEIGHTS),
    output:
        model=plan.REFINED,
    params:
        network=setting("network"),
        classifier=setting("classifier"),
        refinement=setting("refinement"),
        metric=setting("dataset.metric"),
        seed=plan.seed,
        lineage=lineage("refine_network"),
    log:
        f"{plan.LOGS}/refine_network/{{experiment}}.{{draw}}.log",
    resources:
        mem_mb=memory,
        runtime=runtime,
    conda:
        ENVIRONMENT
    script:
        "../scripts/refine_network.py"


rule score_network:
    """Score one draw's refined network on its test images."""
    input:
        images=images(plan.IMAGES),
        split=for_experiment(plan.SPLIT),
        model=plan.REFINED,
    output:
        score=plan.REFINED_SCORE,
    params:
        network=setting("network"),
        lineage=lineage("score_network"),
    log:
        f"{plan.LOGS}/score_network/{{experiment}}.{{draw}}.log",
    wildcard_constraints:
        experiment=one_of(plan.experiments),  # Not a search's trials.
    priority: 1
    resources:
        mem_mb=memory,
        runtime=runtime,
    conda:
        ENVIRONMENT
    script:
        "../scripts/score_network.py"
