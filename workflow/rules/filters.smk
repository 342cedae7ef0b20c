learning = Step("learn_filters", costs.learning, "seed", "learning", on_device=device.learning, also_makes=plan.LEARNED["iteration"])
describing = Step(
    "describe_images", costs.learning, "seed", "learning", "weights", on_device=device.describing
)


rule learn_filters:
    """Learn filters from one draw's training images. Only a deep Boltzmann machine reads labels."""
    input:
        images=images,
        split=split,
    output:
        learned=plan.LEARNED["draw"],
    params: **learning.params
    log: plan.log_of(plan.LEARNED["draw"])
    wildcard_constraints:
        learning=one_of(plan.files_named("learning", "draw")),
    priority: learning.priority
    threads: learning.threads
    resources: **learning.resources
    conda: ENVIRONMENT
    script: "../scripts/learn_filters.py"


# Filters that are learned anew in each iteration, as those of our own recipe are.
use rule learn_filters as learn_dictionaries with:
    output:
        learned=plan.LEARNED["iteration"],
    log: plan.log_of(plan.LEARNED["iteration"])
    wildcard_constraints:
        learning=one_of(plan.files_named("learning", "iteration")),


rule describe_images:
    """Describe each image by HOG or another fixed descriptor, once for all draws."""
    input:
        images=images,
        index=index,
    output:
        learned=temp(plan.LEARNED["dataset"]),
    params: **describing.params
    log: plan.log_of(plan.LEARNED["dataset"])
    wildcard_constraints:
        learning=one_of(plan.files_named("learning", "dataset")),
    priority: describing.priority
    resources: **describing.resources
    conda: ENVIRONMENT
    script: "../scripts/describe_images.py"
