"""What can be learnt about a booster through its public interface."""

import re
from collections.abc import Callable
from typing import Any, NamedTuple

import lightgbm as lgb
import numpy as np

from .._training.metric import Evaluation
from .._types import Array
from ._metric import evaluation_of

RECORD_ATTRIBUTE = "boostmetrics_"
FINGERPRINT_PRECISION = 1e-12


class Kind(NamedTuple):
    boosting: str
    linear_trees: bool
    objective: str  # As in the model file, such as "binary sigmoid:1"; "" if it was custom.

    @property
    def drops_trees(self) -> bool:
        """DART rescales earlier trees in every round, so a model cannot be cut back."""
        return self.boosting == "dart"

    @property
    def gives_probabilities(self) -> bool:
        return self.objective.startswith(("binary", "cross_entropy", "multiclass"))

    def unrounded_sigmoid(self, params: dict[str, Any]) -> float | None:
        """The `sigmoid` parameter, if the model's text has lost some of its digits."""
        name, _, written = self.objective.partition(" sigmoid:")
        slope = float(params.get("sigmoid", 1))
        return slope if name == "binary" and slope != float(written) else None

    def tolerance(self, *, own_link: bool) -> float:
        """How far predictions may lie from the scores that a metric saw.

        The threshold is one of those scores, so its own row would be lost to the least difference.
        These models add the same terms in another order when they predict.
        """
        return 1e-12 if own_link or self.linear_trees or self.boosting in ("dart", "rf") else 0.0

    def link(self, sigmoid: float | None = None) -> Callable[[Array], Array]:
        """The map from raw scores to predictions, for where `Booster.predict` would differ."""
        name, _, written = self.objective.partition(" sigmoid:")
        if name in ("binary", "cross_entropy"):
            return lambda raw: np.exp(-np.logaddexp(0, -(sigmoid or float(written or 1)) * raw))
        if name in ("", "custom", "regression", "regression_l1", "huber", "fair", "quantile"):
            return lambda raw: raw
        raise ValueError(
            f"An init_score cannot be applied to new rows under the objective {name!r}. Use the "
            "binary, cross_entropy or a custom objective, or no init_score."
        )


def kind_of(booster: lgb.Booster) -> Kind:
    # The model text has every parameter under its main name, whatever alias the user chose.
    text = booster.model_to_string(num_iteration=1)

    def find(pattern: str) -> str:
        return match[1] if (match := re.search(pattern, text, re.MULTILINE)) else ""

    boosting, linear = find(r"^\[boosting: (\w+)\]$"), find(r"^\[linear_tree: (\d)\]$")
    return Kind(boosting, linear == "1", find(r"^objective=(.*)$"))


def fingerprint(booster: lgb.Booster, n_rounds: int, known: tuple[int, float] = (0, 0.0)) -> float:
    """The sum of the first leaf of each tree in `n_rounds` rounds, given that of `known` rounds."""
    per_round, total = booster.num_model_per_iteration(), known[1]
    for tree in range(known[0] * per_round, n_rounds * per_round):
        total += booster.get_leaf_output(tree, 0)
    return total


def evaluate(booster: lgb.Booster, dataset: lgb.Dataset) -> Evaluation:
    """One of the booster's sets as a metric sees it. The scores hold only until the next round."""
    seen: list[Evaluation] = []

    def capture(predictions: Array, _: lgb.Dataset) -> Any:
        seen.append(evaluation_of(dataset, predictions))
        return []

    booster.eval(dataset, "", capture)
    return seen[0]
