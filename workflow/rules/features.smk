# Extractors that have no iterations: one job makes all that the classifier reads.

KEPT_KERNELS = r"exact_kernel|unstretched_kernel|pyramid\d+"
TEMPORARY_FEATURES = [
    name for name in plan.files_named("extractor") if not re.fullmatch(KEPT_KERNELS, name)
]

extracting = ExperimentStep(
    "extract_features",
    settings=["seed", "extractor", "tested"],
    cost=costs.extraction,
    on_device=device.extraction,
)


rule extract_features:
    """Turn one draw's images into all that its classifier reads, in one job."""
    input:
        images=images,
        split=split,
        learned=plan.learned,
    output:
        kernel=temp(
            "results/<preset>/work/{dataset}/{network}/{filters}/draw{draw}/{extractor}.npz"
        ),
    log:
        "results/<preset>/logs/{dataset}/{network}/{filters}/draw{draw}/{extractor}.log",
    wildcard_constraints:
        extractor=one_of([*TEMPORARY_FEATURES, "trial_exact_kernel"]),
    priority: extracting.priority
    conda:
        ENVIRONMENT
    resources:
        **extracting.resources,
    params:
        **extracting.params,
    script:
        "../scripts/extract_features.py"


# The same, for a kernel that is kept: that of Theorem 4.1, or that of an unstretched network.
use rule extract_features as exact_kernel with:
    output:
        kernel="results/<preset>/work/{dataset}/{network}/{filters}/draw{draw}/{extractor}.npz",
    wildcard_constraints:
        extractor=KEPT_KERNELS,
