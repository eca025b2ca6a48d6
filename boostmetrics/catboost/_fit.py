"""Training one fold of the classifier with a CatBoostClassifier."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import Any

import numpy as np
from catboost import CatBoostClassifier, Pool
from catboost.core import log_fixup

from .._core.options import without
from .._core.scores import sigmoid
from .._serving.host import plain_type
from .._training.logger import Logger
from .._training.trainer import AfterRound, Fold, Settings, as_columns, with_class_0_scaled
from .._types import Array, Label
from ._booster import ONE_AGAINST_ALL, rescales_trees, shrink

TAKES_ANY_LABELS = True
STOPPING_PARAMS = "early_stopping_rounds", "od_type", "od_wait", "od_pval"
# Each of these would stop the training, cut the model, or keep a round's scores from the relay.
_REPLACED_PARAMS = (
    *STOPPING_PARAMS,
    "use_best_model",
    "best_model_min_trees",
    "metric_period",
    "eval_metric",
    "eval_fraction",
)
# The folds would overwrite each other's files, and resume from each other's snapshots.
_FILE_PARAMS = "save_snapshot", "snapshot_file", "output_borders", "plot", "plot_file"
FEATURE_KINDS = "cat_features", "text_features", "embedding_features"


class _Relay:
    """A metric and a callback in one: only the first sees scores, and only the second can stop."""

    no_jit = True

    def __init__(self, n_held: int, options: dict[str, Any], after_round: AfterRound) -> None:
        self._n_held, self._after_round = n_held, after_round
        self._is_one_against_all = ONE_AGAINST_ALL in map(
            options.get, ("loss_function", "objective")
        )
        names = options.get("class_names")
        self._sorted = np.s_[:] if names is None else np.argsort(names)
        self._scores: Array | None = None

    def evaluate(self, approxes: Any, target: Any, weight: Any) -> tuple[float, float]:
        # The training rows come first, so the held-out ones are noted last even if as many.
        if len(target) == self._n_held:
            margins = np.column_stack(approxes) if len(approxes) > 1 else np.asarray(approxes[0])
            scores = sigmoid(margins) if self._is_one_against_all else as_columns(margins, True)
            self._scores = scores[:, self._sorted]
        return 0.0, 1.0

    def get_final_error(self, error: float, weight: float) -> float:
        return error

    def is_max_optimal(self) -> bool:
        return True

    def after_iteration(self, info: Any) -> bool:
        return self._after_round(self._scores)

    def __deepcopy__(self, memo: Any) -> "_Relay":
        return self  # CatBoost copies its metric, but not its callbacks.


@contextmanager
def side_by_side() -> Iterator[Settings]:
    # The first thread in CatBoost owns its log, and in 1.2.3 any other that outlasts it raises.
    with log_fixup():
        yield nullcontext


def unfitted_copy(model: Any) -> Any:
    # CatBoost's get_params returns copies, which `clone` takes for a faulty constructor.
    return plain_type(model)(**model.get_params())


def has_rounds(model: Any) -> bool:
    return bool(model.get_params().get("task_type") != "GPU")  # It takes no callbacks there.


def favouring(model: Any, fold: Fold, positive: Label) -> Fold:
    options = model.get_params()
    if positive == class_order(options, fold.y)[-1]:
        return fold
    return with_class_0_scaled(fold, options.get("scale_pos_weight"))


def train(model: Any, fold: Fold, like: Any, after_round: AfterRound) -> Any:
    X, labels, params, held, overrides = fold
    own = without(model.get_params(), _REPLACED_PARAMS)
    options = without(own, _FILE_PARAMS) | {"allow_writing_files": False, **overrides}
    # The folds would print their rounds interleaved.
    options |= {"logging_level": "Silent", "verbose": None, "silent": None}
    if like is not None:  # The automatic rate depends on the rows, and on having held-out ones.
        options |= {"learning_rate": like.learning_rate_, "eta": None}
    order = class_order(options, labels)
    if order != np.unique(labels).tolist() or options.get("class_names") is not None:
        options["class_names"] = order
    relay = _Relay(0 if held is None else len(held[1]), options, after_round)
    callbacks = [each for each in params.get("callbacks") or () if not isinstance(each, Logger)]
    params = without(params, _REPLACED_PARAMS + _FILE_PARAMS) | {"callbacks": [*callbacks, relay]}
    # A Pool, which only a drop-in passes, holds its own labels and weights.
    y = None if isinstance(X, Pool) else labels
    params = without(params, ["sample_weight"]) if y is None else params
    if held is None:
        return _with_params(type(model)(**options).fit(X, y, **params), own)
    fitted = type(model)(**options, eval_metric=relay, use_best_model=False)
    fitted.fit(X, y, eval_set=_eval_set(held, options | params), **params)
    del fitted.get_metadata()["training"]  # The relay's made-up log, with its best round.
    return _with_params(fitted, own)


def class_order(options: dict[str, Any], y: Array) -> list[Label]:
    """The labels as CatBoost numbers them. It puts "2" before "10", if all spell numbers."""
    names, weights = options.get("class_names"), options.get("class_weights")
    if names is not None:
        return np.asarray(names).tolist()  # type: ignore[no-any-return]
    if isinstance(weights, dict):
        return list(weights)
    labels: list[Any] = np.unique(y).tolist()
    try:
        return sorted(labels, key=float)
    except (TypeError, ValueError):
        return labels


def _eval_set(held: tuple[Any, Array], params: dict[str, Any]) -> Any:
    """A training with a baseline demands one here too. It is 0, since `predict` has none."""
    if isinstance(held[0], Pool):
        return held[0]
    if params.get("baseline") is None:
        return held
    kinds = {name: params.get(name) for name in FEATURE_KINDS}
    return Pool(
        *held, baseline=np.zeros((len(held[1]), *np.shape(params["baseline"])[1:])), **kinds
    )


def _with_params(model: Any, params: dict[str, Any]) -> Any:
    """A fitted model refuses `set_params`, so they are replaced in its pickled state."""
    plain = type(model)()
    plain.__setstate__(without(model.__getstate__(), model.get_params()) | params)
    return plain


def gives_margins(model: Any) -> bool:
    return False


def quick_probabilities(model: Any, rows: Array) -> Array | None:
    if type(model) is not CatBoostClassifier or model.get_cat_feature_indices():
        return None
    return np.asarray(model.predict_proba(rows, thread_count=1))


def rounds_in(model: Any) -> int:
    return int(model.tree_count_)


def cut(model: Any, n_rounds: int) -> bool:
    if rescales_trees(model) or not shrink(model, n_rounds):
        return False
    model.get_feature_importance()  # Renews `feature_importances_`, which `fit` has cached.
    return True
