"""Pictures of thresholds, on matplotlib. Nothing here shows a figure or changes a global style."""

from .._optional import require as _require

_require("matplotlib", "boostmetrics.plot", "plot")

from ._curves import mcc, precision_recall, roc  # noqa: E402
from ._decisions import confusion, scores  # noqa: E402
from ._figures import animate_roc, report  # noqa: E402
from ._history import history  # noqa: E402

__all__ = [
    "animate_roc",
    "confusion",
    "history",
    "mcc",
    "precision_recall",
    "report",
    "roc",
    "scores",
]
