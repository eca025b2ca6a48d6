"""The examples, and the code in the README and the docs, run as they are printed."""

import re
from pathlib import Path

import pytest
from checks import run_python

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]

# Each example, with something that it prints and the files that it writes.
EXAMPLES = {
    "quickstart.py": ("test MCC at 0.5", []),
    "roc_walkthrough.py": ("AUC 0.787", ["roc.gif", "roc_curve.png", "roc_cuts.png"]),
    "training_report.py": ("kept round", ["history.png", "report.png"]),
    "cross_validate_and_deploy.py": ("A new process flags", ["model.ubj"]),
    "fraud.py": ("With 95% confidence", ["fraud.txt"]),
    "dask_cluster.py": ("The same as on one machine: True", []),
}


def marked(path):
    needs_cluster = path.stem in ("dask_cluster", "distributed")
    needs_tools = path.stem in ("deploying", "tuning")
    marks = [pytest.mark.cluster] * needs_cluster + [pytest.mark.tools] * needs_tools
    return pytest.param(path, id=path.name, marks=marks)


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```$", page.read_text("utf-8"), re.M | re.S)


@pytest.mark.parametrize("example", list(map(marked, sorted((ROOT / "examples").glob("*.py")))))
def test_example(example, tmp_path):
    phrase, files = EXAMPLES[example.name]
    assert phrase in run_python(example, cwd=tmp_path)
    assert sorted(path.name for path in tmp_path.iterdir()) == files


def outline(text):
    """The text without its numbers, which differ between the hosts' releases."""
    return re.sub(r"\s+", " ", re.sub(r"-?\d[\d.,e-]*", "0", text))


@pytest.mark.parametrize("page", [marked(page) for page in PAGES if blocks(page, "python")])
def test_a_pages_code_runs_and_prints_what_the_page_shows(page, tmp_path):
    (tmp_path / "page.py").write_text("\n".join(blocks(page, "python")), "utf-8")
    printed = outline(run_python("page.py", cwd=tmp_path))
    for shown in blocks(page, "text"):
        for line in shown.splitlines():
            assert outline(line).strip() in printed


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https:)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
