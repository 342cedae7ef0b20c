FIGURES = plan.config.figures
# These show a data set's own images.
ILLUSTRATIONS = [name for name, figure in FIGURES.items() if figure.source == "images"]
PLOTS = [name for name in FIGURES if name not in ILLUSTRATIONS]
PDF = plan.FIGURE.removesuffix("png") + "pdf"
# A sample's figure takes less time than starting Python, so its whole report has one job for all.
TOGETHER = plan.config.preset == "sample" and not any(map(asks_for_a_part, sys.argv))
plotted = lambda w: {name: FIGURES[name] for name in (PLOTS if TOGETHER else [w.figure])}

illustrating = Gathering(
    "illustrate",
    upstream=known_rules.upstream("illustrate"),
    figure=lambda w: FIGURES[w.figure],
    stages=lambda w: plan.everything[illustrated(w)["experiment"]].network,
    claims=CLAIMS_DIGEST,
)
plotting = Gathering(
    "draw_figure",
    cost=lambda w: Cost(0.6 * len(plotted(w))),
    figures=plotted,
    diagrams=lambda w: diagrams(plan, plotted(w)),
    claims=CLAIMS_DIGEST,
)


rule illustrate:
    """Plot a figure from a data set's images."""
    input:
        images=lambda w: images(illustrated(w)),
        split=lambda w: split(illustrated(w)),
        learned=lambda w: learned(illustrated(w)),
    output:
        figure=in_report(plan.FIGURE, "figure", "Figures", "{figure}"),
        pdf=PDF,
        study=f"{plan.root}/studies/pictures_{{figure}}.json",
    params: **illustrating.params
    log: plan.log_of(plan.FIGURE)
    wildcard_constraints:
        figure=one_of(ILLUSTRATIONS),
    resources: **illustrating.resources
    conda: ENVIRONMENT
    script: "../scripts/illustrate.py"


rule draw_figure:
    """Plot figures from records and studies."""
    input:
        unpack(lambda w: figure_inputs(plotted(w))),
    output:
        [
            in_report(plan.FIGURE.format(figure=name), "figure", "Figures", name)
            for name in (PLOTS if TOGETHER else ["{figure}"])
        ],
        expand(PDF, figure=PLOTS) if TOGETHER else PDF,
    params: **plotting.params
    log: plan.log_of(f"{plan.root}/figures" if TOGETHER else plan.FIGURE)
    wildcard_constraints:
        figure=one_of(PLOTS),
    resources: **plotting.resources
    conda: ENVIRONMENT
    script: "../scripts/draw_figure.py"
