"""The article is typeset from the published records, and says nothing that they do not."""

import re
from dataclasses import replace

import pytest

from stretchnet.common import WORKFLOW, StretchnetError
from stretchnet.config.loading import load_configuration
from stretchnet.papers.article.facts import number
from stretchnet.papers.article.typesetting import TEMPLATES, edition, load_facts, source, typeset

PUBLISHED = WORKFLOW.parent / "results/published"


@pytest.fixture
def facts():
    return load_facts(PUBLISHED, load_configuration({"preset": "paper"})[0].figures)


def test_the_published_article_is_that_of_the_published_records(facts):
    """If not, run `./run article`."""
    assert edition(source(facts)).encode() in (PUBLISHED / "article.pdf").read_bytes()


@pytest.mark.long
def test_it_is_typeset_in_about_ten_pages(facts):
    assert 9 <= len(re.findall(rb"/Type ?/Page\b", typeset(facts, {}))) <= 12


def test_no_score_is_typed_into_its_text():
    for path in TEMPLATES.glob("*.jinja"):
        words = re.sub(r"\{\{.*?\}\}|\{%.*?%\}|Theorem \d\.\d", "", path.read_text(), flags=re.S)
        assert re.findall(r"\d+\.\d+", words) == [], path.name


def test_a_changed_record_changes_its_numbers_and_one_that_overturns_it_is_refused(facts):
    before = facts.score("caltech_sdn")
    for draw in facts.record("caltech_sdn").draws:
        draw["test"]["recall"] += 1
    assert f"with {float(before) + 1:.1f}% against 74.3" in source(facts)
    for draw in facts.record("caltech_sdn").draws:
        draw["test"]["recall"] = 74
    with pytest.raises(StretchnetError, match="says 'do not reproduce as printed', which the"):
        source(facts)


def test_reruns_are_of_one_draw_under_the_present_settings(facts):
    now = facts.record("norb_abs_n")
    again = replace(now, draws=[{"draw": n, "test": {"accuracy": 50 + n}} for n in (0, 1)])
    facts.evaluations = [now, again, facts.former("norb_abs_n"), facts.record("norb_plain")]
    assert facts.reruns("norb_abs_n", 0) == [50, now.draws[0]["test"]["accuracy"]]


def test_a_missing_record_is_named(facts):
    del facts.records["stl_sdn_abs"]
    with pytest.raises(StretchnetError, match="needs stl_sdn_abs"):
        source(facts)


def test_numbers_have_a_true_minus_and_no_negative_zero():
    assert [number(-0.04), number(-1.26), number(8000, 0)] == ["0.0", "\N{MINUS SIGN}1.3", "8,000"]
