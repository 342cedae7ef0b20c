# Reproduces two papers on object recognition. Start with README.md.

from snakemake.utils import min_version

min_version("9.27")


report: "workflow/report/workflow.rst"


include: "workflow/rules/common.smk"
include: "workflow/rules/inputs.smk"
include: "workflow/rules/data.smk"
include: "workflow/rules/filters.smk"
include: "workflow/rules/features.smk"
include: "workflow/rules/kernels.smk"
include: "workflow/rules/blocks.smk"
include: "workflow/rules/classifiers.smk"
include: "workflow/rules/refinement.smk"
include: "workflow/rules/studies.smk"
include: "workflow/rules/figures.smk"
include: "workflow/rules/report.smk"
include: "workflow/rules/targets.smk"
include: "workflow/rules/handlers.smk"


rule default:
    """The preset's report, without the experiments that wait to be asked for."""
    default_target: not IS_MODULE
    input:
        rules.write_report.output,
        rules.render_tables.output,
