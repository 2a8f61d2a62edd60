import os
import uuid
from pathlib import Path

import pytest
from hypothesis import settings

# Snakemake's Slurm plugin asks Slurm a question on every start. No real cluster is to hear it.
os.environ["SLURM_CONF"] = os.devnull

# No deadline: the first example of a property may have to wait for the compiler.
settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def forecasts_of_this_run(tmp_path_factory):
    os.environ["LEVELCAST_CACHE"] = str(tmp_path_factory.mktemp("forecasts"))


@pytest.fixture(autouse=True)
def forecasts_of_this_test(forecasts_of_this_run, monkeypatch):
    """So that no test is answered by another's work."""
    monkeypatch.setenv("LEVELCAST_CACHE", f"{os.environ['LEVELCAST_CACHE']}/{uuid.uuid4().hex}")


@pytest.fixture(scope="session")
def real_data():
    """Other people's data sets, which the repository may not hold."""
    beside_checkout = Path(__file__).parents[2] / "shared" / "data"
    folder = Path(os.environ.get("LEVELCAST_REAL_DATA", beside_checkout))
    if not folder.is_dir():
        pytest.skip("the real data sets are absent: set LEVELCAST_REAL_DATA to their folder")
    return folder


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Groups go first, so one worker has these, which need no engine, while the other compiles."""
    for item in items:
        if item.path.parent.name in ("telemetry", "core"):
            item.add_marker(pytest.mark.xdist_group("no engine"))
