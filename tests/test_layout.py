"""Imports run downwards, are plain statements, and keep each host in its own package."""

import ast
import importlib
import inspect
import modulefinder
from pathlib import Path

import pytest

import boostmetrics

PACKAGE = Path(boostmetrics.__file__).parent
HOSTS = "xgboost", "lightgbm", "catboost"
# From the bottom up. A part may import its own line and earlier ones, but no host another.
LAYERS = [
    "_types",
    "_engine",
    "_core",
    "_thresholds",
    "_evaluation",
    "_serving",
    "_training",
    "plot",
    " ".join(HOSTS),
    "sklearn _snippet",
    "_drop_in",
    "__init__",
]
# An adapter's drop-in stands on `_drop_in`, and so does the `__init__.py` that exports it.
DROP_IN_FILES = "_classifier.py", "_fit_call.py"
LAYER_OF = {part: level for level, line in enumerate(LAYERS) for part in line.split()}
FILES = [path.relative_to(PACKAGE) for path in sorted(PACKAGE.rglob("*.py"))]


def imports_of(file):
    for node in ast.walk(ast.parse((PACKAGE / file).read_text("utf-8"))):
        if isinstance(node, ast.Import):
            yield from (name.name.split(".") for name in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = ["boostmetrics", *file.parts][: -node.level] if node.level else []
            yield from ([*base, *(node.module or "").split(), name.name] for name in node.names)


@pytest.mark.parametrize("file", FILES, ids=str)
def test_imports_run_downwards(file):
    own = file.parts[0].removesuffix(".py")
    is_drop_in = own in HOSTS and file.name in DROP_IN_FILES
    for names in imports_of(file):
        top, part = [*".".join(names).split("."), ""][:2]
        assert top != "importlib"
        assert top not in HOSTS or top == own
        assert top not in ("numba", "llvmlite") or own == "_engine"
        if top == "boostmetrics":
            assert LAYER_OF[part] <= LAYER_OF["_drop_in" if is_drop_in else own], part
            assert part == own or not {part, own} <= {*HOSTS}


def test_a_freezer_finds_every_module(tmp_path):
    (tmp_path / "app.py").write_text("import xgboost, lightgbm, boostmetrics.sklearn")
    finder = modulefinder.ModuleFinder([str(PACKAGE.parent)])
    finder.run_script(str(tmp_path / "app.py"))
    found = {Path(module.__file__) for module in finder.modules.values() if module.__file__}
    assert {PACKAGE / file for file in FILES} <= found


@pytest.mark.parametrize("name", ["", *(f".{part}" for part in (*HOSTS, "sklearn"))])
def test_a_public_name_has_its_source_and_its_docstring_in_it(name):
    module = importlib.import_module(f"boostmetrics{name}")
    for each in (getattr(module, member) for member in module.__all__):
        if isinstance(each, type) or inspect.isfunction(each):
            (definition,) = ast.parse(inspect.getsource(each)).body
            assert definition.name == each.__name__
            assert ast.get_docstring(definition)


def test_every_warning_is_of_our_class():
    callers = [file for file in FILES if "warnings.warn(" in (PACKAGE / file).read_text("utf-8")]
    assert callers == [Path("_core/warnings.py")]
    with pytest.warns(boostmetrics.ThresholdWarning):
        boostmetrics.best_threshold([1, 1], [0.1, 0.2])
