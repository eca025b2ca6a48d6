"""Print the tables of docs/performance.md, and draw the README's chart."""

import argparse
import tempfile
from pathlib import Path

from benchmarks.report import print_machine
from benchmarks.speed import cold, predicting, search, training

CHART = Path(__file__).parents[2] / "docs" / "images" / "speed.png"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="small inputs, to see that it works")
    parser.add_argument("--only", nargs="+", choices=["search", "cold", "training", "predicting"])
    options = parser.parse_args()
    print_machine("numpy", "numba", "scikit-learn", "xgboost", "lightgbm", "catboost")
    with tempfile.TemporaryDirectory() as scratch:
        chart = Path(scratch, CHART.name) if options.quick else CHART
        parts = {
            "search": lambda quick: search.main(quick, chart),
            "cold": cold.main,
            "training": training.main,
            "predicting": predicting.main,
        }
        for name in options.only or parts:
            parts[name](options.quick)


if __name__ == "__main__":
    main()
