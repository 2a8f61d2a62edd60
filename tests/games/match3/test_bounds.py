"""The engine under Numba's bounds checking, which takes a process and a compile of its own."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.acceptance

HERE = Path(__file__).parent

OVERRUN = """
from drawn import GAME, open_level, seeds

batch = GAME.reset(open_level(), seeds(1))
batch.states["straight_top"] = 0
batch.states["chute_start"] += batch.states["chute_cells"].size
GAME.playout(batch)
"""


def run_checked(*arguments):
    return subprocess.run(
        [sys.executable, *arguments],
        cwd=HERE.parents[1],
        env=os.environ | {"NUMBA_BOUNDSCHECK": "1"},
        capture_output=True,
        text=True,
        timeout=900,
    )


def test_the_properties_hold_with_bounds_checking_on():
    done = run_checked("-m", "pytest", "-q", "-p", "no:cacheprovider", HERE / "test_properties.py")
    assert done.returncode == 0, done.stdout + done.stderr


def test_a_deliberate_overrun_is_caught():
    assert "IndexError: index is out of bounds" in run_checked("-c", OVERRUN).stderr
