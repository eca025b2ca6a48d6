"""Building the results: of the whole, of its segments and of its classes."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, TypeVar

import numpy as np

from .._types import Label
from .caveats import caveat_of
from .figures import Measure
from .intervals import estimate
from .results import Comparison, Evaluation
from .tally import Tally

Part = TypeVar("Part", Evaluation, Comparison)


class Classes(Mapping[Label, Part]):
    """Each class's result, worked out when it is first read. Segments times classes may be many."""

    def __init__(self, labels: tuple[Label, ...], judge: Callable[[int], Part]) -> None:
        self._places = {label: place for place, label in enumerate(labels)}
        self._judge: Callable[[int], Part] = cache(judge)

    def __getitem__(self, label: Label) -> Part:
        return self._judge(self._places[label])

    def __iter__(self) -> Iterator[Label]:
        return iter(self._places)

    def __len__(self) -> int:
        return len(self._places)

    def __repr__(self) -> str:
        return repr(dict(self))


@dataclass(frozen=True)
class Judge:
    whole: Tally  # Merged.
    labels: tuple[Label, ...]
    measure: Measure
    class_factors: tuple[float, ...] | None  # From scaled weights to the confusion table's.
    confidence: float
    seed: int

    def evaluation(self, tally: Tally, segments: dict[Label, Evaluation]) -> Evaluation:
        cells = tally.merged()
        (true, decided), totals = cells.classes, cells.sums["weight"]
        if self.class_factors is None:
            totals = totals.astype(np.int64)
        else:
            totals = totals * np.take(self.class_factors, true)
        values, shared = self._shared(tally, Judge.evaluation)
        return Evaluation(
            values=values, segments=segments, _cells=(true, decided, totals), **shared
        )

    def comparison(self, tally: Tally, segments: dict[Label, Comparison]) -> Comparison:
        def of_model(model: int, role: str) -> Evaluation:
            judge = replace(self, whole=self.whole.of_model(model).merged())
            own = {key: getattr(part, role) for key, part in segments.items()}
            return judge.evaluation(tally.of_model(model).compact(), own)

        differences, shared = self._shared(tally, Judge.comparison)
        return Comparison(
            differences=differences,
            segments=segments,
            new=of_model(0, "new"),
            baseline=of_model(1, "baseline"),
            **shared,
        )

    def _shared(
        self, tally: Tally, build: Callable[..., Part]
    ) -> tuple[dict[str, float], dict[str, Any]]:
        def of_class(own: int) -> Part:
            part = tally.against_the_rest(own)
            whole = part if tally is self.whole else self.whole.against_the_rest(own)
            judge = replace(self, whole=whole, labels=(None, self.labels[own]))
            return build(judge, part, {})

        figures, intervals = estimate(tally, self.whole, self.measure, self.confidence, self.seed)
        cells = tally.merged()
        rows, is_binary = cells.by_class("rows"), tally.n_classes == 2
        return figures, {
            "objective": self.measure.choice.name,
            "labels": self.labels,
            "n_rows": int(rows.sum()),
            "intervals": intervals,
            "confidence": self.confidence,
            "classes": {} if is_binary else Classes(self.labels, of_class),
            "_n_positives": int(rows[1]) if is_binary else None,
            "_caveat": caveat_of(tally, cells, self.whole, self.confidence),
        }
