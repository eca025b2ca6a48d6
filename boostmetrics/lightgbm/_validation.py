"""Whether a validation set can give the scores that the model will, and how to predict its rows."""

import reprlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import lightgbm as lgb
import numpy as np

from .._core.inputs import frame_columns
from .._training.offsets import varies_by_row
from .._types import Array
from ._booster import threads_of

_BINARY_FILE_START = b"______LightGBM_Binary_File_Token______"


class Columns(NamedTuple):
    names: list[str] | None
    width: int | None  # None for sparse rows, which may leave out their last columns of zeros.


# A `Dataset` frees its rows, and a validation set may take the training set's names.
_columns: WeakKeyDictionary[lgb.Dataset, Columns] = WeakKeyDictionary()


def note_columns(dataset: lgb.Dataset) -> None:
    if dataset.data is not None:
        _columns[dataset] = _columns_in(dataset.data)


def _columns_in(data: Any) -> Columns:
    if (names := frame_columns(data)) is not None:
        return Columns([str(name).replace(" ", "_") for name in names], len(names))
    first = data[0] if isinstance(data, list) and data else data
    is_matrix = isinstance(first, np.ndarray) and first.ndim == 2
    return Columns(None, first.shape[1] if is_matrix else None)


def _columns_of(dataset: lgb.Dataset, raw: Any) -> Columns:
    if raw is not None:
        return _columns_in(raw)
    return _columns.get(dataset) or Columns(dataset.get_feature_name(), None)


def require_same_columns(name: str, rows: lgb.Dataset, raw: Any, training: lgb.Dataset) -> None:
    """LightGBM reads a validation set's columns by position, whatever their names and number."""
    given, width = _columns_of(rows, raw)
    trained = training.get_feature_name()
    known = [trained, _columns_of(training, None).names or trained]  # feature_name= may rename.
    if given and given not in known and any(set(given) & set(names) for names in known):
        raise ValueError(
            f"The evaluation set {name!r} has the columns {reprlib.repr(given)}, but the training "
            f"rows have {reprlib.repr(known[1])}. LightGBM takes them by position. Pass the "
            "training's columns in their order, as in X_valid[X_train.columns]."
        )
    if width not in (None, len(trained)):
        raise ValueError(
            f"The evaluation set {name!r} has {width} columns, but the training rows have "
            f"{len(trained)}. Pass the training's columns, in their order."
        )


def has_offset(rows: lgb.Dataset) -> bool:
    init_score = rows.get_init_score()
    return init_score is not None and bool(np.asarray(init_score).any())


def require_offset_like(name: str, rows: lgb.Dataset, training: lgb.Dataset) -> None:
    """An offset that is the same for all rows does no harm, since the threshold absorbs it."""
    offsets = training.get_init_score()
    if offsets is None or rows.get_init_score() is not None:
        return
    if varies_by_row(np.asarray(offsets).reshape(training.num_data(), -1, order="F")):
        raise ValueError(
            f"The training rows have an init_score, but the evaluation set {name!r} has none, so "
            "its scores lack what the trees were fitted on top of. Give it one too: "
            "lgb.Dataset(..., init_score=...), or eval_init_score= in an estimator's fit. If you "
            "will predict without the offset, pass zeros."
        )


def can_predict(raw: Any, rows: lgb.Dataset) -> bool:
    """Whether `raw` holds these rows. A subset may be left with all of its parent's."""
    if isinstance(raw, str | Path):
        with open(raw, "rb") as file:
            is_binned = file.read(len(_BINARY_FILE_START)) == _BINARY_FILE_START
        return not is_binned and rows.used_indices is None
    if raw is None:
        return False
    parts = _parts(raw, rows.num_feature())
    lengths = (part.shape[0] if hasattr(part, "shape") else len(part) for part in parts)
    return bool(sum(lengths) == rows.num_data())


def predict_raw(booster: lgb.Booster, raw: Any, params: dict[str, Any], **options: Any) -> Array:
    """`Booster.predict` for all that a `Dataset` takes, on as many threads as the training had."""
    options["num_threads"] = threads_of(booster)
    options["predict_disable_shape_check"] = True  # Sparse rows may be narrower.
    options["data_has_header"] = any(
        str(params.get(name)).lower() == "true" for name in ("header", "has_header")
    )
    batches = _batches(_parts(raw, booster.num_feature()))
    return np.concatenate([booster.predict(batch, **options) for batch in batches])


def _parts(raw: Any, width: int) -> list[Any]:
    if not isinstance(raw, list):
        return [raw]
    # Older releases flatten the arrays of a list in place.
    return [part.reshape(-1, width) if getattr(part, "ndim", 2) == 1 else part for part in raw]


def _batches(parts: list[Any]) -> Iterator[Any]:
    for part in parts:
        if isinstance(part, lgb.Sequence):
            for start in range(0, len(part), part.batch_size):
                yield np.asarray(part[start : min(start + part.batch_size, len(part))])
        elif getattr(part, "format", None) in ("coo", "lil", "dok", "bsr", "dia"):
            yield part.tocsr()  # LightGBM would do so too, with a warning.
        else:
            yield part
