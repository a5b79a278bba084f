import re

import pytest
from hypothesis import HealthCheck, settings

from gumption.core.hosting import IN_BROWSER
from gumption.native import extension

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def _share_small_batches():
    """The threshold is tuned for speed, and would leave the tests' small crowds on one thread."""
    usual = extension.module().set_least_shared(1000)
    yield
    extension.module().set_least_shared(usual)


if IN_BROWSER:  # `make platforms` runs part of the suite in Pyodide.
    _LACKS = re.compile(
        r"which this Python does not have|Python in a browser|deep for a browser|needs the package trimesh"
        r"|No module named '(PIL|shapely|typer|trimesh|numba)'"
        r"|can't start new thread|emscripten does not support"
    )

    def _skip_if_lacking(report):
        if report.failed and (lacks := _LACKS.search(str(report.longrepr))):
            report.outcome, report.longrepr = "skipped", (report.nodeid, 0, f"Pyodide: {lacks[0]}")
        return report

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport():
        return _skip_if_lacking((yield))

    @pytest.hookimpl(wrapper=True)
    def pytest_make_collect_report():
        return _skip_if_lacking((yield))
