from stretchnet.records import latex
from stretchnet.records.stated import stated

TABLES = [
    *("verdicts", "claims", "differences", "theorems", "findings", "experiments", "searches"),
    *("conclusions", "beyond", "ingredients"),
]
PAPER_FIGURES = {
    "figures": plan.paper.config.figures,
    "diagrams": diagrams(plan.paper, plan.paper.config.figures),
    "claims": CLAIMS_DIGEST,
}
PUBLISHED_RECORDS = {"folder": str(plan.published()), "records": PUBLISHED_DIGEST}
BENCHMARKED = "caltech_sdn", "stl_sdn", "mnist_sdn", "table1_R+R+_abs_n_avg", "table1_U_abs_n_avg"
# On a device, a whole experiment is timed too: the first of these that the preset has.
TIMED_WHOLE = [name for name in ("caltech_sdn", "fashion_sdn") if name in plan.experiments][:1]
TIMED_WHOLE = [] if plan.config.device == CPU else TIMED_WHOLE
SPEEDS = "speed" if plan.config.device == CPU else f"speed_{plan.config.device.replace(':', '')}"

tabulating = Gathering("claims", figures=FIGURES, claims=CLAIMS_DIGEST)
remaking = Gathering("redraw_published", cost=lambda w: Cost(16), **PAPER_FIGURES, **PUBLISHED_RECORDS)
comparing = Gathering("compare_published", **PUBLISHED_RECORDS)
reporting = Gathering("write_report", figures=FIGURES, claims=CLAIMS_DIGEST, **PUBLISHED_RECORDS)
publishing = Gathering(
    "publish",
    paper=plan.paper.root,
    published=str(PUBLISHED),
    preset=lambda w: {name: stated(plan.paper.everything[name]) for name in plan.paper.experiments},
    **PAPER_FIGURES,
)
timing = Gathering(
    "benchmark",
    cost=lambda w: Cost(600, 1.5e9),
    paper={name: plan.paper.everything[name] for name in BENCHMARKED},
    digits=plan.everything.get("mnist_sdn"),
    batch_size=plan.config.batch_size,
    device=plan.config.device,
    preset=plan.config.preset,
    refined=plan.everything.get("table1_R+R+_abs_n_avg"),
    whole={name: (plan.everything[name], plan.config.experiments[name].draws) for name in TIMED_WHOLE},
)


rule claims:
    """Write the tables: the papers' claims beside ours, and all that was measured."""
    input:
        unpack(table_inputs),
    output:
        latex=expand(f"{plan.root}/latex/{{table}}.tex", table=latex.NAMES),
        **{name: in_report(f"{plan.root}/{name}.csv", name, "Tables", name) for name in TABLES},
    params: **tabulating.params
    log: plan.log_of("claims")
    resources: **tabulating.resources
    conda: ENVIRONMENT
    script: "../scripts/claims.py"


rule redraw_published:
    """Remake the paper-scale tables and figures from the published records."""
    output:
        page=f"{plan.root}/redrawn/README.md",
        tables=expand(f"{plan.root}/redrawn/{{table}}.csv", table=TABLES),
        latex=expand(f"{plan.root}/redrawn/latex/{{table}}.tex", table=latex.NAMES),
        figures=directory(f"{plan.root}/redrawn/figures"),
    params: **remaking.params
    log: plan.log_of("redraw_published")
    priority: -1_000_000  # Last, so that it runs beside the one job that plots this run's figures.
    resources: **remaking.resources
    conda: ENVIRONMENT
    script: "../scripts/redraw_published.py"


rule compare_published:
    """Set this run's records beside the published ones."""
    input:
        records=lambda w: plan.records(wanted(plan.experiments)),
    output:
        table=in_report(f"{plan.root}/agreement.csv", "agreement", "Tables", "agreement"),
    params: **comparing.params
    log: plan.log_of("compare_published")
    resources: **comparing.resources
    conda: ENVIRONMENT
    script: "../scripts/compare_published.py"


rule write_report:
    """Gather the tables and figures on one page."""
    input:
        unpack(table_inputs),
        tables=rules.claims.output,
        agreement=rules.compare_published.output,
        figures=expand(plan.FIGURE, figure=FIGURES),
        redrawn=rules.redraw_published.output if plan.config.preset == "sample" else [],
    output:
        page=plan.PAGE,
        own=expand(f"{plan.root}/own_{{table}}.csv", table=["experiments", "comparisons"]),
        latex=f"{plan.root}/latex/own_experiments.tex",
    params: **reporting.params
    log: plan.log_of("write_report")
    resources: **reporting.resources
    conda: ENVIRONMENT
    script: "../scripts/write_report.py"


rule publish:
    """Merge finished paper-scale records into results/published, and remake all there."""
    input:
        # It starts no experiment, but waits for those that the same command asks for.
        requested_files,
    params: **publishing.params
    log: plan.log_of("publish")
    resources: **publishing.resources
    conda: ENVIRONMENT
    script: "../scripts/publish.py"


rule benchmark:
    """Time our work beside PyTorch and scikit-learn. It takes all cores, so that nothing else runs."""
    input:
        unpack(benchmark_digits),
        receipts=benchmark_data,
    output:
        table=f"results/benchmark/{SPEEDS}.csv",
    params: **timing.params
    log: f"results/benchmark/{SPEEDS}.log"
    threads: internals.given_cores(workflow)
    resources: **timing.resources, gpu=1 if is_card(plan.config.device) else None
    conda: ENVIRONMENT
    script: "../scripts/benchmark.py"
