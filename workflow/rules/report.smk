from stretchnet.papers import latex
from stretchnet.records.stated import stated

TABLES = [
    *("verdicts", "claims", "differences", "theorems", "findings", "experiments", "searches"),
    *("conclusions", "beyond", "ingredients"),
]
IS_SAMPLE = plan.config.preset == "sample"
REDRAWN = "Published results, redrawn"
# The tables that Snakemake's report shows, each with its category there.
REPORTED_TABLES = dict.fromkeys([*TABLES, "agreement"], THIS_RUN)
if IS_SAMPLE:
    REPORTED_TABLES |= {f"redrawn/{name}": REDRAWN for name in TABLES}
PAPER_FIGURES = {
    "figures": plan.paper.config.figures,
    "diagrams": diagrams(plan.paper, plan.paper.config.figures.values()),
    "claims": CLAIMS_DIGEST,
}
PUBLISHED_RECORDS = {"folder": str(plan.published()), "records": PUBLISHED_DIGEST}
BENCHMARKED = "caltech_sdn", "stl_sdn", "mnist_sdn", "table1_R+R+_abs_n_avg", "table1_U_abs_n_avg"
# On a device, a whole experiment is timed too: the first of these that the preset has.
TIMED_WHOLE = [name for name in ("caltech_sdn", "fashion_sdn") if name in plan.experiments][:1]
TIMED_WHOLE = [] if plan.config.device == CPU else TIMED_WHOLE
SPEEDS = "speed" if plan.config.device == CPU else f"speed_{plan.config.device.replace(':', '')}"

tabulating = Step("claims", figures=FIGURES, claims=CLAIMS_DIGEST)
remaking = Step("redraw_published", cost=lambda w: Cost(16), **PAPER_FIGURES, **PUBLISHED_RECORDS)
comparing = Step("compare_published", **PUBLISHED_RECORDS)
reporting = Step("write_report", figures=FIGURES, claims=CLAIMS_DIGEST, **PUBLISHED_RECORDS)
rendering = Step("render_tables")
publishing = Step(
    "publish",
    paper=plan.paper.root,
    published=str(PUBLISHED),
    preset=lambda w: {name: stated(plan.paper.everything[name]) for name in plan.paper.experiments},
    **PAPER_FIGURES,
)
typesetting = Step("article", published=str(PUBLISHED), **PAPER_FIGURES, **PUBLISHED_RECORDS)
timing = Step(
    "benchmark",
    cost=lambda w: Cost(600, 1.5e9),
    benchmarked={name: plan.paper.everything[name] for name in BENCHMARKED},
    digits=plan.everything.get("mnist_sdn"),
    batch_size=plan.config.batch_size,
    device=plan.config.device,
    preset_name=plan.config.preset,
    refined=plan.everything.get("table1_R+R+_abs_n_avg"),
    whole={
        name: (plan.everything[name], plan.config.experiments[name].draws) for name in TIMED_WHOLE
    },
)


rule claims:
    """Write the tables: the papers' claims beside ours, and all that was measured."""
    input:
        unpack(table_inputs),
    output:
        **{name: f"results/<preset>/{name}.csv" for name in TABLES},
        latex=expand("results/<preset>/latex/{table}.tex", table=latex.NAMES),
    log:
        "results/<preset>/logs/claims.log",
    conda:
        ENVIRONMENT
    resources:
        **tabulating.resources,
    params:
        **tabulating.params,
    script:
        "../scripts/claims.py"


rule redraw_published:
    """Remake the paper-scale tables and figures from the published records."""
    output:
        page="results/<preset>/redrawn/README.md",
        tables=expand("results/<preset>/redrawn/{table}.csv", table=[*TABLES, "readings"]),
        latex=expand("results/<preset>/redrawn/latex/{table}.tex", table=latex.NAMES),
        figures=reported_figure(
            directory("results/<preset>/redrawn/figures"),
            plan.paper.config.figures,
            REDRAWN,
            patterns=["{figure}.png"],
        ),
    log:
        "results/<preset>/logs/redraw_published.log",
    conda:
        ENVIRONMENT
    resources:
        **remaking.resources,
    params:
        **remaking.params,
        captions=Captions(plan.paper.config.figures),
    script:
        "../scripts/redraw_published.py"


rule compare_published:
    """Set this run's records beside the published ones."""
    input:
        records=lambda w: plan.records(wanted(plan.experiments)),
    output:
        table="results/<preset>/agreement.csv",
    log:
        "results/<preset>/logs/compare_published.log",
    conda:
        ENVIRONMENT
    resources:
        **comparing.resources,
    params:
        **comparing.params,
    script:
        "../scripts/compare_published.py"


rule render_tables:
    """Turn the tables into pages that Snakemake's report can show."""
    input:
        tables=expand("results/<preset>/{table}.csv", table=REPORTED_TABLES),
    output:
        [
            reported_table(f"results/<preset>/html/{table}.html", category)
            for table, category in REPORTED_TABLES.items()
        ],
    log:
        "results/<preset>/logs/render_tables.log",
    conda:
        ENVIRONMENT
    resources:
        **rendering.resources,
    params:
        **rendering.params,
    script:
        "../scripts/render_tables.py"


rule write_report:
    """Gather the tables and figures on one page."""
    input:
        unpack(table_inputs),
        tables=rules.claims.output,
        agreement=rules.compare_published.output,
        figures=expand("results/<preset>/figures/{figure}.png", figure=FIGURES),
        redrawn=rules.redraw_published.output if IS_SAMPLE else [],
    output:
        page="results/<preset>/README.md",
        own=["results/<preset>/own_experiments.csv", "results/<preset>/own_comparisons.csv"],
        latex="results/<preset>/latex/own_experiments.tex",
    log:
        "results/<preset>/logs/write_report.log",
    conda:
        ENVIRONMENT
    resources:
        **reporting.resources,
    params:
        **reporting.params,
    script:
        "../scripts/write_report.py"


# It has no inputs, so that it starts no experiment. Its threads and priority make it run last.
rule publish:
    """Merge finished paper-scale records into results/published, and remake all there."""
    log:
        "results/<preset>/logs/publish.log",
    priority: -2_000_000
    conda:
        ENVIRONMENT
    threads: CORES
    resources:
        **publishing.resources,
    params:
        **publishing.params,
    script:
        "../scripts/publish.py"


# Like `publish`, it has no inputs and no outputs. It runs after that.
rule article:
    """Typeset results/published/article.pdf from the published records."""
    log:
        "results/<preset>/logs/article.log",
    priority: -3_000_000
    conda:
        ENVIRONMENT
    threads: CORES
    resources:
        **typesetting.resources,
    params:
        **typesetting.params,
    script:
        "../scripts/article.py"


rule benchmark:
    """Time our work beside PyTorch and scikit-learn. It takes all cores, to run alone."""
    input:
        unpack(benchmark_digits),
        receipts=benchmark_data,
    output:
        table=f"results/benchmark/{SPEEDS}.csv",
    log:
        f"results/benchmark/{SPEEDS}.log",
    conda:
        ENVIRONMENT
    threads: CORES
    resources:
        **timing.resources,
        gpu=1 if is_card(plan.config.device) else None,
    params:
        **timing.params,
    script:
        "../scripts/benchmark.py"
