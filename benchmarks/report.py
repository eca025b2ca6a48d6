"""Timing and printing, for all the benchmarks."""

import os
import platform
import statistics
import time
from collections.abc import Callable, Mapping, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np


def print_table(title: str, header: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    print(f"\n{title}\n")
    for row in header, ["---", *["--:"] * (len(header) - 1)], *rows:
        print("| " + " | ".join(map(str, row)) + " |", flush=True)


def print_machine(*packages: str) -> None:
    info = Path("/proc/cpuinfo")
    lines = info.read_text().splitlines() if info.exists() else []
    fields = {key.strip(): value.strip() for key, _, value in (li.partition(":") for li in lines)}
    processor = fields.get("model name", platform.processor())
    if "cpu family" in fields:
        processor += f" (family {fields['cpu family']}, model {fields['model']})"
    print(f"{processor}, {os.cpu_count()} cores, {platform.system()}.")
    versions = ", ".join(f"{name} {version(name)}" for name in packages)
    print(f"Python {platform.python_version()}, {versions}.")


def interleaved(calls: Mapping[Any, Callable[[], object]], n_turns: int) -> dict[Any, np.ndarray]:
    """The seconds of each call, in each turn. They take turns, so that all meet the same machine.

    A quick call repeats within its turn, as its first run mostly refills the caches.
    """
    seconds: dict[Any, list[float]] = {name: [] for name in calls}
    for _ in range(n_turns):
        for name, call in calls.items():
            turn: list[float] = []
            while sum(turn) < 0.01:
                start = time.perf_counter()
                call()
                turn.append(time.perf_counter() - start)
            seconds[name].append(statistics.median(turn))
    return {name: np.array(turns) for name, turns in seconds.items()}


def spread(turns: Sequence[float], show: Callable[[float], str]) -> str:
    """The median, and half the range of the middle half of the turns as a share of it."""
    low, median, high = np.percentile(turns, [25, 50, 75])
    return f"{show(median)} ±{(high - low) / 2 / median:.0%}"


def milliseconds(seconds: float) -> str:
    return f"{seconds * 1e3:,.0f}" if seconds >= 0.1 else f"{seconds * 1e3:.3g}"


def times(ratio: float) -> str:
    return f"{ratio:.0f}x" if ratio >= 10 else f"{ratio:.1f}x" if ratio >= 2 else f"{ratio:.2f}x"
