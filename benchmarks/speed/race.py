"""Time calls against contenders that sort, under both of NumPy's sorts.

NumPy's AVX-512 sort is several times slower than its AVX2 sort on some processors, and the choice
is made at import. So each race runs in two processes, and every ratio is taken within one.
"""

import os
import tempfile
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
from sklearn.metrics import roc_curve

from benchmarks.report import interleaved
from benchmarks.speed import contenders
from boostmetrics import assess_threshold, best_threshold, threshold_curve, warm_up

OURS = "boostmetrics"
Times = dict[str, np.ndarray]  # Seconds, in each turn.


def search(y, score, weights=None, names=(contenders.BASELINE,)) -> Times:
    extra = () if weights is None else (weights,)
    calls = {OURS: lambda: best_threshold(y, score, sample_weight=weights, n_jobs=1).mcc}
    for name in names:
        calls[name] = lambda name=name: contenders.OTHERS[name](y, score, *extra)
    answers = {name: call() for name, call in calls.items()}
    if np.ptp(list(answers.values())) > 1e-9:
        raise AssertionError(f"The contenders disagree: {answers}")
    calls["one read"] = lambda: contenders.read_once(y, score)
    return interleaved(calls, n_turns=5 if len(y) <= 10**6 else 3)


def curve(y, score) -> Times:
    def whole_curve():
        result = threshold_curve(y, score)
        return result.fpr, result.tpr

    whole_curve()
    return interleaved({OURS: whole_curve, "roc_curve": lambda: roc_curve(y, score)}, n_turns=5)


def assessment(y, score, n_jobs) -> Times:
    calls = {
        OURS: lambda: assess_threshold(y, score, random_state=0, n_jobs=n_jobs),
        contenders.BASELINE: lambda: contenders.argsort_and_scan(y, score),
    }
    for call in calls.values():
        call()
    return interleaved(calls, n_turns=3)


def _on_saved(race: Callable[..., Times], paths: list[Path], options: dict) -> Times:
    warm_up()
    return race(*map(np.load, paths), **options)


class Track:
    """Two worker processes that take turns: one as NumPy comes, one without AVX-512."""

    def __init__(self) -> None:
        self._workers = []
        for disabled in "", "X86_V4 AVX512_ICL AVX512_SPR":
            os.environ["NPY_DISABLE_CPU_FEATURES"] = disabled
            self._workers.append(ProcessPoolExecutor(1, get_context("spawn")))
            self._workers[-1].submit(int).result()  # Starts it while the variable is set.
        del os.environ["NPY_DISABLE_CPU_FEATURES"]

    def run(self, race: Callable[..., Times], *arrays: np.ndarray, **options) -> list[Times]:
        with tempfile.TemporaryDirectory() as folder:
            paths = [Path(folder, f"{index}.npy") for index in range(len(arrays))]
            for path, array in zip(paths, arrays, strict=True):
                np.save(path, array)
            return [w.submit(_on_saved, race, paths, options).result() for w in self._workers]

    def close(self) -> None:
        for worker in self._workers:
            worker.shutdown()


def lead(runs: list[Times], name: str) -> np.ndarray:
    """How many times faster we are than `name` in each turn, under the sort that suits it."""
    return min((run[name] / run[OURS] for run in runs), key=np.median)
