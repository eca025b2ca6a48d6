"""Train on a Dask cluster, and get the threshold that one machine would find on all the rows."""

import dask.array as da
from dask.distributed import Client, LocalCluster
from sklearn.datasets import make_classification
from xgboost import dask as dxgb

from boostmetrics import best_threshold
from boostmetrics.xgboost import ThresholdLogger, mcc_eval, operating_point


def main(client: Client) -> None:
    X, y = make_classification(40_000, n_informative=6, weights=[0.97], random_state=0)
    X, y = da.from_array(X, chunks=(5000, -1)), da.from_array(y, chunks=5000)
    train = dxgb.DaskDMatrix(client, X[:30_000], y[:30_000])
    valid = dxgb.DaskDMatrix(client, X[30_000:], y[30_000:])

    result = dxgb.train(
        client,
        {"objective": "binary:logistic", "max_depth": 4},
        train,
        200,
        evals=[(valid, "valid")],
        custom_metric=mcc_eval,
        callbacks=[ThresholdLogger(early_stopping_rounds=10, period=10)],
        verbose_eval=False,
    )

    # The workers ran copies of the logger. The thresholds come back on the model.
    point = operating_point(result["booster"])
    print(point)
    print(
        f"MCC by round: {[round(float(v), 3) for v in result['history']['valid']['MCC'][:5]]} ..."
    )

    scores = dxgb.predict(client, result["booster"], X[30_000:]).compute()
    print("The same as on one machine:", point == best_threshold(y[30_000:].compute(), scores))


if __name__ == "__main__":
    options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=2, **options) as cluster, Client(cluster) as client:
        main(client)
