"""A LightGBM threshold is tuned on the scores that the model will really give."""

import lightgbm as lgb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hosts import LGB, TRAIN, VALID, assert_promise, fit, logger
from scipy import sparse
from sklearn.model_selection import KFold

from boostmetrics.lightgbm import mcc_eval, operating_point

pytestmark = pytest.mark.filterwarnings("error::boostmetrics.ThresholdWarning")
NAMES = ["a", "b b", "c", "d", "e", "f"]
TAKES_ANY_FRAME = LGB.has_eval_x


def named(part, names=NAMES):
    return part._replace(x=pd.DataFrame(part.x, columns=names))


def train(training, validation, log=None, rounds=3, **params):
    callbacks = [log or logger(LGB)]
    options = {"valid_sets": [validation], "feval": mcc_eval, "callbacks": callbacks}
    return lgb.train(LGB.params(params), training, rounds, **options)


def by_estimator(training, validation):
    return fit(LGB, logger(LGB), train=training, valid=validation, n_estimators=3)


def by_train(training, validation):
    return train(LGB.dataset(training), LGB.dataset(validation))


def on_a_used_dataset(training, validation):
    """LightGBM then gives the validation set the training set's names."""
    return train(
        lgb.Dataset(*training[:2], free_raw_data=False).construct(), LGB.dataset(validation)
    )


WAYS = pytest.mark.parametrize("way", [by_estimator, by_train, on_a_used_dataset])


@WAYS
@pytest.mark.parametrize("names", [NAMES, range(6)], ids=["text", "numbers"])
def test_columns_in_another_order_are_refused(way, names):
    valid = named(VALID, names)
    assert_promise(LGB, way(named(TRAIN, names), valid), valid)
    with pytest.raises(ValueError, match="columns in their order"):
        way(named(TRAIN, names), valid._replace(x=valid.x.iloc[:, ::-1]))


@pytest.mark.skipif(not TAKES_ANY_FRAME, reason="Older releases take only pandas.")
@WAYS
@pytest.mark.parametrize("kind", [pl.DataFrame, pa.table])
def test_so_are_those_of_other_frames(way, kind):
    def of_kind(part, step):
        return part._replace(x=kind(dict([*zip(NAMES, part.x.T, strict=True)][::step])))

    assert_promise(LGB, way(of_kind(TRAIN, 1), of_kind(VALID, 1)), of_kind(VALID, 1))
    with pytest.raises(ValueError, match="columns in their order"):
        way(of_kind(TRAIN, 1), of_kind(VALID, -1))


@WAYS
def test_another_column_is_refused(way):
    with pytest.raises(ValueError, match="'z'"):
        way(named(TRAIN), named(VALID, ["z", *NAMES[1:]]))


@pytest.mark.parametrize("way", [by_estimator, by_train])
@pytest.mark.parametrize("columns", [[0, 1, 2, 3, 4], [0, 0, 1, 2, 3, 4, 5]])
def test_another_number_of_columns_is_refused(way, columns):
    with pytest.raises(ValueError, match=f"has {len(columns)} columns"):
        way(TRAIN, VALID._replace(x=VALID.x[:, columns]))


@WAYS
def test_an_array_beside_a_frame_is_no_fault(way):
    assert_promise(LGB, way(named(TRAIN), VALID))
    assert_promise(LGB, way(TRAIN, named(VALID)))


def test_renamed_features_are_no_fault():
    training = lgb.Dataset(named(TRAIN).x, TRAIN.y, feature_name=[*"fedcba"])
    assert_promise(LGB, train(training, LGB.dataset(named(VALID))))


@WAYS
def test_an_offset_on_the_training_rows_only_is_refused(way):
    if way is by_estimator:
        model, arguments = LGB.estimator(logger(LGB), n_estimators=3)

        def way(training, validation):
            return model.fit(*training[:2], init_score=training.offset, **arguments(validation))
    elif way is on_a_used_dataset:

        def way(training, validation):
            return train(LGB.dataset(training).construct(), LGB.dataset(validation))

    varied = TRAIN._replace(offset=np.nan_to_num(TRAIN.x[:, 3]))
    with pytest.raises(ValueError, match=r"init_score.*pass zeros"):
        way(varied, VALID)
    assert_promise(LGB, way(varied, VALID._replace(offset=np.zeros(len(VALID.y)))))
    assert_promise(LGB, way(TRAIN._replace(offset=np.full(len(TRAIN.y), -2.0)), VALID))


class Batches(lgb.Sequence):
    batch_size = 300

    def __init__(self, rows):
        self.rows = rows

    def __getitem__(self, index):
        return self.rows[index]

    def __len__(self):
        return len(self.rows)


def as_file(rows, folder, header=""):
    path = folder / "rows.csv"
    np.savetxt(path, np.c_[VALID.y, rows], delimiter=",", header=header, comments="")
    return path


CONTAINERS = {
    "arrays": lambda rows, _: [rows[:400], rows[400:]],
    "sequence": lambda rows, _: Batches(rows),
    "sequences": lambda rows, _: [Batches(rows[:400]), Batches(rows[400:])],
    "csc": lambda rows, _: sparse.csc_matrix(rows),
    "coo": lambda rows, _: sparse.coo_matrix(rows),
    "file": as_file,
    "file with a header": lambda rows, folder: str(as_file(rows, folder, "y,a,b,c,d,e,f")),
}


@pytest.mark.parametrize("container", CONTAINERS)
def test_the_last_check_predicts_every_container(container, tmp_path, monkeypatch):
    """The logged scores are made to differ from the model's, as those of linear trees can."""
    rows, log = np.nan_to_num(VALID.x), logger(LGB)
    header = {"header": True} if "header" in container else {}
    training = lgb.Dataset(TRAIN.x, TRAIN.y, feature_name=[*"abcdef"], params=header)
    data = CONTAINERS[container](rows, tmp_path)
    validation = lgb.Dataset(data, VALID.y, reference=training, free_raw_data=False)
    predict = lgb.Booster.predict
    monkeypatch.setattr(lgb.Booster, "predict", lambda *a, **k: predict(*a, **k) ** 2)
    assert_promise(LGB, train(training, validation, log, **header), VALID._replace(x=rows))


def test_a_binary_file_and_a_subset_have_no_rows_to_predict(tmp_path):
    training = LGB.dataset(TRAIN)
    training.create_valid(VALID.x, VALID.y).save_binary(tmp_path / "valid.bin")
    validation = lgb.Dataset(tmp_path / "valid.bin", reference=training, free_raw_data=False)
    assert_promise(LGB, train(training, validation))

    rows, labels = np.r_[TRAIN.x, VALID.x], np.r_[TRAIN.y, VALID.y]
    whole = lgb.Dataset(rows, labels, free_raw_data=False)
    parts = (whole.subset(each) for each in np.split(np.arange(len(rows)), [len(TRAIN.y)]))
    assert_promise(LGB, train(*parts))


def test_soft_training_labels_are_no_reason_to_refuse():
    soft, seen, log = TRAIN._replace(y=0.1 + 0.8 * TRAIN.y), {}, logger(LGB, 3)
    options = {"train": soft, "params": {"objective": "cross_entropy"}}
    model = LGB.train(log, LGB.recorder(seen), sets={"train": soft, "valid": VALID}, **options)
    assert assert_promise(LGB, model) == operating_point(LGB.train(logger(LGB, 3), **options))
    assert seen["train"]["MCC"][0] == mcc_eval(TRAIN.y, LGB.scores(model, TRAIN.x, 1))[1]
    with pytest.raises(ValueError, match="soft labels"):
        LGB.cv(folds=list(KFold(2).split(TRAIN.x)), **options)
