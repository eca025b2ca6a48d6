"""Pictures of thresholds, on matplotlib. Nothing here shows a figure or changes a global style."""

from .._core.optional import needing as _needing

with _needing("matplotlib", "boostmetrics.plot", "plot"):
    import matplotlib as _matplotlib  # noqa: F401

from ._confusion import confusion
from ._curves import mcc, precision_recall, roc
from ._figures import animate_roc, report
from ._history import history
from ._scores import scores
from ._segments import segments

__all__ = [
    "animate_roc",
    "confusion",
    "history",
    "mcc",
    "precision_recall",
    "report",
    "roc",
    "scores",
    "segments",
]
