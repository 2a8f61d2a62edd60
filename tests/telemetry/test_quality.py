import numpy as np
import pandas as pd
import pytest
from countdown import Countdown
from telemetry.faulty import PILES, faults, finding, play_countdown, report_on, write_logs
from telemetry.walk import Corridor, Walk, moves_along, write_moves

from levelcast.telemetry.params import QualityParams
from levelcast.telemetry.quality import KINDS, FaultyDataError, read_summary
from levelcast.telemetry.replay import turns
from levelcast.telemetry.tables import read_arrow, read_table


@pytest.fixture
def logs():
    return play_countdown(40)


def rows_of(moves, attempt):
    return [index for index, move in enumerate(moves) if move["attempt"] == attempt["attempt"]]


def test_a_game_with_luck_is_replayed_from_its_seeds(tmp_path, logs):
    write_logs(tmp_path, *logs)
    report = report_on(tmp_path)
    assert faults(report) == {}
    assert report["usable"]["moves"] == len(logs[1])
    stored = read_arrow(tmp_path / "tables/moves/low.parquet")
    *_, last = turns(Countdown(), PILES["low"], stored)
    wins = sum(row["won"] for row in logs[0] if row["level"] == "low")
    assert sum(attempt.counters == 0 for attempt in last.batch) == wins > 0


def test_without_seeds_its_replays_go_astray(tmp_path, logs):
    write_logs(tmp_path, [row | {"seed": 5} for row in logs[0]], logs[1])
    with pytest.raises(FaultyDataError, match="seed"):
        report_on(tmp_path, quality=QualityParams())


def test_each_planted_fault_is_counted_and_located(tmp_path, logs):
    attempts, moves = logs
    illegal, gapped, cut, repeated, unknown, edited = (rows_of(moves, a) for a in attempts[:6])
    sound = len(moves)
    attempts[4]["level"], attempts[5]["level_version"] = "lwo", "older"
    attempts[6]["won"] = not attempts[6]["won"]
    attempts.append(attempts[7])
    moves[illegal[1]]["move"] = 9
    moves += [moves[repeated[0]], {"attempt": "nobody", "step": 0, "move": 0}]
    del moves[cut[-1]], moves[gapped[1]]
    write_logs(tmp_path, attempts, moves)

    report = report_on(tmp_path)
    lost = len(illegal) - 1 + len(gapped) - 2
    once = "duplicate_attempts unknown_levels edited_levels orphan_moves duplicate_moves"
    once += " illegal_moves missing_steps truncated_attempts wrong_outcomes"
    assert faults(report) == dict.fromkeys(once.split(), 1) | {"unreplayable_moves": lost}
    places = {
        "duplicate_attempts": ("attempts.csv", 42),
        "unknown_levels": ("attempts.csv", 6),
        "edited_levels": ("attempts.csv", 7),
        "illegal_moves": ("moves.csv", illegal[1] + 2),
        "missing_steps": ("moves.csv", gapped[1] + 2),
        "orphan_moves": ("moves.csv", len(moves) + 1),
    }
    for kind, place in places.items():
        (example,) = finding(report, kind)["examples"]
        assert (example["file"], example["row"]) == place
    assert finding(report, "unused_moves")["count"] == len(unknown) + len(edited)
    assert report["usable"]["moves"] == sound - 2 - 1 - lost - len(unknown) - len(edited)
    assert report["usable"]["attempts"] == 38


@pytest.mark.parametrize("seed", range(8))
def test_every_row_is_kept_or_counted_as_left_out(tmp_path, logs, seed):
    random = np.random.default_rng(seed)
    attempts, moves = ([dict(row) for row in random.choice(rows, len(rows))] for rows in logs)
    moves += logs[1][: seed * 30]
    for row in random.choice(attempts, 6):
        row |= random.choice([{"level": "?"}, {"level_version": "0"}, {"source": "tester"}])
    for move in random.choice(moves, 6):
        move["move"] = 7
    write_logs(tmp_path, attempts, moves)
    report = report_on(tmp_path)

    def total(*kinds):
        return sum(finding(report, kind)["count"] for kind in kinds)

    left_out = total("duplicate_attempts", "unknown_levels", "edited_levels", "uncounted_attempts")
    assert read_table(tmp_path / "tables/rates.parquet").attempts.sum() == len(attempts) - left_out
    kinds = ("orphan", "unused", "duplicate", "illegal", "unreplayable")
    stored = sum(len(read_table(path)) for path in (tmp_path / "tables/moves").iterdir())
    assert stored == len(moves) - total(*(f"{kind}_moves" for kind in kinds))


def test_a_share_stops_the_run_only_above_its_limit(tmp_path, logs):
    write_logs(tmp_path, logs[0] + logs[0][:10])
    with pytest.raises(FaultyDataError, match=r"10 of 50 .* quality.duplicate_attempts") as error:
        report_on(tmp_path, quality=QualityParams(duplicate_attempts=0.19))
    assert not error.value.report["ok"]
    assert not (tmp_path / "tables").exists()
    assert report_on(tmp_path, quality=QualityParams(duplicate_attempts=0.2))["ok"]
    assert read_summary(tmp_path / "tables")[0] == {
        "kind": "duplicate_attempts",
        "title": "Duplicate attempts",
        "count": 10,
        "of": 50,
        "share": 0.2,
    }


def test_there_is_a_report_when_no_attempt_counts(tmp_path):
    write_logs(tmp_path, [{"level": "low", "won": 1, "level_version": "build-7"}])
    with pytest.raises(FaultyDataError, match="none of its attempts counts") as error:
        report_on(tmp_path)
    assert faults(error.value.report) == {"edited_levels": 1}


def test_every_kind_but_those_by_design_has_a_limit():
    limited = {name for name, kind in KINDS.items() if kind.group != "design"}
    assert set(QualityParams.model_fields) == limited | {
        "unplayed_levels",
        "fewest_attempts",
        "fewest_moves",
    }


def test_odd_sums_are_taken_as_given_unless_their_level_is_impossible(tmp_path):
    text = "level,attempts,wins\nlow,1,2\nlow,9,1\nlow,0,0\nhigh,2,5\n"
    (tmp_path / "attempts.csv").write_text(text)
    report = report_on(tmp_path)
    assert faults(report) == {
        "more_wins_than_attempts": 2,
        "impossible_levels": 1,
        "no_attempts": 1,
    }
    assert read_table(tmp_path / "tables/rates.parquet").rate.tolist() == [0.3]
    assert finding(report, "unplayed_levels")["by"] == {"high": 1}


def test_too_little_data_is_named_by_level(tmp_path, logs):
    attempts, moves = logs
    write_logs(tmp_path, [*attempts, {"level": "low", "won": False}], moves[:3])
    report = report_on(tmp_path, quality=QualityParams(fewest_attempts=21, fewest_moves=3))
    assert finding(report, "few_attempts")["by"] == {"high": 1}
    assert finding(report, "few_moves")["by"] == {"high": 1}


def test_attempts_outside_the_rate_are_counted_by_reason(tmp_path):
    (tmp_path / "attempts.csv").write_text(
        "level,player,won,source,assisted,censored\n"
        "low,a,1,,,\nlow,a,0,,,\nlow,b,1,tester,,\nlow,c,1,,1,\nlow,d,,,,1\nlater,e,1,,,\n"
    )
    report = report_on(tmp_path, left_out=["later"])
    reasons = ["after the player's first win", "assisted", "censored", "played by a tester"]
    assert finding(report, "uncounted_attempts")["by"] == dict.fromkeys(reasons, 1)
    assert finding(report, "left_out_levels")["by"] == {"later": 1}


def test_no_output_holds_a_players_id_or_the_studys_place(tmp_path, logs):
    attempts, moves = logs
    attempts[0]["level"], attempts[1]["level"] = attempts[2]["player"], "<script>"
    moves[-1]["move"] = 9
    write_logs(tmp_path, [*attempts, attempts[3]], [*moves, moves[0] | {"attempt": "secret/2"}])
    with pytest.raises(FaultyDataError) as error:
        report_on(tmp_path, quality=QualityParams())
    assert "secret" not in str(error.value)
    report_on(tmp_path)
    texts = [path.read_text() for path in (tmp_path / "tables").glob("quality.*")]
    texts += [pd.read_parquet(path).to_csv() for path in (tmp_path / "tables").rglob("*.parquet")]
    assert len(texts) == 6
    assert not [text for text in texts if "secret" in text or str(tmp_path) in text]
    page = (tmp_path / "tables/quality.html").read_text()
    assert "&lt;script&gt;" in page
    assert "<script" not in page


class Icy(Walk):
    def level_elements(self, level):
        return frozenset({"floor", *(["ice"] if level.id == "rink" else [])})


def test_rejected_moves_are_shown_by_element_and_by_cell(tmp_path):
    """In the players' game, a token slides two cells on ice."""
    write_logs(tmp_path, [{"attempt": name, "level": name, "won": 1} for name in ("hall", "rink")])
    moves = [*moves_along("hall", [0, 1, 2, 3]), *moves_along("rink", [0, 2, 3])]
    moves[0] |= {"from_column": 2, "to_column": 3}  # where the token is not
    write_moves(moves[::-1], tmp_path / "moves.parquet")
    report = report_on(tmp_path, Icy(), {name: Corridor(name) for name in ("hall", "rink")})
    assert [list(row.values()) for row in report["rejected"]["by_element"]] == [
        ["ice", 1, 2, 1, 1 / 2, 1 / 3],
        ["floor", 2, 5, 2, 2 / 5, None],
    ]
    (token,) = report["rejected"]["by_cell"]
    assert list(token.values()) == ["token", 1, 4, 1, 1 / 4, 1.0]
    assert report["usable"]["moves"] == 3
