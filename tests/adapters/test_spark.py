"""PySpark in local mode on 127.0.0.1, with two workers. It needs Java."""

import sys

import class_cases
import numpy as np
import pytest
from hosts import TRAIN, WEIGHTED, XGB, assert_promise, logger

from boostmetrics import Cost, best_class_thresholds, best_threshold
from boostmetrics.xgboost import ThresholdMetric, operating_point

pytestmark = [pytest.mark.cluster, pytest.mark.timeout(280)]


@pytest.fixture(scope="module")
def spark(tmp_path_factory):
    from pyspark.sql import SparkSession

    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
        patch.setenv("PYSPARK_PYTHON", sys.executable)
        session = (
            SparkSession.builder.master("local[2]")
            .config("spark.driver.host", "127.0.0.1")
            .config("spark.driver.bindAddress", "127.0.0.1")
            .config("spark.ui.enabled", "false")
            .config("spark.sql.warehouse.dir", str(tmp_path_factory.mktemp("warehouse")))
            .getOrCreate()
        )
        yield session
        session.stop()


@pytest.mark.parametrize(
    ("options", "choice"),
    [
        ({}, {}),
        ({"weight_col": "weight"}, {"max_fpr": 0.02}),
        ({}, {"smooth": True}),
        ({"weight_col": "weight"}, {"smooth": True, "objective": Cost(1, 6)}),
    ],
)
def test_counts_equal_those_of_the_gathered_predictions(spark, options, choice):
    from pyspark.ml.linalg import Vectors
    from xgboost.spark import SparkXGBClassifier

    rows = [(Vectors.dense(x), int(y), 1.0, False) for x, y in zip(*TRAIN[:2], strict=True)]
    rows += [
        (Vectors.dense(x), int(y), float(w), True) for x, y, w in zip(*WEIGHTED[:3], strict=True)
    ]
    frame = spark.createDataFrame(rows, ["features", "label", "weight", "is_valid"])
    model = SparkXGBClassifier(
        num_workers=2,
        force_repartition=True,
        n_estimators=200,
        max_depth=3,
        validation_indicator_col="is_valid",
        custom_metric=ThresholdMetric(**choice),
        callbacks=[logger(XGB, 4)],
        **options,
    ).fit(frame)

    gathered = model.transform(frame.where("is_valid")).collect()
    expected = best_threshold(
        [row.label for row in gathered],
        [row.probability[1] for row in gathered],
        sample_weight=[row.weight for row in gathered] if options else None,
        **choice,
    )
    assert operating_point(model) == expected
    assert_promise(XGB, model, WEIGHTED if options else WEIGHTED._replace(weights=None))
    logged = model.training_summary.validation_objective_history[expected.objective]
    n_rounds = model.get_booster().num_boosted_rounds()
    assert n_rounds <= len(logged) - 4  # The patience also waits for the probabilities.
    assert "smooth" in choice or n_rounds == np.argmax(logged) + 1


def test_several_classes(spark):
    from pyspark.ml.linalg import Vectors
    from xgboost.spark import SparkXGBClassifier

    rows = [
        (Vectors.dense(x), int(y), part is class_cases.VALID)
        for part in (class_cases.TRAIN, class_cases.VALID)
        for x, y in zip(*part[:2], strict=True)
    ]
    model = SparkXGBClassifier(
        num_workers=2,
        force_repartition=True,
        n_estimators=12,
        validation_indicator_col="is_valid",
        custom_metric=ThresholdMetric("f1"),
        callbacks=[logger(XGB, 3)],
    ).fit(spark.createDataFrame(rows, ["features", "label", "is_valid"]))
    x, y = class_cases.VALID[:2]
    expected = best_class_thresholds(y, XGB.scores(model.get_booster(), x), objective="f1")
    assert operating_point(model) == expected
