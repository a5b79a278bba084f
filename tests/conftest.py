import pytest
from hypothesis import HealthCheck, settings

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
