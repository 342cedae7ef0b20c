training = ExperimentStep(
    "train_classifier",
    settings=["classifier", "metric", "refit"],
    cost=costs.training,
    on_device=device.training,
)
scoring = ExperimentStep(
    "score_classifier",
    settings=["classifier"],
    cost=costs.scoring,
    on_device=device.scoring,
)
scoring_curve = ExperimentStep(
    "score_iterations",
    settings=["seed", "extractor", "classifier", "curve"],
    cost=costs.curve,
    on_device=device.curve,
)
scoring_folds = ExperimentStep(
    "score_folds",
    settings=["seed", "classifier", "metric", "folds"],
    cost=costs.folds,
    on_device=device.training,
)


rule train_classifier:
    """Choose C on held-out training images, then refit on all of them."""
    input:
        kernel=plan.kernel,
        blocks=plan.kernel_blocks,
        split=split,
    output:
        model="results/<preset>/models/{experiment}/draw{draw}.npz",
    log:
        "results/<preset>/logs/models/{experiment}/draw{draw}.log",
    priority: training.priority
    conda:
        ENVIRONMENT
    threads: training.threads
    resources:
        **training.resources,
    params:
        **training.params,
    script:
        "../scripts/train_classifier.py"


rule score_classifier:
    """Score one draw's classifier on its test images."""
    input:
        model="results/<preset>/models/{experiment}/draw{draw}.npz",
        kernel=plan.kernel,
        blocks=plan.kernel_blocks,
        split=split,
    output:
        score="results/<preset>/scores/{experiment}/draw{draw}.npz",
    log:
        "results/<preset>/logs/scores/{experiment}/draw{draw}.log",
    wildcard_constraints:
        experiment=one_of(plan.experiments),  # Not a search's trials.
    priority: scoring.priority
    conda:
        ENVIRONMENT
    threads: scoring.threads
    resources:
        **scoring.resources,
    params:
        **scoring.params,
    script:
        "../scripts/score_classifier.py"


rule score_iterations:
    """Refit and score after fewer iterations, with the C that was chosen."""
    input:
        model="results/<preset>/models/{experiment}/draw{draw}.npz",
        shards=lambda w: first_shards(w, max(plan.describe(w).curve, default=0)),
        split=split,
        learned=plan.learned,
    output:
        curve="results/<preset>/scores/{experiment}/curve{draw}.npz",
    log:
        "results/<preset>/logs/scores/{experiment}/curve{draw}.log",
    wildcard_constraints:
        experiment=one_of(plan.experiments),  # Not a search's trials.
    priority: scoring_curve.priority
    conda:
        ENVIRONMENT
    threads: scoring_curve.threads
    resources:
        **scoring_curve.resources,
    params:
        **scoring_curve.params,
    script:
        "../scripts/score_iterations.py"


rule score_folds:
    """Fit and score a classifier on each fold of the training images."""
    input:
        kernel=plan.kernel,
        blocks=plan.kernel_blocks,
        split=split,
        index=index,
    output:
        folds="results/<preset>/scores/{experiment}/folds{draw}.npz",
    log:
        "results/<preset>/logs/scores/{experiment}/folds{draw}.log",
    wildcard_constraints:
        experiment=one_of(plan.experiments),  # Not a search's trials.
    priority: scoring_folds.priority
    conda:
        ENVIRONMENT
    resources:
        **scoring_folds.resources,
    params:
        **scoring_folds.params,
    script:
        "../scripts/score_folds.py"
