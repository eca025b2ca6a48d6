"""Assertions that several test files share."""

import subprocess
import sys

import oracle
import pytest


def counts(point):
    return point.tp, point.fp, point.fn, point.tn


def assert_is_cut(point, expected):
    threshold, *expected_counts = expected
    assert point.threshold == threshold
    assert counts(point) == pytest.approx([float(c) for c in expected_counts], rel=1e-14, abs=0)
    assert point.mcc == pytest.approx(oracle.mcc(*expected_counts), abs=1e-14)


def run_python(*arguments, **options):
    """Run a new interpreter, and return what it printed."""
    done = subprocess.run([sys.executable, *arguments], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout
