"""The user's labels: which classes there are, and which of two is the positive one."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .._engine.rows import Rows
from .._types import Array, Label
from .categories import factorize_whole, is_ordered, two_values
from .inputs import as_numbers, check_lengths, check_weights, read_column, require_no_nan
from .tables import shown
from .warnings import warn

MAX_CLASSES = 2000  # A confusion table then takes 32 MB.
_COMMON_SHARE = 0.6  # Below this the classes are about even, and neither is the likelier positive.

# The negative label and the positive one. None stands for one that is not known.
Pair = tuple[Label, Label]


class Labels(NamedTuple):
    classes: list[Any]
    codes: Array  # Each row's place among the classes.

    def among(self, classes: Sequence[Any], name: str, mend: str) -> Array:
        """Each row's place among other `classes`, which must include these."""
        places = {label: place for place, label in enumerate(classes)}
        if unknown := [key for key in self.classes if key not in places]:
            raise ValueError(
                f"{name} has {shown(unknown)}, but the labels are {shown(classes)}. {mend}"
            )
        new = [places[key] for key in self.classes]
        return self.codes if new == list(range(len(new))) else np.array(new, np.intp)[self.codes]


def read_labels(values: ArrayLike, name: str = "y_true", *, keep_order: bool = False) -> Labels:
    """The classes that occur, sorted as models sort them. Missing values raise.

    With `keep_order`, an ordered categorical keeps its own order.
    """
    return Labels(*factorize_whole(values, name, sort=not (keep_order and is_ordered(values))))


def read_label_list(labels: ArrayLike) -> list[Any]:
    """The user's `labels`, in the user's order."""
    classes, codes = read_labels(labels, "labels")
    if len(classes) < len(codes):
        raise ValueError(f"labels names a class twice: {shown([classes[c] for c in codes])}.")
    return [classes[code] for code in codes]


def check_classes(classes: Sequence[Any], name: str = "y_true") -> None:
    """Refuse values that cannot be meant as classes."""
    if any(isinstance(label, float) and 0 < label < 1 for label in classes):
        raise ValueError(
            f"{name} has soft labels, {shown(classes)}. Round them to 0 and 1, and check that the "
            "labels are the first argument."
        )
    if len(classes) > MAX_CLASSES:
        raise ValueError(
            f"{name} has {len(classes):,} labels, and at most {MAX_CLASSES:,} are supported. Merge "
            "the rarest ones."
        )


def are_numbered(classes: Sequence[Any]) -> bool:
    """Whether two classes are spelled so that 1 is the positive one."""
    return set(classes) <= {0, 1} or set(classes) <= {-1, 1}


def negative_and_positive(classes: Sequence[Any], pos_label: Label) -> Pair:
    """For rows that have these classes. One of the two may be absent."""
    if np.ndim(pos_label) != 0:  # type: ignore[arg-type]
        raise TypeError(f"pos_label must be one label, but got {pos_label!r}.")
    if len(classes) > 2:
        check_classes(classes[:MAX_CLASSES])
        raise ValueError(
            f"y_true has more than two labels, {shown(classes)}, but one threshold serves a binary "
            "problem. For a multiclass one, call best_class_thresholds with a column of scores for "
            "each class. For one class against the rest, pass y_true == that_class."
        )
    if pos_label is None and not are_numbered(classes):
        check_classes(classes)
        raise ValueError(
            f"y_true has the labels {shown(classes)}. Labels must be 0 and 1, -1 and 1, or "
            "booleans. For two other values, say which one is positive with pos_label=."
        )
    positive = 1 if pos_label is None else plain(pos_label)
    others = [label for label in classes if label != positive]
    # A lone label that is not pos_label is the negative class, unless it could be a misspelling.
    is_misspelt = any(isinstance(label, str) != isinstance(positive, str) for label in others)
    if len(others) > 1 or (is_misspelt and positive not in classes):
        raise ValueError(
            f"pos_label={pos_label!r} is not among the labels in y_true, {shown(classes)}. Pass "
            "one of them."
        )
    own = [label for label in classes if label == positive]
    return others[0] if others else None, own[0] if own else positive


def positive_column(classes: Sequence[Any], pos_label: Label) -> int:
    """The place of the positive class among a model's two: by default 1, or else the last."""
    if pos_label is None:
        return list(classes).index(1) if are_numbered(classes) else 1
    if np.ndim(pos_label) != 0 or pos_label not in classes:  # type: ignore[arg-type]
        raise ValueError(
            f"pos_label={pos_label!r} is not among the labels that the model knows, "
            f"{shown(classes)}. Pass one of them. XGBoost, regressors and a VotingClassifier's "
            "members know only the numbers 0 and 1."
        )
    return list(classes).index(pos_label)


def check_default_positive(negative: Label, positive: Label, share: float) -> None:
    """For a choice that is about one class. `share` of the rows have the default positive label.

    With "fraud" and "ok", the default would quietly tune the recall of "ok".
    """
    doubt = (
        f"The result depends on which of {[negative, positive]} is positive, and the default, "
        f"{positive!r}, is the commoner one. Pass pos_label={negative!r} or pos_label={positive!r}."
    )
    if share > 0.5 and not are_numbered([negative, positive]):
        raise ValueError(doubt)
    if share > _COMMON_SHARE:
        warn(f'{doubt} A label encoder numbers labels in sorted order, so "ok" after "fraud".')


def refuse_pos_label(pos_label: Label, n_classes: int) -> None:
    if pos_label is not None:
        raise ValueError(
            f"pos_label is for two classes, but there are {n_classes}. Leave it out, or take one "
            f"class against the rest, with y == {pos_label!r}."
        )


def plain(label: Any) -> Label:
    return label.item() if isinstance(label, np.generic) else label  # type: ignore[no-any-return]


def read_rows(
    y_true: ArrayLike,
    y_score: ArrayLike,
    sample_weight: ArrayLike | None = None,
    pos_label: Label = None,
    *,
    allow_empty: bool = False,
) -> tuple[Rows, Pair]:
    """Rows of two classes. Plain arrays' values are left to the engine or to `check_values`."""
    labels, scores = read_column(y_true, "y_true"), read_column(y_score, "y_score")
    weights = None if sample_weight is None else read_column(sample_weight, "sample_weight")
    check_lengths(len(labels), y_score=scores, sample_weight=weights)
    if len(labels) == 0 and not allow_empty:
        raise ValueError("y_true and y_score have no rows. Pass at least one.")
    if weights is not None:
        weights = as_numbers(weights, "sample_weight")
    scores = as_numbers(scores, "y_score")

    if pos_label is None and labels.dtype.kind in "fiub":
        pair: Pair = negative_number(labels), True if labels.dtype.kind == "b" else 1
    else:
        pair = negative_and_positive(_classes_in(labels), pos_label)
        labels = np.asarray(labels == pair[1])
    return Rows(scores, _as_bytes(labels) if labels.dtype.kind == "b" else labels, weights), pair


def negative_number(labels: Array) -> Label:
    """0, -1 or False. The first rows mostly tell, which saves a pass over all."""
    lowest = min(labels[:16].tolist(), default=1)
    if lowest == 1:
        lowest = labels.min(initial=1).item()
    return None if lowest not in (0, -1) else lowest if lowest is False else int(lowest)


def _classes_in(labels: Array) -> list[Any]:
    return two_values(labels) or read_labels(labels).classes


def _as_bytes(flags: Array) -> Array:
    """Any byte but 0 is true, and NumPy 1.24's comparisons write 254."""
    view = flags.view(np.uint8)
    return view if view.max(initial=0) <= 1 else np.minimum(view, 1)


def check_values(rows: Rows) -> None:
    """Raise for the first bad value. The engine finds the same faults, but cannot name them."""
    require_no_nan(rows.scores)
    negative_and_positive(_classes_in(rows.labels), None)
    check_weights(rows.weights)
