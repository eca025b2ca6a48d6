"""Whatever the host's parameters, the promise holds, or the training is refused, or it warns.

The model is the host's own but for the kept round and our record, whoever calls the host.

`BOOSTMETRICS_DRAWS=5000 pytest -s tests/training/test_random_trainings.py` is a long run, and
`BOOSTMETRICS_DRAWS=70:71` repeats one seed.
"""

import os
import random
import re
import warnings
from collections import Counter

import numpy as np
import oracle
import pytest
from draws import DRAWS
from traces import traces_in
from wrappers import wrap_hosts

from boostmetrics import MulticlassPoint, ThresholdWarning

SEEDS = range(*map(int, os.environ.get("BOOSTMETRICS_DRAWS", "60").split(":")))

# Any other error fails the test, and any other warning excuses nothing.
REFUSALS = (
    "DART estimator",
    "DART found no split",
    "DART and a custom objective",
    "DART model that was cut back",
    "the forest found no split",
    "init_score cannot be applied",
)
WARNINGS = (
    "QuantileDMatrix.*splits inside",
    "QuantileDMatrix.*last level",
    "Linear trees",
    "differs from it only by rounding",
)


def first_in(text, phrases):
    return next((phrase for phrase in phrases if re.search(phrase, text)), None)


def reproduces(point, decided, trial):
    valid = trial.valid
    if isinstance(point, MulticlassPoint):
        order = [trial.labels.index(label) for label in point.labels]
        table = oracle.table(valid.y, decided, order, valid.weights)
        return np.allclose(point.confusion, table, rtol=1e-12, atol=0)
    tp, fp, fn, tn = oracle.confusion(valid.y, decided == 1, valid.weights)
    # Of the negatives only the share is compared, since `prevalence` scales them.
    found = pytest.approx((tp, fn, fp / (fp + tn)), rel=1e-12, abs=0)
    return (point.tp, point.fn, point.fpr) == found


def outcome_of(host, trial):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            model = trial.train()
            point, labels = (
                trial.ours.operating_point(model),
                trial.ours.predict(model, trial.data()),
            )
        except ValueError as error:
            if refusal := first_in(str(error), REFUSALS):
                return f"refused: {refusal}"
            raise
        traces = traces_in(host, trial, model)
    assert not traces, f"the host alone makes another model: {traces}"
    assert point in [*trial.log.history.values()][-1]
    is_right = reproduces(point, np.array([trial.labels.index(x) for x in labels]), trial)
    if warning := first_in(" ".join(str(each.message) for each in caught), WARNINGS):
        return f"warned, {'though right' if is_right else 'and off'}: {warning}"
    assert is_right, f"predict does not reproduce {point!r}"
    return "right"


@pytest.mark.timeout(0 if "BOOSTMETRICS_DRAWS" in os.environ else 300)
@pytest.mark.parametrize("host", DRAWS)
def test_right_or_refused_or_warned(host):
    outcomes, faults = Counter(), []
    for seed in SEEDS:
        trial = DRAWS[host](random.Random(seed))
        try:
            outcomes[outcome_of(host, trial)] += 1
        except Exception as error:
            faults.append(f"seed {seed}: {trial.settings} {trial.log}\n    {error!r:.300}")
    print(f"\n{host}", *(f"{n:6} {outcome}" for outcome, n in outcomes.most_common()), sep="\n")
    assert not faults, "\n".join(faults)
    assert outcomes["right"] >= int(0.8 * len(SEEDS))  # Warning of everything would be no answer.


def result_of(trial):
    """All that the user gets: the warnings, and an error or the points and the decisions."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            model = trial.train()
            decided = trial.ours.predict(model, trial.data()).tolist()
            result = trial.ours.operating_point(model), trial.log.history, decided
        except ValueError as error:
            result = str(error)
    return result, [str(each.message) for each in caught if each.category is ThresholdWarning]


@pytest.mark.timeout(0 if "BOOSTMETRICS_DRAWS" in os.environ else 300)
@pytest.mark.parametrize("host", DRAWS)
def test_a_wrapper_around_the_host_changes_nothing(host, monkeypatch):
    def results():
        return {seed: result_of(DRAWS[host](random.Random(seed))) for seed in SEEDS[::4]}

    direct = results()
    wrap_hosts(monkeypatch)
    wrapped = results()
    assert [seed for seed in direct if wrapped[seed] != direct[seed]] == []
