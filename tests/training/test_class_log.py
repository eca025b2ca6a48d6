"""The logger's line for several classes."""

import re

import numpy as np
from class_cases import TRAIN, VALID
from hosts import LGB, fit


def test_each_threshold_comes_with_its_label_which_stays_text(capsys):
    labels, log = np.array(["a\nb", "cat", "dog %s", "{fox}"]), LGB.ours.ThresholdLogger()
    train, valid = (part._replace(y=labels[part.y]) for part in (TRAIN, VALID))
    fit(LGB, log, train=train, valid=valid, n_estimators=1)
    (line,) = capsys.readouterr().out.splitlines()
    shown = [r"'a\nb'", "cat", "dog %s", "{fox}"]
    expected = [
        (f"{each:.3g}", label) for each, label in zip(log.best.thresholds, shown, strict=True)
    ]
    assert re.findall(r"([\d.]+) \((.*?)\)", line) == expected
