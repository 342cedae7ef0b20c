"""What the 2014 paper concludes from its experiments. See docs/stretching.md."""

import statistics
from collections.abc import Sequence

from stretchnet.papers.claims import claims
from stretchnet.papers.judging import (
    Check,
    Condition,
    JudgedStatement,
    Results,
    Statement,
    difference,
    judge,
    tolerance_of,
)
from stretchnet.records.record import Record

# The paper's fine-tuned score on Caltech-101 is that of the 2009 paper's U+U+.
FINE_TUNED = "caltech_finetuned", "table1_U+U+_abs_n_avg"
FRACTION = 0.1  # Of the Boltzmann machine's time. The paper's own is about a hundredth.
RIDGE = {f"{data}_sdn": f"{data}_sdn_ridge" for data in ("mnist", "caltech", "stl")} | {
    "caltech_unstretched": "step_unstretched_ridge",
    "stl_unstretched": "stl_unstretched_ridge",
}
# The readings that have a source: see resources/variants.yaml.
SOURCED = {"mnist_sdn": "mnist_sdn_bernoulli"} | {
    name: f"{name}_abs"
    for name in ("caltech_sdn", "caltech_unstretched", "stl_sdn", "stl_unstretched")
}


def _beats(stretched: str, other: str) -> Condition:
    return difference(stretched, "above", other, tolerance_of(stretched))


def _beats_the_strongest(results: Results) -> Check | None:
    scores = results.scores("caltech_sdn", *FINE_TUNED)
    if not scores:
        return None
    _, strongest = max(zip(map(statistics.fmean, scores[1:]), FINE_TUNED, strict=True))
    check = _beats("caltech_sdn", strongest)(results)
    return check and check._replace(records=results.get("caltech_sdn", *FINE_TUNED))


def _takes_a_fraction(results: Results) -> Check | None:
    names = "mnist_sdn", "mnist_dbm"
    records = results.get(*names)
    minutes = [record.draw_minutes() for record in records]
    if results.published:
        minutes = [claims()[name].minutes or 0 for name in names]
    if not minutes or any(record.cards for record in records):
        return None
    evidence = f"{minutes[0]:.1f} core-minutes against {minutes[1]:.1f}"
    return Check(evidence, minutes[0] <= FRACTION * minutes[1], records)


def judge_conclusions(
    records: Sequence[Record], variants: dict[str, str] = RIDGE
) -> list[JudgedStatement]:
    """Judge each conclusion as the paper prints its method, and with those variants of its rows."""
    statements = {
        "belief_networks": Statement(
            "On MNIST, stretching beats both belief networks.",
            [_beats("mnist_sdn", "mnist_dbn1"), _beats("mnist_sdn", "mnist_dbn3")],
        ),
        "boltzmann_score": Statement(
            "On MNIST, stretching equals the Boltzmann machine without dropout.",
            [difference("mnist_sdn", "not below", "mnist_dbm", tolerance_of("mnist_sdn"))],
        ),
        "boltzmann_time": Statement(
            "Stretching takes a fraction of that machine's time.", [_takes_a_fraction]
        ),
        "caltech_stretching": Statement(
            "On Caltech-101, stretching beats the unstretched network.",
            [_beats("caltech_sdn", "caltech_unstretched")],
        ),
        "caltech_fine_tuning": Statement(
            "On Caltech-101, stretching beats the stronger fine-tuned network.",
            [_beats_the_strongest],
        ),
        "stl_stretching": Statement(
            "On STL-10, stretching beats the unstretched network.",
            [_beats("stl_sdn", "stl_unstretched")],
        ),
        "stl_fine_tuning": Statement(
            "On STL-10, stretching beats fine-tuning.", [_beats("stl_sdn", "stl_finetuned")]
        ),
    }
    return judge(statements, records, [], variants)
