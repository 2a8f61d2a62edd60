"""`levelcast rates` on the tables that studios have. The files in exports/ are model-written."""

import json
import random
import re
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

import duckdb
import pandas as pd
import pytest
from telemetry.faulty import rates_of
from typer.testing import CliRunner

from levelcast.cli.app import app
from levelcast.core.errors import LevelcastError
from levelcast.telemetry.database import database
from levelcast.telemetry.params import TelemetryParams

EXPORTS = Path(__file__).with_name("exports")
USUAL = {"4": (3, 6), "5": (1, 5)}  # wins and attempts, up to each player's first win
NOON = 1_741_953_600
# Player, level and outcome. Two replays after a win expose a wrong order or player.
PLAYS = [
    (player, int(level), int(won))
    for player, level, won in re.findall(
        r"(p.)(.)(.)", "pa40 pa40 pa41 pb41 pa41 pa50 pa51 pb50 pb50 pb50 pc40 pc41 pb40"
    )
]


class Result(NamedTuple):
    counts: dict[str, tuple[int, int]]
    rows: list[dict]
    said: str


@pytest.fixture(autouse=True)
def _away_from_params(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def rates(path, *flags):
    run = CliRunner().invoke(app, ["rates", str(path), "--json", *flags], catch_exceptions=False)
    rows = json.loads(run.stdout)
    counts = {row["level"]: (row["wins"], row["attempts"]) for row in rows}
    return Result(counts, rows, " ".join(run.stderr.split()))


def refusal(path, *flags):
    with pytest.raises(LevelcastError) as caught:
        rates(path, *flags)
    return str(caught.value)


def saved(rows, name="export.csv"):
    path = Path(name)
    if isinstance(rows, str):
        path.write_text(rows, encoding="utf-8")
    elif path.suffix == ".jsonl":
        path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    elif path.suffix == ".parquet":
        pd.DataFrame(rows).to_parquet(path)
    else:
        pd.DataFrame(rows, dtype=object).to_csv(path, index=False)
    return path


def attempts(row):
    """The `PLAYS`, as `row` writes each from its player, level, outcome and Unix time."""
    return [row(*play, NOON + 187 * number) for number, play in enumerate(PLAYS)]


def log(row):
    """A start, whose outcome is None, and an end for each of the `PLAYS`, in no order."""
    pairs = attempts(lambda p, level, won, t: [row(p, level, None, t - 95), row(p, level, won, t)])
    rows = [event for pair in pairs for event in pair]
    random.Random(0).shuffle(rows)
    return rows


def iso(time):
    return f"{datetime.fromtimestamp(time, UTC):%Y-%m-%d %H:%M:%S}"


def named(won):
    return {None: "start", 0: "fail", 1: "complete"}[won]


UNUSUAL = {
    "unknown-player-name.jsonl": {"11": (2, 8), "12": (2, 4)},
    "episode-and-level.csv": {"1:1": (3, 6), "2:1": (1, 5)},
    "vendor-json.jsonl": {"Garden:4": (3, 6), "Garden:5": (1, 5)},
    "funnel.csv": {"1": (360, 400), "2": (190, 380), "3": (100, 500)},
    "rate-only.csv": {"1": (360, 400), "2": (192, 500), "3": (125, 1000)},
}
AMBIGUOUS = {"time-is-duration.csv": "time=", "two-level-columns.csv": "level=level_id"}


@pytest.mark.parametrize("name", sorted({it.name for it in EXPORTS.iterdir()} - set(AMBIGUOUS)))
def test_an_export_needs_no_flags(name):
    result = rates(EXPORTS / name)
    assert result.counts == UNUSUAL.get(name, USUAL)
    if list(result.counts.values()) == list(USUAL.values()):
        assert [row["players"] for row in result.rows] == [3, 2]
    assert ("name no level" in result.said) == (name == "funnel.csv")


@pytest.mark.parametrize(("name", "choice"), AMBIGUOUS.items())
def test_two_readings_are_refused_with_the_setting_that_decides(name, choice):
    message = refusal(EXPORTS / name)
    assert f"--column {choice.partition('=')[0]}=" in message
    assert "tables.columns" in message
    assert rates(EXPORTS / name, "--column", choice).counts == USUAL


def firebase(player, level, won, time):
    params = [{"key": "level_name", "value": {"string_value": str(level), "int_value": None}}]
    if won is not None:
        params.append({"key": "success", "value": {"string_value": None, "int_value": won}})
    return {
        "event_date": "20250314",
        "event_timestamp": time * 10**6,
        "event_name": "level_start" if won is None else "level_end",
        "event_params": params,
        "user_id": None,
        "user_pseudo_id": player,
        "user_properties": [{"key": "level", "value": {"int_value": 17}}],
        "user_first_touch_timestamp": (NOON - 999) * 10**6,
        "device": {"category": "mobile"},
        "traffic_source": {"name": "(direct)", "source": "google"},
    }


def game_analytics(player, level, won, time):
    event = {"category": "progression", "event_id": f"{named(won).title()}:{level}"}
    return {"arrival_ts": NOON + 9999, "data": {**event, "user_id": player, "client_ts": time}}


def unity_legacy(player, level, won, time):
    event = {"name": f"level_{named(won)}", "custom_params": {"level_index": str(level)}}
    return {"ts": time * 1000, "type": "custom", "userid": player, "sessionid": "81", **event}


def unity_services(player, level, won, time):
    return {
        "EVENT_TIMESTAMP": iso(time),
        "EVENT_NAME": f"level{named(won).title()}",
        "EVENT_JSON": json.dumps({"levelNumber": level, "userLevel": 17}),
        "USER_ID": player,
    }


def amplitude(player, level, won, time):
    return {
        "amplitude_id": ord(player[1]),
        "user_id": player if player == "pa" else None,
        "event_time": iso(time) + ".123000",
        "event_type": {None: "Level Started", 0: "Level Failed", 1: "Level Completed"}[won],
        "event_properties": {"Level": level},
        "user_properties": {"level": 17},
        "event_id": time % 1000,
    }


def mixpanel(player, level, won, time):
    shared = {"time": time, "distinct_id": player, "$insert_id": f"e{time}", "level": level}
    if won is None:
        return {"event": "Level Start", "properties": shared}
    return {"event": "Level End", "properties": {**shared, "result": ["lose", "win"][won]}}


@pytest.mark.parametrize(
    ("vendor", "name"),
    [
        (firebase, "export.jsonl"),
        (firebase, "export.parquet"),
        (game_analytics, "export.jsonl"),
        (unity_legacy, "export.jsonl"),
        (unity_services, "export.csv"),
        (amplitude, "export.jsonl"),
        (mixpanel, "export.jsonl"),
    ],
)
def test_a_vendors_log_needs_no_flags(vendor, name):
    assert rates(saved(log(vendor), name)).counts == USUAL


def test_one_line_says_how_the_table_was_read():
    assert (
        "Read ga4-params.jsonl: the player from user_pseudo_id, the level from "
        "event_params.level_name, the outcome from event_name and event_params.success, "
        "the order of play from event_timestamp."
    ) in rates(EXPORTS / "ga4-params.jsonl").said


def test_the_finer_time_decides_the_order():
    rows = attempts(
        lambda p, level, won, t: {
            "dt": "2025-03-14",
            "user": p,
            "level": level,
            "won": won,
            "event_time": t,
        }
    )
    assert rates(saved(rows[::-1])).counts == USUAL


def test_relative_times_give_the_order_and_no_dates():
    path = saved("player,level,won,timestamp\na,1,1,50000\na,1,0,40000\n")
    assert rates(path).counts == {"1": (1, 2)}
    with pytest.raises(LevelcastError, match="no column 'time' that holds dates"):
        rates_of(path, TelemetryParams(first_day="2020-01-01"))


def test_attempts_that_count_up_are_one_a_row():
    rows = "a,1,1,0\na,1,2,0\na,1,3,0\na,1,4,1\nb,1,1,0\nb,1,2,0\nb,1,3,0\nb,1,4,1\n"
    assert rates(saved("user_id,level,attempts,success\n" + rows)).counts == {"1": (2, 8)}


def test_wins_and_losses_are_summed():
    assert rates(saved("Level,Wins,Losses\n4,3,3\n5,1,4\n")).counts == USUAL


def test_a_rate_with_no_counts_has_no_interval():
    rows = rates(saved("Level,Pass rate\n4,50%\n5,20%\n")).rows
    assert [(row["rate"], row["attempts"], row["low"]) for row in rows] == [
        (0.5, None, None),
        (0.2, None, None),
    ]


STARTS = """user_id,event_name,level,time
a,level_start,1,2025-03-14 09:00:01
a,level_start,1,2025-03-14 09:05:01
a,level_complete,1,2025-03-14 09:06:01
b,level_start,1,2025-03-14 10:59:01
c,level_start,1,2025-03-14 11:30:01
c,level_start,1,2025-03-14 12:00:01
"""


def test_a_start_with_no_end_is_a_loss_unless_the_log_ends_there():
    result = rates(saved(STARTS))
    assert result.counts == {"1": (1, 4)}
    assert re.search(r"\b4 .*have a start and no end", result.said)
    assert rates(saved(STARTS.replace("10:59", "11:01"))).counts == {"1": (1, 3)}
    saved("tables: {unfinished: censored}", "params.yaml")
    assert rates(saved(STARTS)).counts == {"1": (1, 1)}


ADVISED = {
    "--column player=gamer_ref": lambda p, level, won, _: {
        "gamer_ref": p,
        "level": level,
        "won": won,
    },
    "--column level=NAME": lambda p, level, won, _: {"user_id": p, "NAME": level, "won": won},
    "--column won=NAME": lambda p, level, won, _: {"user_id": p, "level": level, "NAME": won},
    "--event NAME=KIND": lambda p, level, won, _: {
        "user_id": p,
        "level": level,
        "event_name": ["NAME", "level_complete"][won],
    },
}


@pytest.mark.parametrize("advice", ADVISED)
def test_an_errors_advice_leads_to_the_right_result(advice):
    path = saved(attempts(ADVISED[advice]))
    assert advice in refusal(path)
    assert rates(path, *advice.replace("KIND", "loss").split()).counts == USUAL


def plain(player, level, won, time):
    return {"user_id": player, "event_name": f"level_{named(won)}", "level": level, "ts": time}


@pytest.mark.parametrize("name", ["id", "name", "game_user_id", "playtester", "idfv"])
def test_a_column_that_may_be_the_player_is_asked_about(name):
    path = saved(attempts(lambda p, level, won, _: {"uid": "", name: p, "lvl": level, "won": won}))
    assert f"--column player={name}" in refusal(path)
    assert rates(path, "--column", f"player={name}").counts == USUAL


def test_a_levels_name_is_no_player():
    path = saved("level,name,won\n4,Cave,0\n4,Cave,1\n5,Lake,0\n5,Lake,0\n")
    assert rates(path).counts == {"4": (1, 2), "5": (0, 2)}


@pytest.mark.parametrize("name", ["id", "level_attempt", "updated_at", "user_local_time"])
def test_whatever_shows_that_rows_are_newest_first_is_used(name):
    write = iso if name.endswith(("at", "time")) else lambda time: time - NOON
    rows = attempts(lambda p, level, won, t: {"uid": p, "level": level, "won": won, name: write(t)})
    assert rates(saved(rows[::-1])).counts == USUAL


def test_an_area_that_no_player_leaves_is_asked_about():
    path = saved([row | {"area": row["user_id"].upper()} for row in log(plain)])
    assert "--column episode=" in refusal(path)
    assert rates(path, "--column", "episode=").counts == USUAL


def test_ends_take_the_episode_from_their_starts():
    rows = log(lambda p, at, won, t: plain(p, 1, won, t) | {"world": at if won is None else None})
    assert rates(saved(rows)).counts == {"4:1": (3, 6), "5:1": (1, 5)}


def test_a_column_that_contradicts_named_outcomes_is_asked_about():
    path = saved([row | {"completed": int(row["ts"] > NOON + 600)} for row in log(plain)])
    assert "--column won=" in refusal(path)
    assert rates(path, "--column", "won=").counts == USUAL


def story(*verbs):
    rows = (f"a,level_{verb},1,{NOON + 7 * number}\n" for number, verb in enumerate(verbs))
    return saved("user_id,event_name,level,ts\n" + "".join(rows))


def test_an_end_after_a_loss_may_be_the_same_attempt_or_a_new_one():
    path = story("start", "out_of_moves", "fail", "start", "fail", "complete", "start", "complete")
    assert "tables.second_end" in refusal(path)
    saved("tables: {second_end: same_attempt}", "params.yaml")
    assert rates(path).counts == {"1": (0, 2)}  # the first win took extra moves
    saved("tables: {second_end: new_attempt}", "params.yaml")
    assert rates(path).counts == {"1": (1, 4)}


def test_an_attempt_may_start_in_the_second_that_the_last_one_ends():
    rows = attempts(lambda p, at, won, t: [plain(p, at, None, t - 187), plain(p, at, won, t)])
    events = [event for pair in rows[::-1] for event in pair]
    assert rates(saved(sorted(events, key=lambda event: event["ts"]))).counts == USUAL


@pytest.mark.parametrize("nobody", ["guest", 0, -1])
def test_players_who_are_not_logged_in_are_told_apart_by_device(nobody):
    rows = log(lambda p, *rest: plain(p if p == "pa" else nobody, *rest) | {"device_id": p})
    assert rates(saved(rows)).counts == USUAL


def test_a_few_lost_starts_stop_nothing():
    result = rates(story(*["start", "fail"] * 20, "complete"))
    assert result.counts == {"1": (1, 21)}
    assert "1 of 21 ends follow a loss" in result.said


def test_a_retry_ends_an_attempt_only_if_one_is_open():
    assert rates(story("start", "retry", "fail", "retry", "complete")).counts == {"1": (1, 3)}
    path = story("fail", "restart", "complete")
    assert "'level_restart'" in refusal(path)
    assert rates(path, "--event", "level_restart=ignore").counts == {"1": (1, 2)}


@pytest.mark.parametrize("name", ["total", "f0_", "attempts"])
def test_rows_that_were_grouped_are_not_taken_for_single_attempts(name):
    path = saved(f"level,result,{name}\n4,win,3\n4,lose,3\n5,win,1\n5,lose,4\n")
    assert f"--column count={name}" in refusal(path)
    assert rates(path, "--column", f"count={name}").counts == USUAL


@pytest.mark.parametrize(
    "text",
    [
        "level,start_count,win_count\n4,6,3\n5,5,1\n",
        "Level,Level Started,Level Completed\n4,6,3\n5,5,1\n",
        "level,Start,Complete,Fail\n4,6,3,3\n5,5,1,4\n",
        "level,wins,losses,abandoned\n4,3,2,1\n5,1,3,1\n",
        "level,attempts,Win %\n4,6,50\n5,5,20\n",
    ],
)
def test_a_funnels_columns_may_be_named_after_events(text):
    assert rates(saved(text)).counts == USUAL


def test_a_space_in_a_levels_name_may_be_of_either_kind():
    path = saved("level,won\nCave 1,0\nCave\N{NO-BREAK SPACE}1,1\n")
    assert rates(path).counts == {"Cave 1": (1, 2)}


def test_a_mapping_or_a_query_reads_any_other_shape():
    path = saved(
        attempts(lambda p, level, won, t: {"a": p, "b": level, "c": "XV"[won], "d": t})[::-1]
    )
    mapping = "{columns: {player: a, level: b, event: c, time: d}, events: {X: loss, V: win}}"
    saved(f"tables: {mapping}", "params.yaml")
    assert rates(path).counts == USUAL
    query = "SELECT a AS player, b AS level, c = 'V' AS won, d AS time FROM export"
    saved(f"tables:\n  query: {query}", "params.yaml")
    assert rates(path).counts == USUAL


def test_an_unused_column_never_stops_the_job():
    odd = {
        "score": "high",
        "moves_used": -1.5,
        "seed": "spring",
        "source": "ads",
        "status": "ok",
        "x": "{",
    }
    rows = attempts(lambda p, level, won, _: dict(player=p, level=level, won=won, **odd))
    assert rates(saved(rows)).counts == USUAL


def test_no_extension_is_fetched():
    """What reading needs is built in, and DuckDB may neither install nor load anything else."""
    with database() as db:
        for setting in ("autoinstall_known_extensions", "autoload_known_extensions"):
            assert db.value(f"SELECT current_setting('{setting}')") is False
        modes = db.column("SELECT DISTINCT install_mode FROM duckdb_extensions() WHERE loaded")
        assert modes == ["STATICALLY_LINKED"]
        with pytest.raises(duckdb.CatalogException):
            db.rows("SELECT excel_text(1, '0')")


def reference(events):
    """The counts for events in the order of play, each a time, a player, a level and a kind."""
    counts, cleared = {}, set()
    for at, (time, player, level, kind) in enumerate(events):
        later = [event for event in events[at + 1 :] if event[1] == player]
        next_here = next((event[3] for event in later if event[2] == level), "start")
        is_cut_off = not later and time >= events[-1][0] - 3600
        if (player, level) in cleared or (kind == "start" and (next_here != "start" or is_cut_off)):
            continue
        wins, played = counts.get(level, (0, 0))
        counts[level] = (wins + (kind == "complete"), played + 1)
        if kind == "complete":
            cleared.add((player, level))
    return counts


def test_a_log_in_any_order_with_repeats_matches_the_reference():
    rng, events, time = random.Random(0), [], NOON
    for _ in range(400):
        player, level = f"p{rng.randrange(40)}", str(rng.randrange(1, 7))
        for kind in filter(None, ["start", rng.choice(["complete", "fail", "fail", "quit", ""])]):
            time += rng.randrange(1, 90)
            events.append((time, player, level, kind))
    sent = events + rng.sample(events, 30)
    rng.shuffle(sent)
    rows = [
        {"ts": t, "uid": p, "level": level, "event": f"level_{kind}"} for t, p, level, kind in sent
    ]
    assert rates(saved(rows)).counts == reference(events)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("level,platform,starts,completes\n1,iOS,10,5\n1,web,10,3\n1,All,20,8\n", "row of totals"),
        ("level,attempts,win_rate\n1,10,50%\n2,10,0.2\n", "a share or a percentage"),
        ("player,level,map_id,won\na,7,1,0\na,7,2,1\nb,9,1,1\nb,9,2,0\n", "map_id"),
    ],
)
def test_tables_with_two_readings_are_refused(text, cause):
    assert cause in refusal(saved(text))
