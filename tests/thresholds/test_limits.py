import re

import numpy as np
import pytest
import shapes

from boostmetrics import best_threshold

# From the top: 3 positives, 3 negatives, 7 positives, 27 negatives. Unlimited, 13 are flagged.
Y = np.repeat([1, 0, 1, 0], [3, 3, 7, 27])
SCORE = -np.arange(40.0)


@pytest.mark.parametrize("weight", [None, 3, 0.1, 1 / 3, 1e-150, 1e150])
@pytest.mark.parametrize(
    ("limits", "n_flagged"),
    [
        ({"max_flagged": 0.3}, 12),
        ({"max_flagged": 0.2999}, 11),
        ({"max_fpr": 0.1}, 13),
        ({"max_fpr": 0.0999}, 3),
        ({"min_precision": 10 / 13}, 13),
        ({"min_precision": 0.77}, 3),
        ({"min_precision": 1}, 3),
        ({"min_recall": 0.3, "max_fpr": 0}, 3),
        ({"min_recall": 0.9, "min_precision": 0.75, "max_fpr": 0.1, "max_flagged": 0.3}, 12),
    ],
)
def test_a_cut_exactly_on_a_limit_meets_it(limits, n_flagged, weight):
    weights = weight and np.full(40, weight, float)
    assert best_threshold(Y, SCORE, sample_weight=weights, **limits).threshold == 1 - n_flagged


def test_whole_counts_get_no_slack():
    assert best_threshold(Y, SCORE, max_flagged=np.nextafter(0.3, 0)).threshold == -10


@pytest.mark.parametrize(
    ("limits", "message"),
    [
        ({"max_flagged": 0.01}, r"Reachable: max_flagged=0.025\."),
        (
            {"min_recall": 0.5, "min_precision": 0.9},
            "min_precision=1 alone, or 0.76923 with .*min_recall=1 alone, or 0.3 with",
        ),
    ],
)
def test_the_error_says_what_is_reachable(limits, message):
    with pytest.raises(ValueError, match=message):
        best_threshold(Y, SCORE, **limits)


@pytest.mark.parametrize("y", [[1, 1, 0, 0], [1, 1, 1, 1]])
def test_any_limit_demands_a_positive_mcc(y):
    with pytest.raises(ValueError, match="best MCC reachable without limits is 0"):
        best_threshold(y, [1, 2, 3, 4], min_recall=0)


@pytest.mark.parametrize("name", ["min_precision", "min_recall", "max_fpr", "max_flagged"])
@pytest.mark.parametrize("value", [-0.1, 5, np.nan, "0.5", True, np.array([0.1, 0.2])])
def test_a_limit_must_be_a_share(name, value):
    with pytest.raises((ValueError, TypeError), match=f"{name} must be"):
        best_threshold(Y, SCORE, **{name: value})


@pytest.mark.parametrize("seed", range(20))
def test_a_limit_that_the_error_calls_reachable_is(seed):
    y, score, weights = shapes.make("noise", 37, seed, weighting="fractional")
    with pytest.raises(ValueError, match="No threshold meets") as error:
        best_threshold(y, score + y, sample_weight=weights, min_recall=1, max_fpr=0)
    for name, other in ("min_recall", {"max_fpr": 0}), ("max_fpr", {"min_recall": 1}):
        for offered in re.findall(rf"{name}=\S+ alone, or (\S+) with", str(error.value)):
            limits = {name: float(offered), **other}
            assert best_threshold(y, score + y, sample_weight=weights, **limits).mcc > 0
    assert "with the other limits" in str(error.value)
