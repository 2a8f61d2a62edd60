from pathlib import Path

import pytest
from studies import SMOKE, Study


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """The tests that share the one built study go to one worker."""
    # The longest test would come last, and leave the other worker idle.
    items.sort(key=lambda item: item.name != "test_the_weekly_routine")
    for item in items:
        if item.path.parent == Path(__file__).parent and "built" in item.fixturenames:
            item.add_marker(pytest.mark.acceptance)
            item.add_marker(pytest.mark.xdist_group("workflow"))


@pytest.fixture(scope="session")
def built(tmp_path_factory):
    """The smoke preset after a run of Snakemake, then written into params.yaml. Read only."""
    study = Study.create(tmp_path_factory.mktemp("built"))
    study.run("snakemake", "--cores", "2", *SMOKE)
    study.use_preset("smoke")
    return study


@pytest.fixture
def study(built, tmp_path):
    """A copy of `built` to change."""
    return built.copy(tmp_path / "my study")


@pytest.fixture
def unbuilt(tmp_path):
    return Study.create(tmp_path / "study")
