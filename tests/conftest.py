import numba
import pytest

from hmmref import engine


@pytest.fixture(params=["Compiled", "Backend"], ids=["numba", "numpy"])
def backend(request, monkeypatch):
    """Runs a test twice: with the compiled recursions, and with the plain ones."""
    monkeypatch.setattr(numba.config, "DISABLE_JIT", request.param == "Backend")
    engine.backend.cache_clear()
    assert type(engine.backend()).__name__ == request.param
    yield
    engine.backend.cache_clear()
