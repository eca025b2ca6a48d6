"""Results as sentences and tables, for a terminal or a notebook."""

import math
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple, TypeAlias

from .._core.tables import aligned, html_table, printable
from .._types import Label
from .base_result import ALL, Result

Cells: TypeAlias = list[tuple[str, str]]  # One row of a table, each with its column's heading.
_SPELLED = {"mcc": "MCC", "f1": "F1", "fpr": "FPR"}
_OF_A_CLASS = "precision", "recall", "f1"


class Table(NamedTuple):
    rows: list[list[str]]
    caption: str


Section: TypeAlias = Table | str  # A sentence holds none of the user's text.


def as_text(sections: Iterable[Section]) -> str:
    def text(table: Table) -> str:
        return f"{table.caption}\n{aligned(table.rows)}".removeprefix("\n")

    return "\n\n".join(each if isinstance(each, str) else text(each) for each in sections)


def as_html(sections: Iterable[Section]) -> str:
    return "".join(
        f"<p>{each}</p>" if isinstance(each, str) else html_table(*each) for each in sections
    )


def spelled(result: Result[Any], name: str) -> str:
    text = (result.objective if name == "value" else _SPELLED.get(name, name)).replace("_", " ")
    is_mean = text.startswith("F") and "precision" not in result.intervals
    return f"macro {text}" if is_mean else text


def segment_name(key: Label) -> str:
    if isinstance(key, tuple):
        return ", ".join(map(segment_name, key))
    return "(missing)" if key is None else printable(key).removesuffix(" 00:00:00")


def of_evaluation(result: Result[Any]) -> Iterator[Section]:
    def of_figure(name: str) -> Cells:
        return [("value", _figure(result, name)), _interval(result, name)]

    def of_class(part: Result[Any]) -> Cells:
        return [cell for name in _OF_A_CLASS for cell in (own(part, name), _interval(part, name))]

    def of_segment(part: Result[Any]) -> Cells:
        others = _others(part, "precision", "recall", "cost") or _others(part, "accuracy")
        flagged = [own(part, name) for name in _others(part, "flagged")]
        value = [own(part, "value"), _interval(part, "value")]
        return flagged + value + [own(part, name) for name in others]

    def own(part: Result[Any], name: str) -> tuple[str, str]:
        return spelled(part, name), _figure(part, name)

    return _sections(result, of_figure, of_class, of_segment)


def of_comparison(result: Result[Any]) -> Iterator[Section]:
    def of_figure(name: str) -> Cells:
        own = [(heading, _figure(model, name)) for heading, model in result._models.items()]
        return own + difference(result, name)

    def of_class(part: Result[Any]) -> Cells:
        return both(part, *_OF_A_CLASS) + difference(part, "f1", "F1 difference")

    def of_segment(part: Result[Any]) -> Cells:
        cells = both(part, *_others(part, "flagged"), "value") + difference(part, "value")
        return cells + [("cost difference", _figure(part, name)) for name in _others(part, "cost")]

    def both(part: Result[Any], *names: str) -> Cells:
        models = part._models.values()
        return [
            (spelled(part, name), " vs ".join(_figure(model, name) for model in models))
            for name in names
            if models
        ]

    def difference(part: Result[Any], name: str, heading: str = "difference") -> Cells:
        return [(heading, _figure(part, name)), _interval(part, name)]

    yield _verdict(result)
    yield from _sections(result, of_figure, of_class, of_segment)
    if result._models and (result.classes or result.segments):
        yield 'Pairs read "new vs baseline".'


def _verdict(result: Result[Any]) -> str:
    (low, high), name = result.intervals["value"], spelled(result, "value")
    if math.isnan(low):
        return f"The difference in {name} is undefined on these rows."
    if low > 0 or high < 0:
        side = "better" if low > 0 else "worse"
        return f"The new decisions are clearly {side} than the baseline in {name}."
    return f"There is no clear difference in {name}: the interval includes 0."


def _sections(
    result: Result[Any],
    of_figure: Callable[[str], Cells],
    of_class: Callable[[Any], Cells],
    of_segment: Callable[[Any], Cells],
) -> Iterator[Section]:
    # Keyed by heading, so that an objective which is also a plain figure is shown once.
    names = {spelled(result, name): name for name in result.intervals}
    figures = ([("", heading), *of_figure(name)] for heading, name in names.items())
    yield _table(figures, _size(result) + " *" * bool(result._caveat))
    if result.classes:
        yield _table(
            [("class", printable(label)), ("rows", f"{part._n_positives:,}"), *of_class(part)]
            for label, part in result.classes.items()
        )
    parts = [(segment_name(key), part) for key, part in result.segments.items()]
    parts.append((ALL, result))
    if result.segments:
        yield _table(
            [("segment", name + " *" * bool(part._caveat)), *_counts(part), *of_segment(part)]
            for name, part in parts
        )
    for caveat in dict.fromkeys(part._caveat for _, part in parts if part._caveat):
        yield f"* {caveat}"


def _size(result: Result[Any]) -> str:
    if result.n_rows is None:
        return ""
    if result._n_positives is None:
        return f"{result.n_rows:,} rows of {len(result.labels):,} classes"
    label = result.labels[1]
    kind = "positive" if label in (1, None) else f"positive ({printable(label)})"
    return f"{result.n_rows:,} rows, {result._n_positives:,} {kind}"


def _table(rows: Iterable[Cells], caption: str = "") -> Table:
    body = list(rows)
    headings = [heading for heading, _ in body[0]]
    return Table([headings, *([text for _, text in row] for row in body)], caption)


def _others(result: Result[Any], *names: str) -> list[str]:
    """Those of the figures that the result has, and that are not its objective."""
    return [name for name in names if name in result.intervals and name != result.objective]


def _counts(result: Result[Any]) -> Cells:
    counts = {"rows": result.n_rows, "positives": result._n_positives}
    return [(heading, f"{count:,}") for heading, count in counts.items() if count is not None]


def _figure(result: Result[Any], name: str) -> str:
    return _number(result, name, result._figures[name])


def _interval(result: Result[Any], name: str) -> tuple[str, str]:
    ends = [_number(result, name, end) for end in result.intervals[name] if not math.isnan(end)]
    return f"{100 * result.confidence:g}% interval", " to ".join(ends)


def _number(result: Result[Any], name: str, number: float) -> str:
    if math.isnan(number):
        return "undefined"
    digits = 4 if name in ("fpr", "specificity", "accuracy", "flagged") else 3
    sign = "+" if result._FIGURE == "difference" else "-"
    return f"{number:{sign},.{2 if name == 'cost' else digits}f}"
