"""A user's subclass of the metric or the logger."""

import copy
import pickle

import lightgbm as lgb
import pytest
from hosts import LGB, XGB
from sklearn.base import clone

pytestmark = pytest.mark.filterwarnings("error::UserWarning", "ignore:(?s).*deprecated")


class TaggedLogger(XGB.ours.ThresholdLogger):
    def __init__(self, tag):
        super().__init__(early_stopping_rounds=3, period=0)
        self.tag = tag


class TaggedMetric(LGB.ours.ThresholdMetric):
    def __init__(self, tag):
        super().__init__("f1")
        self.tag = tag


@pytest.mark.parametrize("kind", [TaggedLogger, TaggedMetric])
def test_a_subclass_keeps_its_attributes_in_copies(kind):
    own = kind("mine")
    holder = clone(lgb.LGBMClassifier(objective=own))
    for each in copy.deepcopy(own), pickle.loads(pickle.dumps(own)), holder.objective:
        assert (type(each), each.tag) == (kind, "mine")
