"""The labels and captions of figures in Snakemake's report."""

from stretchnet.config.figure_settings import KINDS, Figures, FigureSettings

MOST_NAMES = 8  # A caption counts the rest of a figure's experiments.


def figure_label(figure: FigureSettings) -> dict[str, str]:
    """Return a figure's `labels`. Snakemake would take braces in its title for wildcards."""
    return {"figure": figure.title.replace("{", "(").replace("}", ")")}


def _caption(name: str, figure: FigureSettings) -> str:
    """Return what a figure shows and what it is plotted from, as reStructuredText."""
    sentences = [KINDS[figure.kind].shows]
    sources = [f"``{source}``" for source in figure.searches or figure.experiments]
    if len(sources) > MOST_NAMES:
        sources[MOST_NAMES:] = [f"and {len(sources) - MOST_NAMES} more"]
    if sources:
        sentences.append(f"It shows {', '.join(sources)}, as far as they have run.")
    sentences.append(f"Its target is ``{name}``.")
    return " ".join(sentences)


class Captions:
    """The parameter in which report/figure.rst finds a caption. As an object, it reruns no job."""

    def __init__(self, figures: Figures) -> None:
        self.by_name = {name: _caption(name, figure) for name, figure in figures.items()}

    def __repr__(self) -> str:
        return f"{len(self.by_name)} captions"  # The report prints each parameter.
