learning = ExperimentStep(
    "learn_filters",
    settings=["seed", "learning"],
    cost=costs.learning,
    on_device=device.learning,
    also_makes=plan.LEARNED["iteration"],
)
describing = ExperimentStep(
    "describe_images",
    settings=["seed", "learning", "weights"],
    cost=costs.learning,
    on_device=device.describing,
)


rule learn_filters:
    """Learn filters from one draw's training images. Only a deep Boltzmann machine reads labels."""
    input:
        images=images,
        split=split,
    output:
        learned="results/<preset>/work/{dataset}/{network}/{filters}/draw{draw}/{learning}.npz",
    log:
        "results/<preset>/logs/{dataset}/{network}/{filters}/draw{draw}/{learning}.log",
    wildcard_constraints:
        learning=one_of(plan.files_named("learning", "draw")),
    priority: learning.priority
    conda:
        ENVIRONMENT
    threads: learning.threads
    resources:
        **learning.resources,
    params:
        **learning.params,
    script:
        "../scripts/learn_filters.py"


# Filters that are learned anew in each iteration, as those of our own recipe are.
use rule learn_filters as learn_dictionaries with:
    output:
        learned="results/<preset>/work/{dataset}/{network}/{filters}/draw{draw}/{learning}{iteration}.npz",
    log:
        "results/<preset>/logs/{dataset}/{network}/{filters}/draw{draw}/{learning}{iteration}.log",
    wildcard_constraints:
        learning=one_of(plan.files_named("learning", "iteration")),


rule describe_images:
    """Describe each image by HOG or another fixed descriptor, once for all draws."""
    input:
        images=images,
        index=index,
    output:
        learned=temp("results/<preset>/work/{dataset}/{network}/{filters}/{learning}.npz"),
    log:
        "results/<preset>/logs/{dataset}/{network}/{filters}/{learning}.log",
    wildcard_constraints:
        learning=one_of(plan.files_named("learning", "dataset")),
    priority: describing.priority
    conda:
        ENVIRONMENT
    resources:
        **describing.resources,
    params:
        **describing.params,
    script:
        "../scripts/describe_images.py"
