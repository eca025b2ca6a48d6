"""The manual builds as a site, whose reference is whole and whose links cannot break unseen."""

import importlib
import pkgutil
import subprocess
import sys
from pathlib import Path

import pytest

import boostmetrics

pytestmark = pytest.mark.site
DOCS = Path(__file__).parent.parent / "docs"


def build(pages, site):
    command = [sys.executable, "-m", "sphinx", "-qEW", "-c", DOCS, pages, site]
    return subprocess.run(command, capture_output=True, text=True)


def test_the_reference_has_every_public_name(tmp_path):
    built = build(DOCS, tmp_path)
    assert built.returncode == 0, built.stderr
    inner = [each.name for each in pkgutil.iter_modules(boostmetrics.__path__)]
    for module in "boostmetrics", *(f"boostmetrics.{name}" for name in inner if name[0] != "_"):
        page = (tmp_path / "reference" / f"{module}.html").read_text("utf-8")
        names = importlib.import_module(module).__all__
        assert [name for name in names if f'id="{module}.{name}"' not in page] == []


def test_each_kind_of_broken_link_fails_the_build(tmp_path):
    broken = ["absent.md", "page.md#no-heading", "#no-section", "../examples/absent.py"]
    sound = ["page.md#a-heading", "../examples/quickstart.py", "../examples/"]
    pages = {
        "index.md": "# Index\n\n" + " ".join(f"[link]({each})" for each in broken + sound),
        "page.md": "# A heading\n",
        "reference/module.md": "# Module\n",
    }
    (tmp_path / "docs" / "reference").mkdir(parents=True)
    for name, text in pages.items():
        (tmp_path / "docs" / name).write_text(text)
    built = build(tmp_path / "docs", tmp_path / "site")
    assert built.returncode != 0
    for cause in "'absent'", "no-heading", "no-section", "absent.py":
        assert cause in built.stderr
    assert "a-heading" not in built.stderr
    assert "train_test_split" in (tmp_path / "site/files/examples/quickstart.py.html").read_text()
    assert "examples/quickstart.py.html" in (tmp_path / "site/files/examples.html").read_text()
