"""Which of a model's columns a point's labels stand for, if the point was tuned elsewhere."""

from collections.abc import Sequence
from dataclasses import replace

from .._core.labels import are_numbered, read_labels
from .._core.multiclass_point import MulticlassPoint, Point
from .._core.point import OperatingPoint
from .._core.tables import shown
from .._types import Label
from .rule import Rule


def in_columns_of(point: Point, classes: Sequence[Label] | None, earlier: Rule | None) -> Point:
    """`classes` are the model's labels. One without any may have kept them in its `earlier` point.

    A model that knows only class numbers takes on the point's labels.
    """
    names = classes or (earlier and _kept_names(earlier.point, point))
    numbers = [*range(len(point.labels))]
    if isinstance(point, MulticlassPoint):
        _check_order(point, names or numbers)
        return point._named(names or point.labels)
    # Labels that only came with an attached point do not change what the model was trained on.
    were_trained_on = classes or (earlier and earlier.record.dataset is not None)
    is_named = not are_numbered(_known_labels(point))
    own = names if names and (were_trained_on or is_named) else numbers
    point = replace(point, column=_column_of(point, own))
    return point._named(names or point._classes())


def _known_labels(point: Point) -> list[Label]:
    return [label for label in point.labels if label is not None]


def _kept_names(earlier: Point, point: Point) -> Sequence[Label] | None:
    """The earlier point's labels, unless they are only numbers, or the new point has others."""
    names, given = earlier._classes(), _known_labels(point)
    fits = set(given) <= set(names) or are_numbered(given) or given == [*range(len(names))]
    return names if fits and set(names) != {*range(len(names))} else None


def _check_order(point: MulticlassPoint, own: Sequence[Label]) -> None:
    numbers = [*range(len(own))]
    # Either may be the columns' numbers, which stand for the other's labels.
    is_renamed = list(own) == numbers and set(point.labels) != set(own)
    if list(point.labels) not in (list(own), numbers) and not is_renamed:
        raise ValueError(
            f"The point has the labels {shown(point.labels)}, but the model's columns are "
            f"{shown(own)}. Tune it with labels=model.classes_."
        )


def _column_of(point: OperatingPoint, own: Sequence[Label]) -> int:
    """The column of the point's positive class. `own` has the model's label for each column."""
    known = _known_labels(point)
    for spell in (lambda label: label), str:  # CatBoost reads the labels of a file as text.
        if point.pos_label is not None and all(spell(label) in own for label in known):
            return own.index(spell(point.pos_label))
    if point.column is not None and (are_numbered(known) or are_numbered(own)):
        return point.column
    if point.pos_label is None:
        if are_numbered(own) and own[1] != 1:
            raise ValueError(
                f"The model has its classes in the order {shown(own)}, and the point does not say "
                "which one it flags. Tune it with pos_label=."
            )
        return 1
    if are_numbered(own):
        if are_numbered(known):  # One has -1 where the other has 0.
            return own.index(1) if point.pos_label == 1 else 1 - own.index(1)
        # Read as a flag or as a place in sorted order, 1 is then the positive class.
        if len(known) == 2 and read_labels(known).classes[1] == point.pos_label:  # type: ignore[arg-type]
            return own.index(1)
    doubt = (
        " The numbers could be flags for the positive class, or the labels' places in sorted order."
        if are_numbered(own) or are_numbered(known)
        else ""
    )
    raise ValueError(
        f"The point has the labels {shown(known)}, but the model has {shown(own)}.{doubt} Tune it "
        "on the labels that the model was trained on, and name the positive one with pos_label=."
    )
