from telemetry.faulty import finding, rates_of, report_on


def test_rates_name_no_player_whose_row_slipped(tmp_path):
    path = tmp_path / "attempts.csv"
    path.write_text("level,player,won\n1,alice,1\nalice,1,0\ncarol,1,0\ndan@example.org,,1\n")
    rates, warnings = rates_of(path)
    assert rates.set_index("level").loc["1", "attempts"] == 1
    assert not any(name in f"{rates} {warnings}" for name in ("alice", "carol", "dan@"))


def test_a_misspelt_level_is_still_shown(tmp_path):
    (tmp_path / "attempts.csv").write_text("level,player,won\nlow,a,1\nloww1,a,1\n")
    assert finding(report_on(tmp_path), "unknown_levels")["by"] == {"loww1": 1}
