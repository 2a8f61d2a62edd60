"""benchmarks/tuning.py reads a study's inner files, so a change to those can break it unseen."""

import json
import sys

import pytest
from studies import REPOSITORY


def test_a_tuned_level_is_played_by_the_studys_players(built):
    script = REPOSITORY / "benchmarks" / "tuning.py"
    output = built.run(sys.executable, script, built.results, "--levels", "1")
    found = json.loads(output[output.rindex("{") :])
    assert found["levels"] == 1
    assert found["mean_absolute_miss"] == pytest.approx(abs(found["bias"]))
    assert -0.3 < found["bias"] < 0.7  # some attempts passed, and some did not
