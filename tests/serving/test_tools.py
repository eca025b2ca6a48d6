"""The recipes of docs/deploying.md and docs/tuning.md, for the hosts that the pages do not show."""

import numpy as np
import pytest
from catboost_host import CAT
from hosts import LGB, VALID, XGB, fit, logger

pytestmark = pytest.mark.tools


def test_mlflow_serves_baked_models(tmp_path):
    import mlflow

    flavours = [
        (mlflow.lightgbm, LGB, fit(LGB, logger(LGB, 3)), {"serialization_format": "cloudpickle"}),
        (mlflow.lightgbm, LGB, LGB.train(logger(LGB, 3)), {}),
        (mlflow.xgboost, XGB, XGB.train(logger(XGB, 3)), {}),
        (mlflow.catboost, CAT, CAT.attached(), {}),
    ]
    for index, (flavour, host, model, options) in enumerate(flavours):
        path = str(tmp_path / str(index))
        flavour.save_model(host.ours.bake(model), path, pip_requirements=[], **options)
        served = mlflow.pyfunc.load_model(path).predict(VALID.x)  # Labels, or a booster's scores.
        np.testing.assert_array_equal(served > 0.5, host.ours.predict(model, VALID.x))


def test_a_lightgbm_model_with_thresholds_passes_through_mlflow_and_onnx(tmp_path):
    import mlflow
    import onnxruntime
    from onnxmltools import convert_lightgbm
    from onnxmltools.convert.common.data_types import FloatTensorType

    model, rows = LGB.train(logger(LGB, 3)), VALID.x.astype(np.float32)
    mlflow.lightgbm.save_model(model, str(tmp_path / "model"), pip_requirements=[])
    loaded = mlflow.lightgbm.load_model(str(tmp_path / "model"))
    assert LGB.ours.operating_point(loaded) == LGB.ours.operating_point(model)
    types = [("rows", FloatTensorType([None, rows.shape[1]]))]
    graph = convert_lightgbm(model, initial_types=types, zipmap=False)
    _, scores = onnxruntime.InferenceSession(graph.SerializeToString()).run(None, {"rows": rows})
    np.testing.assert_allclose(scores[:, 1], model.predict(rows), atol=1e-5)


def xgboost_trial(trial, depth):
    from optuna_integration import XGBoostPruningCallback

    log = logger(XGB, 5)
    XGB.train(log, XGBoostPruningCallback(trial, "valid-MCC"), params={"max_depth": depth})
    return log.best.value


def catboost_trial(trial, depth):
    from optuna_integration import CatBoostPruningCallback

    log, pruning = CAT.logger(5), CatBoostPruningCallback(trial, "MCC")
    CAT.fit(log, pruning, depth=depth)
    pruning.check_pruned()
    return log.best.value


@pytest.mark.parametrize("run_trial", [xgboost_trial, catboost_trial])
@pytest.mark.filterwarnings("ignore:.*is experimental")
def test_optuna_prunes_the_worse_trial(run_trial):
    import optuna

    pruner = optuna.pruners.MedianPruner(n_startup_trials=1, n_warmup_steps=4)
    study = optuna.create_study(direction="maximize", pruner=pruner)
    study.optimize(lambda trial: run_trial(trial, [5, 1][trial.number]), n_trials=2)
    assert [trial.state.name for trial in study.trials] == ["COMPLETE", "PRUNED"]
