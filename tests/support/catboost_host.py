"""Small real CatBoost trainings, on the rows that the other hosts' tests use."""

import catboost as cb
import pandas as pd
from hosts import TRAIN, VALID

import boostmetrics.catboost


class CatBoost:
    ours = boostmetrics.catboost

    @staticmethod
    def dataset(part):
        columns = part.x.select_dtypes(exclude="number") if isinstance(part.x, pd.DataFrame) else []
        kinds = {"text_features": "note", "embedding_features": "vector"}
        special = {kind: [name] for kind, name in kinds.items() if name in columns}
        special["cat_features"] = [name for name in columns if name not in kinds.values()]
        return cb.Pool(part.x, part.y, weight=part.weights, baseline=part.offset, **special)

    def estimator(self, **params):
        defaults = {"iterations": 25, "depth": 3, "learning_rate": 0.5, "border_count": 16}
        quiet = {"thread_count": 1, "verbose": False, "allow_writing_files": False}
        return cb.CatBoostClassifier(
            **defaults | quiet | {"eval_metric": self.ours.mcc_eval} | params
        )

    def fit(self, *callbacks, train=TRAIN, sets=(VALID,), start=None, fit_options=(), **params):
        return self.estimator(**params).fit(
            self.dataset(train),
            eval_set=[self.dataset(part) for part in sets] or None,
            callbacks=list(callbacks) or None,
            init_model=start,
            **dict(fit_options),
        )

    def logger(self, patience=None, **options):
        return self.ours.ThresholdLogger(early_stopping_rounds=patience, period=0, **options)

    def attached(self, patience=5, **options):
        """A model that carries the thresholds of its logger's round."""
        log = self.logger(patience)
        return self.ours.attach(self.fit(log, **{"use_best_model": False} | options), log)


CAT = CatBoost()
