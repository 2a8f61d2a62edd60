"""Players' pass rates: which attempts count, and how sure each rate is."""

import math
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from statistics import NormalDist
from typing import TYPE_CHECKING, NamedTuple

from levelcast.core.errors import LevelcastError
from levelcast.core.files import natural_order
from levelcast.telemetry.attempt_checks import checked, impossible_levels
from levelcast.telemetry.attempts import Attempts, read_attempts
from levelcast.telemetry.database import Database, among, database
from levelcast.telemetry.params import (
    INFERRED,
    USUAL_LIMITS,
    QualityParams,
    TableLayout,
    TelemetryParams,
)
from levelcast.telemetry.quality import Tally, findings_of, stop_if_too_faulty, warnings_of
from levelcast.telemetry.values import DAY

if TYPE_CHECKING:
    import pandas as pd

_Z = NormalDist().inv_cdf(0.975)
_MOST_SAMPLED = 1_000_000  # attempts


class Rate(NamedTuple):
    """A level's pass rate, with a 95% interval from `low` to `high`."""

    level: str
    attempts: int
    wins: int
    rate: float
    low: float
    high: float
    players: int


class Sums(NamedTuple):
    """A level's attempts and wins in all, and sums over its `named` players' own."""

    attempts: int
    wins: int
    named: int
    named_attempts: int
    attempts_squared: float
    attempts_by_wins: float
    wins_squared: float


@dataclass(frozen=True)
class Judged:
    """One table's attempts, in the relation `rows`, with the columns that `judge` adds."""

    attempts: Attempts
    rows: str
    rates: list[Rate]
    warnings: list[str]


@contextmanager
def judge_file(
    path: Path,
    params: TelemetryParams | None = None,
    layout: TableLayout = INFERRED,
    quality: QualityParams = USUAL_LIMITS,
) -> Iterator[Judged]:
    """Reads and judges one table of attempts, whose relations last as long as the context.

    With no level files to go by, a level's current version is the last one played.
    """
    params, tally = params or TelemetryParams(), Tally(path.parent)
    wanted = ["time"] if params.first_day or params.last_day else []
    with database() as db:
        attempts = checked(read_attempts(db, [path], layout, tally, wanted=wanted), None, tally)
        rows, impossible = attempts.rows, impossible_levels(attempts, tally)
        findings = findings_of(tally, quality)
        report = {"ok": not any(found["too_much"] for found in findings), "findings": findings}
        stop_if_too_faulty(report, path, or_else="give a share with --tolerate")
        if impossible:
            rows = db.view(f"FROM {rows} WHERE NOT {among('level', impossible)}")
        if has_versions := "level_version" in attempts.given:
            latest = "arg_max(level_version, row(source = 'player', time, play))"  # not a draft
            versions = db.table(f"""SELECT level, {latest} AS version
                FROM {rows} WHERE level_version <> '' GROUP BY level""")
            rows = db.view(
                f"SELECT *, NULL AS move_limit FROM {rows} LEFT JOIN {versions} USING (level)"
            )
        else:
            rows = db.view(f"SELECT *, NULL AS move_limit, NULL AS version FROM {rows}")
        played, rows = rows, judge(attempts, rows, params)
        rates, unrated = pass_rates(db, rows, played)
        stop_if_too_faulty({"ok": bool(rates), "findings": []}, path)
        warnings = [*warnings_of(findings), *tally.notes, *unrated]
        outdated = f"SELECT level, sum(attempts) FROM {rows} WHERE NOT current GROUP BY 1"
        if has_versions and (counts := dict(db.rows(outdated))):
            warnings.append(
                f"{sum(counts.values())} attempts are left out because they were played on "
                f"another version of their level ({some_levels(counts)})."
            )
        yield Judged(attempts, rows, rates, warnings)


def judge(attempts: Attempts, rows: str, params: TelemetryParams) -> str:
    """Applies the pass rate's definition to `rows`, which also have their level's `version` and
    `move_limit`. The result has four more columns.

    current: played on the level as it is now. usable: its moves may be learnt from.
    counted: it enters the rate. passes: its wins, as the rate sees them.
    """
    db = attempts.table.db
    usable = [
        "current",
        f"(source <> 'designer' OR {params.count_designers})",
        f"(source <> 'tester' OR {params.count_testers})",
        f"(NOT assisted OR {params.count_assisted})",
    ]
    if (params.first_day or params.last_day) and "time" not in attempts.given:
        raise LevelcastError(
            "there is no column 'time' that holds dates",
            file=attempts.table.path,
            remedy="Add it, or unset first_day and last_day",
        )
    usable += [f"time >= {_midnight(params.first_day)}"] if params.first_day else []
    usable += [f"time < {_midnight(params.last_day) + DAY}"] if params.last_day else []
    extended = "NOT is_sum AND (extra_moves > 0 OR coalesce(moves_used > move_limit, false))"
    rows = db.view(f"""
        SELECT *, level_version = '' OR level_version IS NOT DISTINCT FROM version AS current,
            {" AND ".join(usable)} AS usable,
            CASE WHEN {params.extra_moves_lose} AND {extended} THEN 0 ELSE wins END AS passes
        FROM {rows}""")
    if not params.until_first_win or "player" not in attempts.given or "wins" in attempts.given:
        return db.view(f"SELECT *, usable AND NOT censored AS counted FROM {rows}")
    # Any win clears the level for its player, even one that the rate leaves out.
    cleared = db.table(f"""
        SELECT player, level, min(play) AS first_win FROM {rows}
        WHERE current AND wins > 0 AND player IS NOT NULL GROUP BY ALL""")
    return db.view(f"""
        SELECT * EXCLUDE first_win,
            usable AND NOT censored AND coalesce(play <= first_win, true) AS counted
        FROM {rows} LEFT JOIN {cleared} USING (player, level)""")


def pass_rates(db: Database, judged: str, played: str = "") -> tuple[list[Rate], list[str]]:
    """The rates in the levels' natural order, and a warning if a level that was played has none.

    `played` may name the same rows before they were judged, which are quicker to go through.
    """
    by_player = f"""
        SELECT level, sum(attempts)::BIGINT::DOUBLE AS a, sum(passes)::BIGINT::DOUBLE AS w,
            player IS NOT NULL AND a > 0 AS named
        FROM {judged} WHERE counted GROUP BY level, player"""
    found = db.rows(f"""
        SELECT level, sum(a)::BIGINT, sum(w)::BIGINT, count_if(named), sum(if(named, a, 0))::BIGINT,
            sum(if(named, a * a, 0)), sum(if(named, a * w, 0)), sum(if(named, w * w, 0))
        FROM ({by_player}) GROUP BY level""")
    stated = f"SELECT level, sum(players) FROM {judged} WHERE players > 0 AND counted GROUP BY 1"
    players = dict(db.rows(stated))
    found.sort(key=lambda row: natural_order(row[0]))
    rates = [rate_of(level, Sums(*sums), players.get(level)) for level, *sums in found if sums[0]]
    levels = db.column(f"SELECT DISTINCT level FROM {played or judged}")
    unrated = set(levels) - {rate.level for rate in rates}
    warning = f"No attempt counts, so there is no rate, for: {some_levels(unrated)}."
    return rates, [warning] if unrated else []


def totals_by_player(db: Database, judged: str) -> "pd.DataFrame":
    """The `attempts` and `wins` of each `level` and named `player`, or of a sample of players."""
    pairs = db.view(f"""
        SELECT level, player::VARCHAR AS player, sum(attempts)::DOUBLE AS attempts,
            sum(passes)::DOUBLE AS wins
        FROM {judged} WHERE counted AND attempts > 0 AND player::VARCHAR <> '' GROUP BY ALL""")
    one_in = db.value(f"SELECT count(*) FROM {judged} WHERE counted") // _MOST_SAMPLED + 1
    query = f"FROM {pairs} WHERE md5_number_lower(player) % {one_in} = 0 ORDER BY ALL"
    return db.connection.execute(query).df()


def rate_of(level: str, sums: Sums, players: int | None = None) -> Rate:
    """With Wilson's interval, at the effective sample size.

    Unless a table of sums gives the number of `players`, each attempt with no name counts as one.
    """
    rate, anonymous = min(sums.wins / sums.attempts, 1.0), sums.attempts - sums.named_attempts
    size = float(sums.named + anonymous)  # with no spread to measure, each player counts once
    if 0 < rate < 1 and sums.named > 1:
        residuals = (
            sums.wins_squared - 2 * rate * sums.attempts_by_wins + rate**2 * sums.attempts_squared
        )
        between_players = residuals * sums.named / (sums.named - 1)
        design_effect = (between_players / (rate * (1 - rate)) + anonymous) / sums.attempts
        size = sums.attempts / max(design_effect, 1)
    centre = (rate + _Z**2 / (2 * size)) / (1 + _Z**2 / size)
    half_width = (
        _Z * math.sqrt(rate * (1 - rate) / size + _Z**2 / (4 * size**2)) / (1 + _Z**2 / size)
    )
    low, high = max(min(centre - half_width, rate), 0.0), min(max(centre + half_width, rate), 1.0)
    players = sums.named + anonymous if players is None or sums.named else players
    return Rate(level, sums.attempts, sums.wins, rate, low, high, players)


def some_levels(levels: Iterable[str]) -> str:
    ordered = sorted(levels, key=natural_order)
    return ", ".join(ordered[:5]) + (f" and {len(ordered) - 5} more" if len(ordered) > 5 else "")


def _midnight(day: date) -> int:
    return (day - date(1970, 1, 1)).days * DAY
