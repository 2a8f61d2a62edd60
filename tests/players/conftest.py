import pytest
import sklearn.cluster  # noqa: F401 (loads OpenMP, so that it can be limited)
from threadpoolctl import threadpool_limits


@pytest.fixture(autouse=True, scope="module")
def one_thread():
    """On small data, k-means and torch spend longer waiting for their threads than working."""
    with threadpool_limits(1):
        yield
