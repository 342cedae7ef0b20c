from stretchnet.records import latex

TABLES = [
    *("verdicts", "claims", "differences", "theorems", "findings", "experiments", "searches"),
    *("conclusions", "beyond", "ingredients"),
]
PAPER_FIGURES = {
    "figures": plan.paper.config.figures,
    "diagrams": diagrams(plan.paper, plan.paper.config.figures.values()),
    "claims": CLAIMS_DIGEST,
    "preset": lambda w: {name: plan.paper.everything[name].recorded() for name in plan.paper.experiments},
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
reporting = Step("write_report", figures=FIGURES)
publishing = Step("publish", paper=plan.paper.root, published=str(PUBLISHED), **PAPER_FIGURES)
timing = Step(
    "benchmark",
    cost=lambda w: Cost(600, 1.5e9),
    benchmarked={name: plan.paper.everything[name] for name in BENCHMARKED},
    digits=plan.everything.get("mnist_sdn"),
    batch_size=plan.config.batch_size,
    device=plan.config.device,
    preset_name=plan.config.preset,
    refined=plan.everything.get("table1_R+R+_abs_n_avg"),
    whole={name: (plan.everything[name], plan.config.experiments[name].draws) for name in TIMED_WHOLE},
)


rule claims:
    """Write the tables: the papers' claims beside ours, and all that was measured."""
    input:
        unpack(table_inputs),
    output:
        latex=expand(RESULTS + "/latex/{table}.tex", table=latex.NAMES),
        **{name: in_report(f"{RESULTS}/{name}.csv", name, "Tables", name) for name in TABLES},
    params: **tabulating.params
    log: LOGS + "/claims.log"
    resources: **tabulating.resources
    conda: ENVIRONMENT
    script: "../scripts/claims.py"


rule redraw_published:
    """Remake the paper-scale tables and figures from the published records."""
    output:
        page=RESULTS + "/redrawn/README.md",
        tables=expand(RESULTS + "/redrawn/{table}.csv", table=TABLES),
        latex=expand(RESULTS + "/redrawn/latex/{table}.tex", table=latex.NAMES),
        figures=directory(RESULTS + "/redrawn/figures"),
    params: **remaking.params
    log: LOGS + "/redraw_published.log"
    resources: **remaking.resources
    conda: ENVIRONMENT
    script: "../scripts/redraw_published.py"


rule compare_published:
    """Set this run's records beside the published ones."""
    input:
        records=lambda w: plan.records(wanted(plan.experiments)),
    output:
        table=in_report(RESULTS + "/agreement.csv", "agreement", "Tables", "agreement"),
    params: **comparing.params
    log: LOGS + "/compare_published.log"
    resources: **comparing.resources
    conda: ENVIRONMENT
    script: "../scripts/compare_published.py"


rule write_report:
    """Gather the tables and figures on one page."""
    input:
        tables=rules.claims.output,
        agreement=rules.compare_published.output,
        figures=expand(RESULTS + "/figures/{figure}.png", figure=FIGURES),
        redrawn=rules.redraw_published.output if plan.config.preset == "sample" else [],
    output:
        page=RESULTS + "/README.md",
    params: **reporting.params
    log: LOGS + "/write_report.log"
    resources: **reporting.resources
    conda: ENVIRONMENT
    script: "../scripts/write_report.py"


rule publish:
    """Merge finished paper-scale records into results/published, and remake all there."""
    params: **publishing.params
    log: LOGS + "/publish.log"
    # It has no inputs, so that it starts no experiment. These two make it the last job of a run.
    priority: -2_000_000
    threads: CORES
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
    threads: CORES
    resources: **timing.resources, gpu=1 if is_card(plan.config.device) else None
    conda: ENVIRONMENT
    script: "../scripts/benchmark.py"
