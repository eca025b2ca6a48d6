"""Find the eights among scikit-learn's handwritten digits, before and after changing one import.

One split is mostly luck, so this prints means over several.
"""

import numpy as np
from sklearn.datasets import load_digits
from sklearn.metrics import matthews_corrcoef
from sklearn.model_selection import train_test_split
from xgboost import XGBClassifier as Before

from boostmetrics.xgboost import XGBClassifier as After

N_SPLITS = 20


def mcc_on_test_rows(XGBClassifier, seed):
    """Nothing in here depends on where `XGBClassifier` was imported from."""
    X_train, X_rest, y_train, y_rest = train_test_split(
        X, y, train_size=1 / 3, stratify=y, random_state=seed
    )
    X_valid, X_test, y_valid, y_test = train_test_split(
        X_rest, y_rest, test_size=0.5, stratify=y_rest, random_state=seed
    )
    model = XGBClassifier(n_estimators=500, early_stopping_rounds=20, n_jobs=1)
    model.fit(X_train, y_train, eval_set=[(X_valid, y_valid)], verbose=False)
    return matthews_corrcoef(y_test, model.predict(X_test))


X, digit = load_digits(return_X_y=True)
y = digit == 8
before, after = (
    np.array([mcc_on_test_rows(kind, seed) for seed in range(N_SPLITS)]) for kind in (Before, After)
)
gain = after - before
print(f"{y.sum()} of {len(y)} digits are eights. Mean test MCC over {N_SPLITS} splits:\n")
print(f"before  from xgboost import XGBClassifier               {before.mean():.3f}")
print(f"after   from boostmetrics.xgboost import XGBClassifier  {after.mean():.3f}")
print(
    f"\nThe gain is {gain.mean():+.3f} +- {gain.std(ddof=1) / np.sqrt(N_SPLITS):.3f}, "
    f"and {gain.min():+.3f} on the worst split."
)
