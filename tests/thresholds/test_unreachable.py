"""The error for limits that no cut meets is worked out a few cuts at a time."""

import tracemalloc

import numpy as np
import pytest
import shapes

from boostmetrics import best_threshold
from boostmetrics._engine import constants

LIMITS = {"min_precision": 0.9, "min_recall": 0.9}


def message_for(y, score, **options):
    with pytest.raises(ValueError, match="Reachable") as raised:
        best_threshold(y, score, **LIMITS, **options)
    return str(raised.value)


@pytest.mark.parametrize("options", [{}, {"smooth": True, "prevalence": 0.01, "max_fpr": 0.5}])
@pytest.mark.parametrize("weighted", [False, True])
def test_it_takes_no_more_memory_than_a_sort(weighted, options):
    rng = np.random.default_rng(0)
    y, score = shapes.normal(rng, 200_000, 0.3, 1)
    weights = rng.random(len(y)) if weighted else None
    tracemalloc.start()
    message_for(y, score, sample_weight=weights, **options)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < (90 if weighted else 40) * len(y)


def test_the_size_of_the_pieces_changes_no_word(monkeypatch):
    y, score, weights = shapes.make("tied", 500, weighting="whole")
    whole = message_for(y, score, sample_weight=weights, max_flagged=0.2)
    monkeypatch.setattr(constants, "CUTS_PER_PIECE", 7)
    assert message_for(y, score, sample_weight=weights, max_flagged=0.2) == whole
