rule train_classifier:
    """Choose C on held-out training images, then refit on all of them."""
    input:
        kernel=plan.kernel,
        blocks=plan.kernel_blocks,
        split=for_experiment(plan.SPLIT),
    output:
        model=plan.MODEL,
    params:
        classifier=setting("classifier"),
        metric=setting("dataset.metric"),
        refit=lambda w: w.experiment in plan.experiments,  # A search's trial needs none.
        lineage=lineage("train_classifier"),
    log:
        f"{plan.LOGS}/train_classifier/{{experiment}}.{{draw}}.log",
    priority: 1  # Finish an experiment before starting more, which also frees temporary files.
    threads: cores
    resources:
        mem_mb=memory,
        runtime=runtime,
    conda:
        ENVIRONMENT
    script:
        "../scripts/train_classifier.py"


rule score_classifier:
    """Score one draw's classifier on its test images."""
    input:
        model=plan.MODEL,
        kernel=plan.kernel,
        blocks=plan.kernel_blocks,
        split=for_experiment(plan.SPLIT),
    output:
        score=plan.SCORE,
    params:
        lineage=lineage("score_classifier"),
    log:
        f"{plan.LOGS}/score_classifier/{{experiment}}.{{draw}}.log",
    wildcard_constraints:
        experiment=one_of(plan.experiments),  # Not a search's trials.
    priority: 1
    threads: cores
    resources:
        mem_mb=memory,
        runtime=runtime,
    conda:
        ENVIRONMENT
    script:
        "../scripts/score_classifier.py"


rule score_iterations:
    """Refit and score after fewer iterations, with the C that was chosen."""
    input:
        model=plan.MODEL,
        shards=plan.shards,
        filters=plan.filters,
        split=for_experiment(plan.SPLIT),
    output:
        curve=plan.CURVE,
    params:
        curve=setting("curve"),
        classifier=setting("classifier"),
        network=setting("network"),
        seed=plan.seed,
        lineage=lineage("score_iterations"),
    log:
        f"{plan.LOGS}/score_iterations/{{experiment}}.{{draw}}.log",
    wildcard_constraints:
        experiment=one_of(plan.experiments),
    threads: cores
    resources:
        mem_mb=memory,
        runtime=runtime,
    conda:
        ENVIRONMENT
    script:
        "../scripts/score_iterations.py"


rule score_folds:
    """Fit and score a classifier on each fold of the training images."""
    input:
        kernel=plan.kernel,
        blocks=plan.kernel_blocks,
        split=for_experiment(plan.SPLIT),
        index=images(plan.INDEX),
    output:
        folds=plan.FOLDS,
    params:
        folds=setting("folds"),
        classifier=setting("classifier"),
        metric=setting("dataset.metric"),
        seed=plan.seed,
        lineage=lineage("score_folds"),
    log:
        f"{plan.LOGS}/score_folds/{{experiment}}.{{draw}}.log",
    wildcard_constraints:
        experiment=one_of(plan.experiments),
    resources:
        mem_mb=memory,
        runtime=runtime,
    conda:
        ENVIRONMENT
    script:
        "../scripts/score_folds.py"


rule make_record:
    """Gather an experiment's draws into its record."""
    input:
        scores=plan.scores,
    output:
        record=plan.RECORD,
    params:
        settings=plan.job_settings,
        changed=plan.changed,
        code=code_digest("make_record"),
    log:
        f"{plan.LOGS}/make_record/{{experiment}}.log",
    priority: 1
    resources:
        mem_mb=memory,
        runtime=runtime,
    conda:
        ENVIRONMENT
    script:
        "../scripts/make_record.py"
