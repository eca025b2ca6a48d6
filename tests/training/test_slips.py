"""A slip in a training gets our words, and the fix."""

import numpy as np
import pytest
from hosts import LGB, XGB

pytestmark = pytest.mark.filterwarnings("error::UserWarning", "ignore:(?s).*deprecated")


@pytest.mark.parametrize("host", [XGB, LGB], ids=["xgboost", "lightgbm"])
def test_a_metric_that_is_called_with_bad_labels_names_them(host):
    with pytest.raises(ValueError, match=r"y_true|label") as caught:
        host.ours.mcc_eval(np.array([3, 7, 3]), np.array([0.0, 1.0, 0.0]))
    assert "softmax" not in str(caught.value)
    with pytest.raises(ValueError, match=r"empty|no rows|at least one row"):
        host.ours.mcc_eval(np.array([]), np.array([]))
