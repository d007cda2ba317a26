import os
import signal
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings
from hypothesis.internal.conjecture import providers

pytest_plugins = ["pytester"]

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("seeded")
# Hypothesis also draws the literals of every module of ours that has been imported. So despite the seed, a test's
# examples would depend on which tests its worker had run before. There is no setting for this.
pytest.MonkeyPatch().setattr(providers, "_get_local_constants", providers.Constants)
# A shell has a job in the background ignore SIGINT, and its children inherit that. The tests of Ctrl-C would hang.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def graders_python():
    """An interpreter that has the published graders installed."""
    python = os.environ.get("UNEARNED_TEST_GRADERS_PYTHON")
    if not python:
        pytest.skip("needs the published graders: run `make test-integration`")
    return python


@pytest.fixture(scope="session")
def framework_python():
    """Gives the interpreter of the environment that the Makefile builds for a framework."""

    def find(name):
        python = Path(__file__).parents[1] / f".venv-{name}" / "bin" / "python"
        if not python.exists():
            pytest.skip(f"needs {name}: run `make .venv-{name}/.installed`")
        return str(python)

    return find


@pytest.fixture(scope="session")
def local_model():
    """A real small model on a server of this process's own, with a context of 2,048 tokens: `.base_url`, `.name`."""
    from benchmarks.local_model import is_installed, serve

    if not is_installed():
        pytest.skip("needs Ollama: run `make local-model`")
    with serve(threads=1) as served:  # other tests run beside it, and threads that wait for a core spin
        yield served


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome = "failed"
        report.longrepr = f"no test may skip in CI: {report.longrepr}"
    return report
