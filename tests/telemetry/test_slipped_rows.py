import pandas as pd

from levelcast.telemetry.attempts import pseudonyms
from levelcast.telemetry.quality.attempt_checks import hiding_players
from levelcast.telemetry.rates import rates_of_file


def test_rates_name_no_player_whose_row_slipped(tmp_path):
    path = tmp_path / "attempts.csv"
    path.write_text("level,player,won\n1,alice,1\nalice,1,0\ncarol,1,0\ndan@example.org,,1\n")
    rates, warnings = rates_of_file(path)
    assert rates.set_index("level").loc["1", "attempts"] == 1
    assert not any(name in f"{rates} {warnings}" for name in ("alice", "carol", "dan@"))


def test_a_misspelt_level_is_still_shown():
    attempts = pd.DataFrame({"level": ["levle1"], "player": pseudonyms("player", pd.Series(["a"]))})
    assert list(hiding_players(attempts, ["level1"])["level"]) == ["levle1"]
