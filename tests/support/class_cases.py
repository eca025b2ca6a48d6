"""Rows of four classes, and a real training on them in each host."""

import catboost as cb
import numpy as np
from catboost_host import CAT
from hosts import LGB, XGB, Part, logger

LABELS = np.array(["crack", "fine", "rust", "wear"])


def make_part(n_rows, seed):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(n_rows, 5)).astype(np.float32)
    margins = 1.5 * x[:, :4] + np.log([0.05, 0.7, 0.1, 0.15]) + rng.gumbel(size=(n_rows, 4))
    return Part(x, margins.argmax(axis=1))


TRAIN, VALID = make_part(1200, 0), make_part(900, 1)
WEIGHTED = VALID._replace(weights=np.random.default_rng(2).integers(0, 9, 900) / 4)


def softmax_loss(labels, margins):
    odds = np.exp(margins - margins.max(axis=1, keepdims=True))
    probabilities = odds / odds.sum(axis=1, keepdims=True)
    own = np.eye(margins.shape[1])[labels.astype(int)]
    return probabilities - own, 2 * probabilities * (1 - probabilities)


def native_softmax_loss(margins, rows):
    return softmax_loss(rows.get_label(), margins)


def booster(host, log=None, valid=VALID, train=TRAIN, metric=None, rounds=15, **params):
    """A model that carries its thresholds."""
    metric = metric or host.ours.mcc_eval
    if host is CAT:
        log, defaults = log or CAT.logger(4), {"loss_function": "MultiClass", "iterations": rounds}
        options = defaults | {"eval_metric": metric, "use_best_model": False} | params
        return CAT.ours.attach(CAT.fit(log, train=train, sets=[valid], **options), log)
    params = {"objective": host.softmax, "num_class": 4} | params
    sets = {"valid": valid}
    return host.train(
        log or logger(host, 4), train=train, sets=sets, params=params, metric=metric, rounds=rounds
    )


def estimator(host, labels=LABELS, valid=VALID, **params):
    labels = np.arange(4) if host is XGB else labels
    train, valid = (part._replace(y=labels[part.y]) for part in (TRAIN, valid))
    if host is CAT:
        return booster(CAT, train=train, valid=valid, **params)
    model, arguments = host.estimator(logger(host, 4), n_estimators=15, **params)
    return model.fit(train.x, train.y, **arguments(valid))


def own_argmax(model, x):
    """The places of the classes that the host itself decides."""
    if isinstance(model, cb.CatBoost) or hasattr(model, "predict_proba"):
        return model.predict_proba(x).argmax(axis=1)
    return (LGB if hasattr(model, "current_iteration") else XGB).scores(model, x).argmax(axis=1)
