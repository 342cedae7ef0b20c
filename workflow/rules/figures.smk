rule draw_figure:
    """Draw one of the preset's figures from records."""
    input:
        records=lambda w: plan.figure_records(w.figure),
    output:
        figure=report(
            plan.FIGURE,
            caption="../report/figure.rst",
            category="Figures",
            labels={"name": "{figure}"},
        ),
    params:
        settings=lambda w: plan.figures[w.figure],
        claims=CLAIMS_DIGEST,
        code=code_digest("draw_figure"),
    log:
        f"{plan.LOGS}/draw_figure/{{figure}}.log",
    resources:
        mem_mb=memory,
    conda:
        ENVIRONMENT
    script:
        "../scripts/draw_figure.py"


rule claims:
    """Write the table of the papers' claims, and the table of experiments."""
    input:
        records=plan.records(),
    output:
        claims=report(
            f"{plan.root}/claims.csv",
            caption="../report/claims.rst",
            category="Tables",
            labels={"name": "claims"},
        ),
        experiments=report(
            f"{plan.root}/experiments.csv",
            caption="../report/experiments.rst",
            category="Tables",
            labels={"name": "experiments"},
        ),
    params:
        claims=CLAIMS_DIGEST,
        code=code_digest("claims"),
    log:
        f"{plan.LOGS}/claims.log",
    resources:
        mem_mb=memory,
    conda:
        ENVIRONMENT
    script:
        "../scripts/claims.py"


rule redraw_published:
    """Redraw the paper-scale tables and figures from the published records."""
    output:
        page=f"{plan.root}/redrawn/README.md",
        tables=expand(f"{plan.root}/redrawn/{{table}}.csv", table=["claims", "experiments"]),
        figures=expand(f"{plan.root}/redrawn/figures/{{name}}.png", name=plan.paper.figures),
    params:
        folder=plan.published_records(),
        records=file_digest(*sorted(plan.published_records().glob("*.json"))),
        figures=plan.paper.figures,
        claims=CLAIMS_DIGEST,
        code=code_digest("redraw_published"),
    log:
        f"{plan.LOGS}/redraw_published.log",
    resources:
        mem_mb=memory,
    conda:
        ENVIRONMENT
    script:
        "../scripts/redraw_published.py"
