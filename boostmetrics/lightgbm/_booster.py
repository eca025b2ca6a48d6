"""What can be learnt about a booster through its public interface."""

import os
import re
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import lightgbm as lgb
import numpy as np

from .._core.inputs import as_numbers, to_array
from .._core.scores import sigmoid as sigmoid_of
from .._core.scores import softmax
from .._serving.host import wrong_model_error
from .._serving.memo import Memo
from .._serving.rule import Rule
from .._training.eval_sets import EvalSet
from .._types import Array
from ._frames import training_set, version_of

# It holds the record while a training runs. In pickles of releases up to 0.3 it is still there.
RECORD_ATTRIBUTE = "boostmetrics_"
_THREAD_PARAMS = "num_threads", "num_thread", "nthread", "nthreads", "n_jobs"


class Kind(NamedTuple):
    boosting: str
    linear_trees: bool
    objective: str  # As in the model file, such as "binary sigmoid:1"; "" if it was custom.

    @property
    def drops_trees(self) -> bool:
        """DART rescales earlier trees in every round, so a model cannot be cut back."""
        return self.boosting == "dart"

    @property
    def is_custom(self) -> bool:
        return self.objective in ("", "custom")

    @property
    def is_ruined_by_scoring_training_set(self) -> bool:
        return self.drops_trees and self.is_custom

    @property
    def averages_trees(self) -> bool:
        return self.boosting == "rf"

    @property
    def gives_probabilities(self) -> bool:
        return self.objective.startswith(("binary", "cross_entropy", "multiclass"))

    @property
    def gives_raw_scores(self) -> bool:
        plain = "regression", "regression_l1", "huber", "fair", "quantile"
        return self.is_custom or self.objective in plain

    def unrounded_sigmoid(self, params: dict[str, Any]) -> float | None:
        """The `sigmoid` parameter, if the model's text has lost some of its digits."""
        name, _, written = self.objective.partition(" sigmoid:")
        slope = float(params.get("sigmoid", 1))
        return slope if name == "binary" and slope != float(written) else None

    def link(self, sigmoid: float | None = None) -> Callable[[Array], Array]:
        """The map from raw scores to predictions, for where `Booster.predict` would differ."""
        name, _, written = self.objective.partition(" sigmoid:")
        if name in ("binary", "cross_entropy"):
            return lambda raw: sigmoid_of((sigmoid or float(written or 1)) * raw)
        if name.startswith("multiclass "):
            return softmax
        if self.gives_raw_scores:
            return lambda raw: raw
        raise ValueError(
            f"An init_score cannot be applied to new rows under the objective {name!r}. Use the "
            "binary, cross_entropy, multiclass or a custom objective, or no init_score."
        )


def sections_of(text: str) -> tuple[str, str, str]:
    """A model's header, trees and ending. The ending has a line such as "Tree=5" for each column.

    No column's name has a space, so none can be mistaken for the end of the trees.
    """
    end = text.index("\nend of trees")
    start = match.start() if (match := re.search(r"^Tree=0$", text[:end], re.MULTILINE)) else end
    return text[:start], text[start:end], text[end:]


def booster_of(model: Any) -> lgb.Booster:
    if isinstance(model, lgb.Booster):
        return model
    if isinstance(model, lgb.LGBMModel):
        return model.booster_
    if isinstance(model, lgb.CVBooster):
        raise TypeError("After lgb.cv, train a final model, and attach the logger's `best` to it.")
    raise wrong_model_error("a LightGBM Booster or a fitted estimator", model)


_kinds: Memo[Kind] = Memo()


def kind_of(booster: lgb.Booster) -> Kind:
    return _kinds.get(booster, version_of(booster), partial(_read_kind, booster))


def _read_kind(booster: lgb.Booster) -> Kind:
    # The model text has every parameter under its main name, whatever alias the user chose.
    header, _, ending = sections_of(text_of(booster, 1))

    def find(pattern: str, text: str = ending) -> str:
        return match[1] if (match := re.search(pattern, text, re.MULTILINE)) else ""

    boosting, linear = find(r"^\[boosting: (\w+)\]$"), find(r"^\[linear_tree: (\d)\]$")
    return Kind(boosting, linear == "1", find(r"^objective=(.*)$", header))


def threads_of(booster: lgb.Booster) -> int:
    """Those of its training, which `Booster.predict` does not inherit. 0 is OpenMP's default.

    More threads than the user asked for can hang a process that was forked.
    """
    given = (booster.params[name] for name in _THREAD_PARAMS if booster.params.get(name))
    n_threads = int(next(given, 0))
    # A finished model may come from a larger machine.
    return min(n_threads, os.cpu_count() or 1) if training_set(booster) is None else n_threads


def threads_for_few_rows(booster: lgb.Booster) -> int:
    """One will do. But a booster that trains on does so with the count of the latest call."""
    return 1 if training_set(booster) is None else threads_of(booster)


def text_of(booster: lgb.Booster, n_rounds: int) -> str:
    """`model_to_string` takes no thread count, and uses that of the latest call to any booster."""
    if training_set(booster) is None:
        row = np.zeros((1, booster.num_feature()))
        booster.predict(row, num_iteration=1, num_threads=threads_of(booster))
    return booster.model_to_string(num_iteration=n_rounds)


def sum_of_leaves(
    booster: lgb.Booster, n_rounds: int, known: tuple[int, float] = (0, 0.0)
) -> float:
    """The sum of the first leaf of each tree in `n_rounds` rounds, given that of `known` rounds."""
    per_round, total = booster.num_model_per_iteration(), known[1]
    for tree in range(known[0] * per_round, n_rounds * per_round):
        total += booster.get_leaf_output(tree, 0)
    return total


def outline(booster: lgb.Booster) -> list[float]:
    """A fingerprint with no loop in Python, for a model that rescales its trees in each round."""
    return [booster.lower_bound(), booster.upper_bound(), booster.get_leaf_output(0, 0)]


def last_round_found_no_split(booster: lgb.Booster) -> bool:
    text = booster.model_to_string(start_iteration=booster.current_iteration() - 1, num_iteration=1)
    return "\nnum_leaves=1\n" in sections_of(text)[1]


def scores_of(predict: Callable[..., Any], kind: Kind, rule: Rule, init_score: Any) -> Array:
    """The scores that `rule` applies to. `predict` is the host's own, with the rows filled in."""
    predict = partial(predict, num_iteration=rule.n_rounds)
    if rule.record.margin and kind.gives_probabilities:
        return np.asarray(predict(raw_score=True))
    if not (rule.record.offset or rule.record.sigmoid):
        return np.asarray(predict())
    raw = np.asarray(predict(raw_score=True))
    if kind.averages_trees:  # A forest's raw score is the sum, though its predictions use the mean.
        raw = raw / rule.n_rounds
    return kind.link(rule.record.sigmoid)(_add(raw, init_score) if rule.record.offset else raw)


def _add(raw: Array, init_score: Any) -> Array:
    if init_score is None:
        raise ValueError(
            "The threshold was tuned on scores that included an init_score, and data has none. "
            "Pass lgb.Dataset(X, init_score=...)."
        )
    # With several classes, LightGBM lists one class's offsets after another's.
    offsets = as_numbers(to_array(init_score, "init_score").ravel("F"), "init_score")
    if offsets.size != raw.size:
        raise ValueError(
            f"data has {raw.size} scores but {offsets.size} in init_score. Match them."
        )
    return np.asarray(raw + offsets.reshape(raw.shape, order="F"))


def eval_set_of(dataset: lgb.Dataset, predictions: Array) -> EvalSet:
    labels, weights = dataset.get_label(), dataset.get_weight()
    if labels is None:
        raise ValueError("An evaluation set has no labels. Pass lgb.Dataset(X, label=y).")
    return EvalSet(
        np.asarray(labels), predictions, None if weights is None else np.asarray(weights)
    )


def current_scores(booster: lgb.Booster, dataset: lgb.Dataset) -> Array:
    """Those of one of the booster's sets, as a metric sees them. The next round overwrites them."""
    seen: list[Array] = []

    def capture(predictions: Array, _: lgb.Dataset) -> Any:
        seen.append(predictions)
        return []

    booster.eval(dataset, "", capture)
    return seen[0]
