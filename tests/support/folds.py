"""Folds for the hosts' `cv`, and their scores."""

import xgboost as xgb
from hosts import TRAIN, XGB
from sklearn.model_selection import KFold

FOLDS = list(KFold(3).split(TRAIN.x))


class FoldScores(xgb.callback.TrainingCallback):
    """Predicts each fold's held-out rows from the raw features, in either host."""

    def __init__(self, host, margin):
        self.host, self.margin, self.rounds = host, margin, []
        if host is not XGB:
            self.before_iteration = False  # LightGBM reads this name as a flag.

    def keep(self, boosters):
        rows = (TRAIN.x[held_out] for _, held_out in FOLDS)
        folds = zip(boosters, rows, strict=True)
        self.rounds.append([self.host.scores(b, x, margin=self.margin) for b, x in folds])

    def after_iteration(self, model, epoch, evals_log):
        self.keep([fold.bst for fold in model.cvfolds])

    def __call__(self, env):
        self.keep(env.model.boosters)
