FIGURES = plan.config.figures
# These show a data set's own images.
ILLUSTRATIONS = [name for name, figure in FIGURES.items() if figure.source == "images"]
PLOTS = [name for name in FIGURES if name not in ILLUSTRATIONS]
PDF = plan.FIGURE.removesuffix("png") + "pdf"

illustrating = Gathering(
    "illustrate",
    upstream=known_rules.upstream("illustrate"),
    figure=lambda w: FIGURES[w.figure],
    stages=lambda w: plan.everything[illustrated(w)["experiment"]].network,
    claims=CLAIMS_DIGEST,
)
plotting = Gathering(
    "draw_figure",
    cost=lambda w: Cost(0.6),
    figures=lambda w: {w.figure: FIGURES[w.figure]},
    diagrams=lambda w: diagrams(plan, [FIGURES[w.figure]]),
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
    """Plot a figure from records and studies."""
    input:
        unpack(lambda w: figure_inputs([w.figure])),
    output:
        figure=in_report(plan.FIGURE, "figure", "Figures", "{figure}"),
        pdf=PDF,
    params: **plotting.params
    log: plan.log_of(plan.FIGURE)
    wildcard_constraints:
        figure=one_of(PLOTS),
    resources: **plotting.resources
    conda: ENVIRONMENT
    script: "../scripts/draw_figure.py"
