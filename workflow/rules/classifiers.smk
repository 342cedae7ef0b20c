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
        kernel=kernel,
        blocks=kernel_blocks,
        split=split,
    output:
        model=RESULTS + "/models/{experiment}/draw{draw}.npz",
    params: **training.params
    log: LOGS + "/models/{experiment}/draw{draw}.log"
    priority: training.priority
    threads: training.threads
    resources: **training.resources
    conda: ENVIRONMENT
    script: "../scripts/train_classifier.py"


rule score_classifier:
    """Score one draw's classifier on its test images."""
    input:
        model=RESULTS + "/models/{experiment}/draw{draw}.npz",
        kernel=kernel,
        blocks=kernel_blocks,
        split=split,
    output:
        score=RESULTS + "/scores/{experiment}/draw{draw}.npz",
    params: **scoring.params
    log: LOGS + "/scores/{experiment}/draw{draw}.log"
    wildcard_constraints:
        experiment=one_of(plan.experiments),  # Not a search's trials.
    priority: scoring.priority
    threads: scoring.threads
    resources: **scoring.resources
    conda: ENVIRONMENT
    script: "../scripts/score_classifier.py"


rule score_iterations:
    """Refit and score after fewer iterations, with the C that was chosen."""
    input:
        model=RESULTS + "/models/{experiment}/draw{draw}.npz",
        shards=lambda w: first_shards(w, max(plan.describe(w).curve, default=0)),
        split=split,
        learned=learned,
    output:
        curve=RESULTS + "/scores/{experiment}/curve{draw}.npz",
    params: **scoring_curve.params
    log: LOGS + "/scores/{experiment}/curve{draw}.log"
    wildcard_constraints:
        experiment=one_of(plan.experiments),  # Not a search's trials.
    priority: scoring_curve.priority
    threads: scoring_curve.threads
    resources: **scoring_curve.resources
    conda: ENVIRONMENT
    script: "../scripts/score_iterations.py"


rule score_folds:
    """Fit and score a classifier on each fold of the training images."""
    input:
        kernel=kernel,
        blocks=kernel_blocks,
        split=split,
        index=index,
    output:
        folds=RESULTS + "/scores/{experiment}/folds{draw}.npz",
    params: **scoring_folds.params
    log: LOGS + "/scores/{experiment}/folds{draw}.log"
    wildcard_constraints:
        experiment=one_of(plan.experiments),  # Not a search's trials.
    priority: scoring_folds.priority
    resources: **scoring_folds.resources
    conda: ENVIRONMENT
    script: "../scripts/score_folds.py"
