# These show a data set's own images, so they are drawn by each run and never published.
ILLUSTRATIONS = {name for name, entry in plan.figures.items() if entry["kind"] in ("stage", "examples")}
TABLES = [
    *("verdicts", "claims", "differences", "theorems", "findings", "experiments", "searches"),
    *("beyond", "ingredients"),
]


rule illustrate:
    """Draw a figure from a data set's images."""
    input:
        images=lambda w: plan.images(plan.IMAGES, plan.illustrated(w)),
        split=lambda w: plan.file(plan.SPLIT, plan.illustrated(w)),
        weights=lambda w: plan.file(plan.WEIGHTS, plan.illustrated(w)),
    output:
        figure=in_report(plan.FIGURE, "figure", "Figures", "{figure}"),
    params:
        settings=lambda w: plan.figures[w.figure],
        network=lambda w: plan.job_settings(plan.illustrated(w))["network"],
        code=code_digest("illustrate"),
    log:
        f"{plan.LOGS}/illustrate/{{figure}}.log",
    wildcard_constraints:
        figure=one_of(ILLUSTRATIONS),
    resources:
        mem_mb=memory,
        runtime=runtime,
    conda:
        ENVIRONMENT
    script:
        "../scripts/illustrate.py"


rule draw_figure:
    """Draw one of the preset's figures from records."""
    input:
        unpack(plan.figure_inputs),
    output:
        figure=in_report(plan.FIGURE, "figure", "Figures", "{figure}"),
    params:
        settings=lambda w: plan.figures[w.figure],
        claims=CLAIMS_DIGEST,
        code=code_digest("draw_figure"),
    log:
        f"{plan.LOGS}/draw_figure/{{figure}}.log",
    wildcard_constraints:
        figure=one_of(plan.figures.keys() - ILLUSTRATIONS),
    resources:
        mem_mb=memory,
        runtime=runtime,
    conda:
        ENVIRONMENT
    script:
        "../scripts/draw_figure.py"


rule claims:
    """Write the tables: the papers' claims beside ours, and all that was measured."""
    input:
        records=plan.records(),
        studies=plan.studies(),
    output:
        **{name: in_report(f"{plan.root}/{name}.csv", name, "Tables", name) for name in TABLES},
    params:
        figures=plan.figures,
        claims=CLAIMS_DIGEST,
        code=code_digest("claims"),
    log:
        f"{plan.LOGS}/claims.log",
    resources:
        mem_mb=memory,
        runtime=runtime,
    conda:
        ENVIRONMENT
    script:
        "../scripts/claims.py"


rule redraw_published:
    """Redraw the paper-scale tables and figures from the published records."""
    output:
        page=f"{plan.root}/redrawn/README.md",
        tables=expand(f"{plan.root}/redrawn/{{table}}.csv", table=TABLES),
        figures=directory(f"{plan.root}/redrawn/figures"),
    params:
        folder=plan.published(),
        records=PUBLISHED_DIGEST,
        figures=plan.paper.figures,
        claims=CLAIMS_DIGEST,
        code=code_digest("redraw_published"),
    log:
        f"{plan.LOGS}/redraw_published.log",
    resources:
        mem_mb=memory,
        runtime=runtime,
    conda:
        ENVIRONMENT
    script:
        "../scripts/redraw_published.py"
