import re

import pytest

from stretchnet.commands.settings import reference
from stretchnet.common import WORKFLOW

ROOT = WORKFLOW.parent
ORDER = """
    network backends data filters kernels extractors specimens theory classifiers refinement
    experiment records configuration figures model benchmark pipeline commands
""".split()  # noqa: SIM905
RULES = "".join(path.read_text() for path in (WORKFLOW / "rules").glob("*.smk"))


@pytest.mark.parametrize("part", ORDER)
def test_imports_point_backwards(part):
    files = [*WORKFLOW.glob(f"stretchnet/{part}/*.py"), *WORKFLOW.glob(f"stretchnet/{part}.py")]
    text = "".join(path.read_text() for path in files)
    imported = set(re.findall(r"(?:from|import) stretchnet\.(\w+)", text))
    assert imported
    assert not imported & set(ORDER[ORDER.index(part) + 1 :])


def test_each_rule_has_a_script_and_a_step_of_its_name():
    pattern = r"(?ms)^rule (?!all:)(\w+):.*?params:\s+\*\*(\w+)\.params.*?scripts/(\w+)\.py"
    steps = dict(re.findall(r'(\w+) = (?:Experiment)?Step\(\s*"(\w+)"', RULES))
    named = [(rule, steps[step], script) for rule, step, script in re.findall(pattern, RULES)]
    assert sorted(named) == sorted((path.stem,) * 3 for path in (WORKFLOW / "scripts").glob("*.py"))


def test_the_readmes_rule_graph_shows_only_rules_that_exist():
    shown = set(re.findall(r">(\w+)</text>", (ROOT / "docs/rules.svg").read_text()))
    assert shown - set(re.findall(r"(?m)^rule (\w+)", RULES)) == {"stretching_figure4"}


def test_the_page_of_settings_says_what_the_code_does():
    """It need not have a new method yet."""
    page = (ROOT / "docs/settings.md").read_text().splitlines()
    assert len(page) > 200
    assert set(page) <= set(reference().splitlines())


def test_links_in_the_docs_lead_somewhere():
    for page in ROOT / "README.md", *ROOT.glob("docs/*.md"):
        for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / file if file else page
            assert target.exists(), (page.name, file)
            if anchor:
                headings = re.findall(r"(?m)^#+ (.*)", target.read_text().lower())
                anchors = [re.sub(r"[^\w -]", "", text).replace(" ", "-") for text in headings]
                assert anchor in anchors, (page.name, file, anchor)
