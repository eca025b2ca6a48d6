import os

import pytest
from hypothesis import HealthCheck, settings

os.environ["MPLBACKEND"] = "Agg"
# The hosts' threads would spin on the other workers' cores.
if "PYTEST_XDIST_WORKER" in os.environ:
    os.environ["OMP_NUM_THREADS"] = "1"
# MLflow and ONNX Runtime report their use by default. New processes inherit these too.
os.environ.update(MLFLOW_DISABLE_TELEMETRY="true", DO_NOT_TRACK="true", ORT_DISABLE_TELEMETRY="1")
pytest.register_assert_rewrite("checks", "hosts", "routes")

settings.register_profile(
    "quick",
    derandomize=True,
    database=None,
    deadline=None,  # The first example of each type pays for compiling.
    max_examples=100,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
settings.register_profile(
    "long", settings.get_profile("quick"), derandomize=False, max_examples=3000
)
settings.load_profile("quick")


@pytest.fixture(params=["sorted", "pruned", "threads"])
def route(request, monkeypatch):
    """Pass `n_jobs=3`, and call `route.assert_ran` afterwards."""
    from routes import Route  # Here, since it imports numba.

    return Route(request.param, monkeypatch)


@pytest.fixture
def warm(monkeypatch):
    """Large inputs are pruned, as after `warm_up`, but only the types in use are compiled."""
    monkeypatch.setattr("boostmetrics._engine.search._ledger.seconds", float("inf"))
