import dataclasses
import math
import pickle
import signal
import threading
import tracemalloc

import numpy as np
import oracle
import pandas as pd
import pytest
import shapes
from routes import spy_on
from scipy.stats import norm

from boostmetrics import assess_threshold, best_threshold
from boostmetrics._evaluation import assessment as _assessment
from boostmetrics._evaluation import bootstrap as _bootstrap

Y, SCORE = shapes.normal(np.random.default_rng(0), 600, 0.1, 2)
GROUPS = np.arange(600) // 3
WEIGHTS = np.random.default_rng(1).integers(1, 9, 600) / 4


@pytest.mark.parametrize("weights", [None, WEIGHTS], ids=["plain", "weighted"])
@pytest.mark.parametrize(
    "limits", [{}, {"max_fpr": 0.02}, {"min_precision": 0.5, "min_recall": 0.6}]
)
@pytest.mark.filterwarnings("ignore:The estimate is unreliable")
def test_agrees_with_a_bootstrap_that_copies_the_groups(weights, limits):
    mccs, thresholds = [], []
    for seed in np.random.default_rng(7).integers(2**63, size=21):
        drawn = np.random.default_rng(seed).integers(200, size=200, dtype=np.uint16)
        bag = np.concatenate([np.flatnonzero(group == GROUPS) for group in drawn])
        out = ~np.isin(GROUPS, drawn)
        cut = oracle.best(Y[bag], SCORE[bag], None if weights is None else weights[bag], **limits)
        thresholds.append(cut[0] if cut else math.inf)
        flagged = SCORE[out] >= thresholds[-1]
        mccs.append(
            oracle.mcc(
                *oracle.confusion(Y[out], flagged, None if weights is None else weights[out])
            )
        )

    options = {"sample_weight": weights, **limits}
    result = assess_threshold(
        Y, SCORE, groups=GROUPS, n_resamples=21, confidence=0.8, random_state=7, **options
    )
    assert result.point == best_threshold(Y, SCORE, **options)
    assert result.expected_mcc == pytest.approx(np.mean(mccs))
    assert result.optimism == pytest.approx(result.point.mcc - np.mean(mccs))
    reach = (sorted(mccs)[-3] - sorted(mccs)[2]) / 2 / 1.36
    reach /= 1 if limits else np.interp(Y.sum(), [30, 100], [1.075, 1])
    assert result.mcc_interval == pytest.approx(np.mean(mccs) + np.array([-reach, reach]))
    assert result.threshold_interval == (sorted(thresholds)[2], sorted(thresholds)[-3])


def test_draws_are_even_across_blocks():
    times_drawn = _bootstrap._draw(np.random.default_rng(0), 150_000)
    assert times_drawn.sum() == 150_000
    for part in np.split(times_drawn, 10):
        assert (part.mean(), (part == 0).mean()) == pytest.approx((1, 1 / math.e), abs=0.03)


def test_noise_is_expected_to_score_nothing():
    samples = [shapes.normal(np.random.default_rng(seed), 1000, 0.1, 0) for seed in range(20)]
    results = [assess_threshold(*sample, n_resamples=30, random_state=0) for sample in samples]
    assert np.mean([result.point.mcc for result in results]) > 0.05
    assert abs(np.mean([result.expected_mcc for result in results])) < 0.02


def test_duplicated_rows_fool_it_unless_they_are_grouped():
    y, score, groups = Y.repeat(20), SCORE.repeat(20), np.arange(600).repeat(20)
    grouped = assess_threshold(y, score, groups=groups, random_state=0)
    ignored = assess_threshold(y, score, random_state=0)
    assert np.ptp(grouped.mcc_interval) > 3 * np.ptp(ignored.mcc_interval)


@pytest.mark.parametrize("grouped", [False, True])
def test_a_seed_fixes_the_result_whatever_the_threads_and_the_order(grouped):
    y, score, weights = shapes.make("tied", 60_000, weighting="whole")

    def assess(order, n_jobs, seed=3):
        groups = (np.arange(len(y)) // 7)[order] if grouped else None
        options = {"n_resamples": 12, "random_state": seed, "n_jobs": n_jobs, "groups": groups}
        return assess_threshold(y[order], score[order], sample_weight=weights[order], **options)

    as_given, shuffled = slice(None), np.random.default_rng(0).permutation(len(y))
    assert assess(as_given, 1) == assess(as_given, 3) == assess(shuffled, None)
    assert assess(as_given, 1) != assess(as_given, 1, seed=4)


@pytest.mark.parametrize("make_state", [np.random.default_rng, np.random.RandomState])
def test_generators_as_seeds(make_state):
    first, second = (assess_threshold(Y, SCORE, random_state=make_state(1)) for _ in range(2))
    assert first == second


def test_zero_weights_drop_rows_and_scale_is_irrelevant():
    kept = np.arange(600) % 4 > 0
    dropped = assess_threshold(Y[kept], SCORE[kept], sample_weight=WEIGHTS[kept], random_state=0)
    for scale in 1, 1e-150, 1e150:
        zeroed = assess_threshold(Y, SCORE, sample_weight=WEIGHTS * kept * scale, random_state=0)
        assert zeroed.threshold_interval == dropped.threshold_interval
        assert zeroed.expected_mcc == pytest.approx(dropped.expected_mcc)


@pytest.mark.parametrize(
    "spell",
    [
        lambda g: [f"card {n:03}" for n in g],
        lambda g: pd.Categorical(g),
        lambda g: np.datetime64("2020-01-01") + g,
        lambda g: np.array([int(n) if n < 100 else str(n) for n in g], dtype=object),
    ],
)
def test_group_spellings(spell):
    expected = assess_threshold(Y, SCORE, groups=GROUPS, random_state=0)
    assert assess_threshold(Y, SCORE, groups=spell(GROUPS), random_state=0) == expected


def test_few_positives_are_counted_in_the_warning():
    y = np.arange(600) < 7
    with pytest.warns(UserWarning, match="only 7 positives"):
        assess_threshold(y, SCORE, random_state=0)
    with pytest.warns(
        UserWarning, match=r"only 3 groups with positives.* \d+ of 200 resamples lost"
    ):
        assert math.isfinite(assess_threshold(y, SCORE, groups=GROUPS, random_state=0).expected_mcc)


@pytest.mark.parametrize(("n_positive", "message"), [(0, "only one class"), (1, "200 of 200")])
def test_no_number_where_no_resample_can_be_scored(n_positive, message):
    with pytest.warns(UserWarning, match=message) as caught:
        result = assess_threshold(np.arange(600) < n_positive, SCORE)
    assert len(caught) == 1
    assert np.isnan([result.expected_mcc, *result.mcc_interval, *result.threshold_interval]).all()


def test_limits_that_barely_hold():
    best = best_threshold(Y, SCORE)
    limits = {"min_precision": best.precision, "min_recall": best.recall}
    with pytest.warns(UserWarning, match="resamples met no limit and scored 0"):
        result = assess_threshold(Y, SCORE, random_state=0, **limits)
    assert result.threshold_interval[1] == math.inf
    assert result.expected_mcc < 0.7 * best.mcc
    with pytest.raises(ValueError, match="No threshold meets"):
        assess_threshold(Y, SCORE, min_precision=1, min_recall=1)


@pytest.mark.parametrize(
    "options",
    [
        {"n_resamples": 0},
        {"n_resamples": 2.5},
        {"confidence": 95},
        {"groups": GROUPS[1:]},
        {"groups": np.where(GROUPS, GROUPS, np.nan)},
        {"groups": ["a"] * 599 + [None]},
    ],
)
def test_bad_options(options):
    with pytest.raises((ValueError, TypeError), match=next(iter(options))):
        assess_threshold(Y, SCORE, **options)


def test_printing_and_progress(capsys):
    result = assess_threshold(Y, SCORE, n_resamples=20, confidence=0.9, progress=True)
    assert "20/20" in capsys.readouterr().err
    assert f"expected MCC  {result.expected_mcc:.3f} on new rows (90% interval" in str(result)
    assert f"<th>expected MCC</th><td>{result.expected_mcc:.3f}" in result._repr_html_()


def test_memory_does_not_grow_with_the_resamples():
    y, score, _ = shapes.make("rare", 100_000)
    peaks = []
    for n_resamples in 5, 5, 100:  # The first call may compile.
        tracemalloc.start()
        assess_threshold(y, score, n_resamples=n_resamples, n_jobs=1)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < 1.2 * peaks[1]


@pytest.mark.skipif(not hasattr(signal, "pthread_kill"), reason="needs POSIX signals")
@pytest.mark.parametrize("n_jobs", [1, 2])
def test_ctrl_c_stops_it(monkeypatch, request, n_jobs):
    # A background job inherits an ignored SIGINT.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, before))
    started, run, lock = [], _bootstrap.Bootstrap.run, threading.Lock()

    def interrupting(self, seed):
        with lock:
            started.append(seed)
            if len(started) == 5:
                signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        return run(self, seed)

    monkeypatch.setattr(_bootstrap.Bootstrap, "run", interrupting)
    with pytest.raises(KeyboardInterrupt):
        assess_threshold(*shapes.make("rare", 60_000)[:2], n_resamples=5000, n_jobs=n_jobs)
    assert len(started) < 100


def test_an_error_in_a_thread_reaches_the_caller(monkeypatch):
    def failing(self, seed):
        raise MemoryError("no room for a resample")

    monkeypatch.setattr(_bootstrap.Bootstrap, "run", failing)
    with pytest.raises(MemoryError, match="no room"):
        assess_threshold(*shapes.make("rare", 60_000)[:2], n_jobs=2)


def test_a_seed_gives_what_it_gave_in_the_first_release():
    found = assess_threshold(*shapes.make("rare", 3000)[:2], random_state=0, n_resamples=50)
    assert found.expected_mcc == pytest.approx(0.4832633276306644, abs=1e-15)
    assert found.threshold_interval == pytest.approx((2.4258965619355943, 3.4264294977175775))


def test_it_is_a_plain_record():
    found = assess_threshold(Y, SCORE, random_state=0, n_resamples=20)
    assert dataclasses.replace(found).intervals == found.intervals
    assert pickle.loads(pickle.dumps(found)) == found
    assert hash(dataclasses.replace(found)) == hash(found)
    assert dataclasses.replace(found, expected={"value": 0}).optimism == found.point.mcc


def test_the_interval_holds_and_is_not_much_too_wide():
    errors, covered, widths = [], [], []
    for seed in range(60):
        rng = np.random.default_rng(seed)
        y = rng.random(600) < 0.2
        found = assess_threshold(y, rng.normal(size=600) + 2 * y, n_resamples=80, random_state=0)
        recall, fpr = norm.sf(found.point.threshold, [2, 0])
        truth = oracle.mcc(0.2 * recall, 0.8 * fpr, 0.2 * (1 - recall), 0.8 * (1 - fpr))
        errors.append(found.expected_mcc - truth)
        covered.append(found.mcc_interval[0] <= truth <= found.mcc_interval[1])
        widths.append(np.ptp(found.mcc_interval))
    assert np.mean(covered) >= 0.87
    assert np.mean(widths) < 1.25 * 3.92 * np.std(errors)


def test_rows_without_a_mistake_prove_no_perfection():
    found = assess_threshold(Y, Y * 1.0, random_state=0, n_resamples=20)
    assert found.expected["precision"] == found.expected_mcc == 1
    assert all(0 <= low < high <= 1 for low, high in found.intervals.values())


@pytest.mark.parametrize(
    "options", [{}, {"smooth": True}, {"max_flagged": 0.01, "objective": "f1"}]
)
def test_drawing_by_bins_estimates_what_drawing_each_row_does(monkeypatch, options):
    y, score, _ = shapes.make("rare", 20_000)
    options |= {"n_resamples": 400, "random_state": 0}
    by_rows = assess_threshold(y, score, **options)
    monkeypatch.setattr(_assessment, "_MIN_ROWS_FOR_BINS", 0)
    runs = spy_on(monkeypatch, _assessment.BinnedBootstrap, "run")
    by_bins = assess_threshold(y, score, **options)
    assert len(runs) == 400
    assert by_bins == assess_threshold(y[::-1], score[::-1], **options)
    for name, (low, high) in by_rows.intervals.items():
        # With 400 resamples, a mean is known to a 50th of the interval, and its ends to a 20th.
        assert by_bins.expected[name] == pytest.approx(
            by_rows.expected[name], abs=(high - low) / 15
        )
        assert by_bins.intervals[name] == pytest.approx((low, high), abs=(high - low) / 5)
