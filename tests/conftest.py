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


@pytest.fixture(
    params=[
        "NumPy",
        "NumPy in blocks",
        "NumPy's tail",
        "NumPy's bins",
        "sorted",
        "narrowed",
        "narrowed again",
        "threads",
    ]
)
def route(request, monkeypatch):
    """Pass `n_jobs=3`, and call `route.assert_ran` afterwards."""
    from routes import Route  # Here, so that its assertions are rewritten.

    return Route(request.param, monkeypatch)


@pytest.fixture(autouse=True)
def cold(monkeypatch):
    """Each test starts in NumPy, whatever the tests before it have searched."""
    monkeypatch.setattr("boostmetrics._engine.tiers._forgone", 0.0)


@pytest.fixture
def warm(cold):
    """The kernels serve, as after `warm_up`, but only those in use are compiled."""
    from boostmetrics._engine import tiers

    tiers.move_to_kernels()
