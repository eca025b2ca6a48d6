"""Ctrl-C at the worst moments. Each case has its own process, since a deadlock outlives a test."""

import subprocess
import sys

# Python can raise KeyboardInterrupt after a Condition has taken its lock and before the `with`
# block begins, and then nothing releases the lock. This raises it at each such moment in turn.
AT_EACH_LOCK = """
import itertools, sys, threading
import numpy as np
from boostmetrics import assess_threshold

rng = np.random.default_rng(0)
y_true = rng.random(60_000) < 0.1
y_score = rng.normal(size=60_000) + y_true

def assess():
    return assess_threshold(y_true, y_score, n_resamples=6, random_state=0, n_jobs=2)

def interrupt_at(moment):
    moments = itertools.count()
    def watch(frame, event, _):
        if event == "return" and frame.f_code is threading.Condition.__enter__.__code__:
            if next(moments) == moment:
                raise KeyboardInterrupt
    return watch

expected = assess()
print("ready", flush=True)
for moment in itertools.count():
    sys.setprofile(interrupt_at(moment))
    try:
        result = assess()
        break
    except KeyboardInterrupt:
        pass
    finally:
        sys.setprofile(None)
assert result == expected
"""


def test_ctrl_c_inside_a_lock_hangs_neither_the_assessment_nor_the_exit():
    with subprocess.Popen([sys.executable, "-c", AT_EACH_LOCK], stdout=subprocess.PIPE) as process:
        try:
            assert process.stdout.readline().strip() == b"ready"  # Compiling is not timed.
            assert process.wait(timeout=60) == 0
        finally:
            process.kill()
