"""Foreign code between the hosts' own functions, as autologging, tracing and subclasses put it."""

import functools

import catboost as cb
import lightgbm as lgb
import xgboost as xgb


class Onlooker(xgb.callback.TrainingCallback):
    """A callback for any host, which does nothing."""

    def __call__(self, env):
        pass

    def after_iteration(self, *arguments):
        return len(arguments) == 1  # To go on, CatBoost wants True and XGBoost False.


def wrap_hosts(monkeypatch):
    def wrap(owner, name, adds_callback=False):
        function = getattr(owner, name)

        @functools.wraps(function)
        def wrapper(*arguments, **keywords):
            if adds_callback:
                keywords["callbacks"] = [*(keywords.get("callbacks") or ()), Onlooker()]
            return function(*arguments, **keywords)

        monkeypatch.setattr(owner, name, wrapper)

    for module in xgb, xgb.sklearn, lgb, lgb.sklearn:
        wrap(module, "train", adds_callback=True)
    for model in cb.CatBoost, cb.CatBoostClassifier:
        wrap(model, "fit", adds_callback=True)
    for model in xgb.XGBClassifier, lgb.LGBMClassifier, lgb.LGBMModel:
        wrap(model, "fit")
    wrap(xgb.Booster, "eval_set")
    wrap(lgb.Booster, "eval_valid")
    for name in "_fit", "_train", "_prepare_train_params":
        wrap(cb.CatBoost, name)
