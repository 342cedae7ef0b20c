rule compare_published:
    """Set this run's records beside the published ones."""
    input:
        records=plan.records(),
    output:
        table=in_report(f"{plan.root}/agreement.csv", "agreement", "Tables", "agreement"),
    params:
        folder=plan.published(),
        records=PUBLISHED_DIGEST,
        code=code_digest("compare_published"),
    log:
        f"{plan.LOGS}/compare_published.log",
    resources:
        mem_mb=memory,
        runtime=runtime,
    conda:
        ENVIRONMENT
    script:
        "../scripts/compare_published.py"


rule write_report:
    """Gather the tables and figures on one page."""
    input:
        tables=rules.claims.output,
        agreement=rules.compare_published.output,
        figures=expand(plan.FIGURE, figure=plan.figures),
        redrawn=rules.redraw_published.output if plan.preset == "sample" else [],
    output:
        page=f"{plan.root}/README.md",
    params:
        figures=plan.figures,
        code=code_digest("write_report"),
    log:
        f"{plan.LOGS}/write_report.log",
    resources:
        mem_mb=memory,
        runtime=runtime,
    conda:
        ENVIRONMENT
    script:
        "../scripts/write_report.py"


rule publish:
    """Merge finished paper-scale records into results/published, and redraw all there."""
    input:
        # It starts no experiment, but waits for those that the same command asks for.
        requested_files,
    params:
        paper=plan.paper.root,
        published=str(PUBLISHED),
        figures=plan.paper.figures,
    log:
        f"{plan.LOGS}/publish.log",
    resources:
        mem_mb=memory,
        runtime=runtime,
    conda:
        ENVIRONMENT
    script:
        "../scripts/publish.py"


rule benchmark:
    """Time our work beside PyTorch and scikit-learn. It takes all cores, so that nothing else runs."""
    input:
        unpack(benchmark_digits),
    output:
        table="results/benchmark/speed.csv",
    params:
        digits="mnist_sdn" in plan.experiments,
        batch_size=plan.settings["batch_size"],
        code=code_digest("benchmark"),
    log:
        "results/benchmark/speed.log",
    threads: workflow.resource_settings.cores or 1
    resources:
        mem_mb=memory,
        runtime=runtime,
    conda:
        ENVIRONMENT
    script:
        "../scripts/benchmark.py"
