"""Train on a Dask cluster, and get the threshold that one machine would find on all the rows."""

import dask.array as da
from dask.distributed import Client, LocalCluster
from lightgbm import DaskLGBMClassifier
from sklearn.datasets import make_classification
from xgboost import dask as dxgb

from boostmetrics import best_threshold
from boostmetrics import lightgbm as for_lightgbm
from boostmetrics import xgboost as for_xgboost

Rows = tuple[da.Array, da.Array]


def with_xgboost(client: Client, train: Rows, valid: Rows) -> bool:
    booster = dxgb.train(
        client,
        {"objective": "binary:logistic", "max_depth": 4},
        dxgb.DaskDMatrix(client, *train),
        200,
        evals=[(dxgb.DaskDMatrix(client, *valid), "valid")],
        custom_metric=for_xgboost.mcc_eval,
        callbacks=[for_xgboost.ThresholdLogger(early_stopping_rounds=10, period=10)],
        verbose_eval=False,
    )["booster"]

    # The workers ran copies of the logger. The thresholds come back on the model.
    point = for_xgboost.operating_point(booster)
    print("XGBoost:", point)
    scores = dxgb.predict(client, booster, valid[0]).compute()
    return point == best_threshold(valid[1].compute(), scores)


def with_lightgbm(client: Client, train: Rows, valid: Rows) -> bool:
    model = DaskLGBMClassifier(client=client, n_estimators=200, verbose=-1)
    model.fit(
        *train,
        eval_set=[valid],
        eval_metric=for_lightgbm.mcc_eval,
        callbacks=[for_lightgbm.ThresholdLogger(early_stopping_rounds=10, period=10)],
    )

    point = for_lightgbm.operating_point(model)
    print("LightGBM:", point)
    scores = model.predict_proba(valid[0]).compute()[:, 1]
    return point == best_threshold(valid[1].compute(), scores)


def main(client: Client) -> None:
    X, y = make_classification(40_000, n_informative=6, weights=[0.97], random_state=0)
    X, y = da.from_array(X, chunks=(5000, -1)), da.from_array(y, chunks=5000)
    train, valid = (X[:30_000], y[:30_000]), (X[30_000:], y[30_000:])
    agree = [train_with(client, train, valid) for train_with in (with_xgboost, with_lightgbm)]
    print("The same as on one machine:", all(agree))


if __name__ == "__main__":
    options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=2, **options) as cluster, Client(cluster) as client:
        main(client)
