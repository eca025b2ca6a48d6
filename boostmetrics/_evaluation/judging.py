"""Building the results: of the whole, of its segments, and of each class against the rest."""

from collections.abc import Callable, Iterable, Iterator, Mapping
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


class Lazy(Mapping[Label, Part]):
    """Results that are worked out when they are first read. Segments times classes may be many."""

    def __init__(self, keys: Iterable[Label], judge: Callable[[Label], Part]) -> None:
        self._keys = dict.fromkeys(keys)
        self._judge: Callable[[Label], Part] = cache(judge)

    def __getitem__(self, key: Label) -> Part:
        if key not in self._keys:
            raise KeyError(key)
        return self._judge(key)

    def __iter__(self) -> Iterator[Label]:
        return iter(self._keys)

    def __len__(self) -> int:
        return len(self._keys)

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

    def evaluation(self, tally: Tally, segments: Mapping[Label, Evaluation]) -> Evaluation:
        cells = tally.merged()
        (true, decided), totals = cells.classes, cells.sums["weight"]
        if self.class_factors is None:
            totals = totals.astype(np.int64)
        else:
            totals = totals * np.take(self.class_factors, true)
        values, shared = self._shared(tally, segments, Judge.evaluation)
        return Evaluation(
            values=values, segments=segments, _cells=(true, decided, totals), **shared
        )

    def comparison(self, tally: Tally, segments: Mapping[Label, Comparison]) -> Comparison:
        def of_model(model: int, role: str) -> Evaluation:
            judge = replace(self, whole=self.whole.of_model(model).merged())
            own = Lazy(segments, lambda key: getattr(segments[key], role))
            return judge.evaluation(tally.of_model(model).compact(), own)

        differences, shared = self._shared(tally, segments, Judge.comparison)
        return Comparison(
            differences=differences,
            segments=segments,
            new=of_model(0, "new"),
            baseline=of_model(1, "baseline"),
            **shared,
        )

    def _shared(
        self, tally: Tally, segments: Mapping[Label, Part], build: Callable[..., Part]
    ) -> tuple[dict[str, float], dict[str, Any]]:
        def of_class(label: Label) -> Part:
            own = self.labels.index(label)
            part = tally.against_the_rest(own)
            whole = part if tally is self.whole else self.whole.against_the_rest(own)
            labels, measure = (None, self.labels[own]), self.measure.without_costs()
            judge = replace(self, whole=whole, labels=labels, measure=measure)
            return build(judge, part, Lazy(segments, lambda key: segments[key].classes[label]))

        figures, intervals = estimate(tally, self.whole, self.measure, self.confidence, self.seed)
        cells = tally.merged()
        rows, is_binary = cells.by_class("rows"), tally.n_classes == 2
        return figures, {
            "objective": self.measure.choice.name,
            "labels": self.labels,
            "n_rows": int(rows.sum()),
            "intervals": intervals,
            "confidence": self.confidence,
            "classes": {} if is_binary else Lazy(self.labels, of_class),
            "_n_positives": int(rows[1]) if is_binary else None,
            "_caveat": caveat_of(tally, cells, self.whole, self.confidence),
        }
