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
        path.write_text(rows)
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


@pytest.mark.parametrize("seed", range(3))
def test_a_log_in_any_order_with_repeats_matches_the_reference(seed):
    rng, events, time = random.Random(seed), [], NOON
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
