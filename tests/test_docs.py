"""The examples, and the code in the README and the docs, run as they are printed."""

import re
from importlib.metadata import version
from pathlib import Path

import pytest
from checks import run_python
from packaging.version import Version

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]

# Each example, with something that it prints and the files that it writes.
EXAMPLES = {
    "quickstart.py": ("after   from boostmetrics.xgboost", []),
    "roc_walkthrough.py": ("AUC 0.787", ["roc.gif", "roc_curve.png", "roc_cuts.png"]),
    "training_report.py": ("kept round", ["history.png", "report.png"]),
    "cross_validate_and_deploy.py": ("A new process flags", ["model.ubj"]),
    "fraud.py": ("clearly better than the baseline in savings", ["fraud.txt", "months.png"]),
    "severity.py": ("Tuned thresholds found", []),
    "dask_cluster.py": ("The same as on one machine: True", []),
}


MARKS = {
    "cluster": ["dask_cluster", "distributed"],
    "tools": ["deploying", "tuning"],
    "slow": ["roc_walkthrough", "training_report", "cross_validate_and_deploy", "fraud"],
}


def marked(path):
    marks = [getattr(pytest.mark, name) for name, stems in MARKS.items() if path.stem in stems]
    return pytest.param(path, id=path.name, marks=marks)


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```$", page.read_text("utf-8"), re.M | re.S)


@pytest.mark.parametrize("example", list(map(marked, sorted((ROOT / "examples").glob("*.py")))))
def test_example(example, tmp_path):
    phrase, files = EXAMPLES[example.name]
    assert phrase in run_python(example, cwd=tmp_path)
    assert sorted(path.name for path in tmp_path.iterdir()) == files


# The docs show what these releases print. Older ones grow other trees, so there only words count.
PRINTED_WITH = {"xgboost": "3.5", "lightgbm": "4.7", "catboost": "1.2.10", "scikit-learn": "1.9"}
NUMBER = re.compile(r"-?\d+(\.\d+)?(e-?\d+)?")


def runs_on_older_hosts(code):
    return any(
        name.replace("scikit-", "sk") in code and Version(version(name)) < Version(shown)
        for name, shown in PRINTED_WITH.items()
    )


def lines_of(text, *, blank):
    """Six digits of each number, since the last of sixteen may depend on the processor."""
    rounded = NUMBER.sub(lambda number: "0" if blank else f"{float(number[0]):.6g}", text)
    return [" ".join(line.split()) for line in rounded.splitlines()]


@pytest.mark.parametrize("page", [marked(page) for page in PAGES if blocks(page, "python")])
def test_a_pages_code_runs_and_prints_what_the_page_shows(page, tmp_path):
    code = "\n".join(blocks(page, "python"))
    (tmp_path / "page.py").write_text(code, "utf-8")
    blank = runs_on_older_hosts(code)
    printed = lines_of(run_python("page.py", cwd=tmp_path), blank=blank)
    shown = lines_of("".join(blocks(page, "text")), blank=blank)
    assert [line for line in shown if line not in printed] == [], "\n".join(printed)


def anchors(page):
    headings = re.findall(r"^#+ (.*)$", page.read_text("utf-8"), re.M)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"
