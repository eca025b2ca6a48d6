"""Print the tables of docs/performance.md, and draw its chart."""

import argparse
import tempfile
from pathlib import Path

from benchmarks.report import print_machine
from benchmarks.speed import cold, predicting, search, training

CHART = Path(__file__).parents[2] / "docs" / "images" / "speed.png"
PARTS = "whole", "rounds", "search", "first", "predicting"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="small inputs, to see that it works")
    parser.add_argument("--only", nargs="+", choices=PARTS)
    options = parser.parse_args()
    print_machine("numpy", "numba", "scikit-learn", "xgboost", "lightgbm", "catboost")
    with tempfile.TemporaryDirectory() as scratch:
        chart = Path(scratch, CHART.name) if options.quick else CHART
        parts = {
            "whole": cold.whole_trainings,
            "rounds": training.main,
            "search": lambda quick: search.main(quick, chart),
            "first": cold.first_calls,
            "predicting": predicting.main,
        }
        for name in options.only or PARTS:
            parts[name](options.quick)


if __name__ == "__main__":
    main()
