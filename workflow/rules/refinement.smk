refining = ExperimentStep(
    "refine_network",
    settings=["seed", "extractor", "classifier", "refinement", "metric"],
    cost=costs.refinement,
    on_device=device.refinement,
)
scoring_network = ExperimentStep(
    "score_network",
    settings=["seed", "extractor"],
    cost=costs.network_scoring,
    on_device=device.network_scoring,
)


rule refine_network:
    """Train filters and classifier together. A killed job resumes from its last epoch."""
    input:
        images=images,
        split=split,
        learned=plan.learned,
    output:
        model="results/<preset>/models/{experiment}/refined{draw}.npz",
    log:
        "results/<preset>/logs/models/{experiment}/refined{draw}.log",
    priority: refining.priority
    conda:
        ENVIRONMENT
    resources:
        **refining.resources,
    params:
        **refining.params,
    script:
        "../scripts/refine_network.py"


rule score_network:
    """Score one draw's refined network on its test images."""
    input:
        images=images,
        split=split,
        learned=plan.learned,
        model="results/<preset>/models/{experiment}/refined{draw}.npz",
    output:
        score="results/<preset>/scores/{experiment}/refined{draw}.npz",
    log:
        "results/<preset>/logs/scores/{experiment}/refined{draw}.log",
    wildcard_constraints:
        experiment=one_of(plan.experiments),  # Not a search's trials.
    priority: scoring_network.priority
    conda:
        ENVIRONMENT
    resources:
        **scoring_network.resources,
    params:
        **scoring_network.params,
    script:
        "../scripts/score_network.py"
