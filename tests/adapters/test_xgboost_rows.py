"""A threshold is tuned on the scores that the model will give, whatever holds the rows."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import scipy.sparse
import xgboost as xgb
from hosts import OTHER, TRAIN, VALID, XGB, assert_promise, fit, logger

pytestmark = pytest.mark.filterwarnings("error::boostmetrics.ThresholdWarning")
NAMES = [*"abcdef"]


def test_an_offset_on_the_training_rows_only_is_refused():
    train = TRAIN._replace(offset=np.nan_to_num(TRAIN.x[:, 0]))
    with pytest.raises(ValueError, match="base_margin and the validation set has none"):
        XGB.train(logger(XGB), train=train)
    model, arguments = XGB.estimator(logger(XGB))
    with pytest.raises(ValueError, match="base_margin_eval_set="):
        model.fit(train.x, train.y, base_margin=train.offset, **arguments(VALID))


def test_one_offset_for_all_training_rows_is_taken():
    train = TRAIN._replace(offset=np.full(len(TRAIN.y), -2.0))
    assert_promise(XGB, XGB.train(logger(XGB, 3), train=train))


def test_a_validation_set_that_lacks_a_column_is_refused():
    with pytest.raises(ValueError, match="has 5 columns, but the training rows have 6"):
        XGB.train(logger(XGB), sets={"valid": VALID._replace(x=VALID.x[:, 1:])})


def test_a_sparse_set_may_leave_out_its_empty_last_column():
    x = scipy.sparse.csr_matrix(np.where(VALID.x > 0.5, VALID.x, 0)[:, :5])
    model = XGB.train(logger(XGB, 3), sets={"valid": VALID._replace(x=x)})
    assert_promise(XGB, model, data=xgb.DMatrix(x))


def test_columns_in_another_order_are_refused():
    train, valid = (part._replace(x=pd.DataFrame(part.x, columns=NAMES)) for part in (TRAIN, VALID))
    with pytest.raises(ValueError, match="feature_names mismatch"):
        fit(XGB, logger(XGB), train=train, valid=valid._replace(x=valid.x[NAMES[::-1]]))


@pytest.mark.parametrize("interface", ["train", "estimator"])
def test_soft_training_labels_may_be_logged(interface):
    soft, log = TRAIN._replace(y=np.where(TRAIN.y, 0.9, 0.05)), logger(XGB, 3)
    if interface == "train":
        model = XGB.train(log, train=soft, sets={"train": soft, "valid": VALID})
    else:
        options = {"objective": "binary:logistic", "eval_metric": XGB.ours.mcc_eval, "n_jobs": 1}
        model = xgb.XGBRegressor(callbacks=[log], **options)
        model.fit(soft.x, soft.y, eval_set=[(soft.x.copy(), soft.y), VALID[:2]], verbose=False)
    assert_promise(XGB, model)
    first = next(iter(log.history.values()))[0]
    assert first.tp + first.fn == TRAIN.y.sum()


def test_soft_validation_labels_are_refused():
    with pytest.raises(ValueError, match="soft labels"):
        XGB.train(sets={"train": TRAIN, "valid": VALID._replace(y=0.1 + 0.8 * VALID.y)})


CONTAINERS = {
    "array": np.asarray,
    "lists": np.ndarray.tolist,
    "list of arrays": list,
    "csr": scipy.sparse.csr_matrix,
    "csc": scipy.sparse.csc_matrix,
    "pandas": lambda x: pd.DataFrame(x, columns=NAMES),
    "polars": lambda x: pl.DataFrame(x, schema=NAMES),
    "arrow": lambda x: pa.table(dict(zip(NAMES, x.T, strict=True))),
}


@pytest.mark.parametrize("container", CONTAINERS)
def test_an_estimators_binned_rows_are_counted_again(container):
    """The earlier trees split inside this training's few bins."""
    if container == "polars" and xgb.__version__ < "3":
        pytest.skip("XGBoost 2 does not bin these")
    train, valid, other = (
        part._replace(x=CONTAINERS[container](np.nan_to_num(part.x)))
        for part in (TRAIN, VALID, OTHER)
    )
    earlier = xgb.XGBClassifier(n_estimators=8, n_jobs=1).fit(other.x, other.y)
    model, arguments = XGB.estimator(logger(XGB), n_estimators=2, max_bin=4)
    model.fit(train.x, train.y, xgb_model=earlier, **arguments(valid))
    point = assert_promise(XGB, model, valid)
    assert point.mcc != pytest.approx(model.evals_result()["validation_0"]["MCC"][-1], abs=1e-4)


class Chunks(xgb.DataIter):
    def __init__(self, part, cache):
        super().__init__(cache_prefix=str(cache))
        self.part = part
        self.reset()

    def reset(self):
        self.left = np.array_split(np.arange(len(self.part.y)), 2)

    def next(self, input_data):
        if not self.left:
            return False
        rows = self.left.pop(0)
        input_data(data=self.part.x[rows], label=self.part.y[rows])
        return True


@pytest.mark.skipif(not hasattr(xgb, "ExtMemQuantileDMatrix"), reason="it came with XGBoost 3.0")
def test_bins_on_disk_warn_only_if_the_model_splits_inside_them(tmp_path):
    train = xgb.ExtMemQuantileDMatrix(Chunks(TRAIN, tmp_path / "train"), max_bin=8)
    valid = xgb.ExtMemQuantileDMatrix(Chunks(VALID, tmp_path / "valid"), max_bin=8, ref=train)
    options = {"train": train, "sets": {"valid": valid}, "params": {"max_bin": 8}, "rounds": 3}
    assert_promise(XGB, XGB.train(logger(XGB), **options))
    with pytest.warns(UserWarning, match="splits inside"):
        XGB.train(logger(XGB), start=XGB.train(rounds=3), **options)


def test_rows_on_disk_keep_the_promise(tmp_path):
    train, valid = (
        xgb.DMatrix(Chunks(TRAIN, tmp_path / "a")),
        xgb.DMatrix(Chunks(VALID, tmp_path / "b")),
    )
    assert_promise(XGB, XGB.train(logger(XGB, 3), train=train, sets={"valid": valid}))
