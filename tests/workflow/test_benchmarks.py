"""These benchmarks read a study's inner files, so a change to those can break them unseen."""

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


def test_each_agent_is_set_against_mcts(built):
    script = REPOSITORY / "benchmarks" / "against_mcts.py"
    output = built.run(sys.executable, script, "--preset", "smoke")
    lines = [line.strip("| ").split(" | ") for line in output.splitlines() if line[:3] == "| `"]
    rows = {name.strip("`"): cells for name, *cells in lines}
    metrics = json.loads((built.results / "metrics.json").read_text())
    # The study measures a network's accuracy from its logits, and the script from its play.
    assert rows["cnn"][1] == f"{metrics['policy']['fast']['top1']:.1%}"
    assert rows["mcts"][2] == f"{100 * metrics['forecast']['mcts']['mae']:.1f}"
    assert rows["mcts"][3].startswith("0.0 ")
