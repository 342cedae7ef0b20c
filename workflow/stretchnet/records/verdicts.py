"""A few lines on each paper, and on our own recipe, composed from the other tables."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import product

import pandas as pd

from stretchnet.filters.learner import PEER, RECIPE
from stretchnet.records import words
from stretchnet.records.claims import REDUCED, SAMPLE, STATUSES, cell_claim
from stretchnet.records.record import Record

SUBJECTS = {
    "stretching-2014": "Learning by Stretching Deep Networks (2014)",
    "multistage-2009": "What is the Best Multi-Stage Architecture for Object Recognition? (2009)",
}
OURS = "Our own recipe"
HEADLINES = {
    "stretching-2014": [
        f"{data}_sdn{variant}" for data in ("mnist", "caltech", "stl") for variant in ("", "_ridge")
    ],
    "multistage-2009": [
        "table1_RR_abs_n_avg",
        "table1_U+U+_abs_n_avg",
        "norb_abs_n",
        "mnist_refined",
    ],
}
# The rows of `differences` that answer the 2014 paper's main questions.
QUESTIONS = {
    ("caltech_unstretched", "caltech_sdn"): "stretching in place of none",
    ("step_t5_identity", "step_t5"): "an RBM in place of no learning",
}


def with_sd(measured: str, sd: str) -> str:
    """From two columns of a table. One draw has no `sd`."""
    return f"{measured} ± {sd}" if sd else measured


def papers_numbers(claims: pd.DataFrame) -> pd.DataFrame:
    """The rows of claims.csv that are neither our variants nor runs on samples."""
    return claims[(claims["paper"] != "") & (claims["variant_of"] == "")]


def tally(numbers: pd.DataFrame) -> dict[str, str]:
    """How many have each status, and how many of those that are not final are within tolerance."""
    counts = {}
    for status in STATUSES:
        near = numbers["within_tolerance"][numbers["status"] == status] == "yes"
        counts[status] = str(len(near))
        if status == REDUCED and len(near):
            counts[status] += f" ({near.sum()} within tolerance)"
    return counts


def _claims(claims: pd.DataFrame, paper: str) -> Iterator[str]:
    of_paper = claims[claims["paper"] == paper]
    numbers = papers_numbers(of_paper)
    counts = (f"{status} {count}" for status, count in tally(numbers).items() if count != "0")
    yield f"Its {len(numbers)} numbers, by status: {', '.join(counts)}."
    headlines = of_paper[of_paper["id"].isin(HEADLINES[paper]) & (of_paper["measured"] != "")]
    for row in headlines.itertuples():
        score = with_sd(row.measured, row.sd)
        yield f"{row.item}: {score} against {row.published:g}; {row.status}."


def _by_verdict(verdicts: pd.Series) -> str:
    plain, _, reasons = verdicts.str.removesuffix(")").str.partition(" (").T.to_numpy()
    counts = ", ".join(f"{verdict} {count}" for verdict, count in Counter(plain).most_common())
    for reason, runs in ((REDUCED, "a reduced run"),):
        if count := list(reasons).count(reason):
            counts += f"; {runs} is behind {count} of them"
    return counts


def _stretching(tables: dict[str, pd.DataFrame]) -> Iterator[str]:
    conclusions = tables["conclusions"]
    for column, classifier in ("verdict", "the SVM"), ("verdict_ridge", "least squares"):
        counts = _by_verdict(conclusions[column])
        yield f"Its {len(conclusions)} conclusions, with {classifier}: {counts}."
    for row in tables["differences"].to_dict("records"):
        change = QUESTIONS.get((row["from"], row["to"]))
        if change and SAMPLE not in row["verdict"]:
            gain = row["difference"]
            if row["interval"]:
                gain += f" ({row['interval']})"
            yield f"On Caltech-101, {change}: {gain}; {row['verdict']}."
    for row in conclusions.query("id == 'caltech_fine_tuning' and evidence != ''").itertuples():
        yield f"{row.finding.removesuffix('.')}: {row.verdict}; {row.evidence}."
    theorems = tables["theorems"]
    if failed := list(theorems["statement"][theorems["verdict"] != "holds"]):
        yield f"Simulation refutes {len(failed)} of the {len(theorems)} statements tested."


def _distance(claims: pd.DataFrame, suffix: str) -> Iterator[str]:
    """Of the 2009 paper's Table 1 with one classifier, once a cell of its own has run."""
    every = product((row for rows in words.ROWS.values() for row in rows), words.COLUMNS)
    names = [claim.id for place in every if (claim := cell_claim(*place, suffix))]
    cells = claims[claims["id"].isin(names) & ~claims["status"].isin(["not run"])]
    varied = cells["id"].isin(claims["variant_of"]) | (cells["variant_of"] != "")
    if varied.any():
        distance = cells["difference"].astype(float).abs().mean()
        reduced = (cells["status"] == REDUCED).sum()
        which = f"Table 1's {len(names)} cells"
        if len(cells) < len(names):
            which = f"{len(cells)} of {which} have run as we now read them, and"
        yield (
            f"With {words.CLASSIFIERS[suffix]}, {which} are {distance:.1f} points from the paper's "
            "on average" + (f"; {reduced} of those are reduced." if reduced else ".")
        )


def _multistage(tables: dict[str, pd.DataFrame]) -> Iterator[str]:
    findings = tables["findings"]
    numbered = findings["finding"].str.match(r"\d")
    for suffix, classifier in words.CLASSIFIERS.items():
        yield from _distance(tables["claims"], suffix)
        counts = _by_verdict(findings[f"verdict{suffix}"][numbered])
        yield f"Its {numbered.sum()} numbered findings, with {classifier}: {counts}."
    counts = _by_verdict(findings["verdict_in_paper"][numbered])
    yield f"The same tests on the paper's own numbers: {counts}."
    yield f"Its {(~numbered).sum()} other claims: {_by_verdict(findings['verdict'][~numbered])}."


def _recipe(beyond: pd.DataFrame, marks: Mapping[str, str]) -> Iterator[str]:
    def named(name: str) -> str:
        return f"{name} ({marks[name]})" if name in marks else name

    for row in beyond[beyond["method"] == RECIPE].itertuples():
        peers = beyond[(beyond["method"] == PEER) & (beyond["data"] == row.data)]
        others = [f"{row.papers_best} in the papers"] if row.papers_best else []
        others += [f"{peer.measured} for {named(peer.id)}" for peer in peers.itertuples()]
        line = f"{named(row.id)}: {with_sd(row.measured, row.sd)}"
        if others:
            line += f", against {', '.join(others)}"
        yield f"{line}. On the folds: {row.folds}." if row.folds else f"{line}."


def verdicts_table(tables: dict[str, pd.DataFrame], records: Sequence[Record]) -> pd.DataFrame:
    """Return the lines, with a mark on each score of a sample or of an earlier reading."""
    marks = {record.id: SAMPLE for record in records if record.data["sample"]}
    rows = [
        (title, line)
        for (paper, title), more in zip(SUBJECTS.items(), (_stretching, _multistage), strict=True)
        for line in (*_claims(tables["claims"], paper), *more(tables))
    ]
    rows += [(OURS, line) for line in _recipe(tables["beyond"], marks)]
    return pd.DataFrame(rows, columns=["subject", "verdict"])
