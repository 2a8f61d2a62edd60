"""Players' pass rates: which attempts count, and how sure each rate is."""

from pathlib import Path
from statistics import NormalDist

import numpy as np
import pandas as pd

from levelcast.core.errors import LevelcastError
from levelcast.core.files import natural_order
from levelcast.telemetry.attempts import COLUMNS, parse_attempts
from levelcast.telemetry.layout import INFERRED, TableLayout
from levelcast.telemetry.params import TelemetryParams
from levelcast.telemetry.quality.attempt_checks import (
    check_sums,
    hiding_players,
    without_duplicates,
)
from levelcast.telemetry.quality.params import USUAL_LIMITS, QualityParams
from levelcast.telemetry.quality.report import findings_of, stop_if_too_faulty, warnings_of
from levelcast.telemetry.quality.tally import Tally
from levelcast.telemetry.sources import read_rows

_Z = NormalDist().inv_cdf(0.975)


def rates_of_file(
    path: Path,
    params: TelemetryParams | None = None,
    layout: TableLayout = INFERRED,
    quality: QualityParams = USUAL_LIMITS,
) -> tuple[pd.DataFrame, list[str]]:
    """Rates and warnings from a table alone."""
    judged, warnings = judge_file(path, params or TelemetryParams(), layout, quality)
    return pass_rates(judged, path), warnings


def judge_file(
    path: Path,
    params: TelemetryParams,
    layout: TableLayout = INFERRED,
    quality: QualityParams = USUAL_LIMITS,
) -> tuple[pd.DataFrame, list[str]]:
    """With no level files to go by, a level's current version is the last one played."""
    rows, tally = read_rows(path, COLUMNS, layout), Tally(path.parent)
    attempts, notes = parse_attempts(rows, params)
    numbered = [level for level in attempts["level"].unique() if level.isdecimal()]
    attempts = without_duplicates(hiding_players(attempts, numbered), rows, tally)
    attempts = attempts[~check_sums(attempts, rows, tally)]
    findings = findings_of(tally, quality)
    stop_if_too_faulty(
        {"ok": not any(found["too_much"] for found in findings), "findings": findings},
        path,
        or_else="give a share with --tolerate",
    )
    versioned = _in_order_of_play(attempts[attempts["level_version"] != ""])
    released = versioned[versioned["source"] == "player"]  # staff also play drafts
    latest = pd.concat([versioned, released]).groupby("level")["level_version"].last()
    judged = judge(attempts, params, versions=latest.to_dict(), move_limits={})
    return judged, [*warnings_of(findings), *notes, *_outdated(judged), *unrated_levels(judged)]


def judge(
    attempts: pd.DataFrame,
    params: TelemetryParams,
    *,
    versions: dict[str, str],
    move_limits: dict[str, int],
) -> pd.DataFrame:
    """Apply the pass rate's definition, as four more columns.

    current: played on the level as it is now. usable: its moves may be learnt from.
    counted: it enters the rate. passes: its wins, as the rate sees them.
    """
    version, source = attempts["level_version"], attempts["source"]
    current = (version == "") | (version == attempts["level"].map(versions))
    usable = (
        current
        & ((source != "designer") | params.count_designers)
        & ((source != "tester") | params.count_testers)
        & (~attempts["assisted"] | params.count_assisted)
    )
    if params.first_day:
        usable &= attempts["time"] >= pd.Timestamp(params.first_day, tz="UTC")
    if params.last_day:
        usable &= attempts["time"].dt.floor("D") <= pd.Timestamp(params.last_day, tz="UTC")

    single = ~attempts["is_sum"]
    counted = usable & ~attempts["censored"]
    if params.until_first_win:
        # Any win clears the level for its player, even one that the rate leaves out.
        ordered = _in_order_of_play(attempts[current & single & (attempts["player"] != "")])
        earlier_wins = ordered.groupby(["player", "level"])["wins"].cumsum() - ordered["wins"]
        counted &= earlier_wins.reindex(attempts.index, fill_value=0) == 0

    limit = attempts["level"].map(move_limits).astype(float)
    extended = (attempts["extra_moves"] > 0) | (attempts["moves_used"] > limit)
    passes = attempts["wins"].mask(extended & single & params.extra_moves_lose, 0)
    return attempts.assign(current=current, usable=usable, counted=counted, passes=passes)


def _outdated(judged: pd.DataFrame) -> list[str]:
    outdated = judged[~judged["current"]]
    if not len(outdated):
        return []
    return [
        f"{outdated['attempts'].sum()} attempts are left out because they were played on "
        f"another version of their level ({some_levels(set(outdated['level']))})."
    ]


def unrated_levels(judged: pd.DataFrame) -> list[str]:
    """A warning, if some level was played and has no rate."""
    rated = judged.loc[judged["counted"] & (judged["attempts"] > 0), "level"]
    if unrated := set(judged["level"].unique()) - set(rated.unique()):
        return [f"No attempt counts, so there is no rate, for: {some_levels(unrated)}."]
    return []


def pass_rates(judged: pd.DataFrame, file: Path) -> pd.DataFrame:
    """level, attempts, wins, rate, a 95% interval from low to high, and players, by level.

    Each attempt that names no player counts as a player.
    """
    players = judged[judged["counted"]].groupby(["level", "player"])[["attempts", "passes"]].sum()
    rates = [
        _rate(level, group.droplevel("level"))
        for level, group in players.groupby("level")
        if group["attempts"].sum()
    ]
    if not rates:
        raise LevelcastError(
            "none of its attempts counts towards a pass rate",
            file=file,
            remedy="Check level_version, source, assisted and censored, and the window of dates",
        )
    rates.sort(key=lambda row: natural_order(row[0]))
    columns = ["level", "attempts", "wins", "rate", "low", "high", "players"]
    return pd.DataFrame(rates, columns=columns)


def _rate(level: str, players: pd.DataFrame) -> tuple[str, int, int, float, float, float, int]:
    attempts, wins = int(players["attempts"].sum()), int(players["passes"].sum())
    rate = min(wins / attempts, 1.0)
    size = _effective_attempts(players, rate)
    centre = (rate + _Z**2 / (2 * size)) / (1 + _Z**2 / size)  # Wilson's interval
    reach = _Z * np.sqrt(rate * (1 - rate) / size + _Z**2 / (4 * size**2)) / (1 + _Z**2 / size)
    low, high = np.clip(centre - reach, 0, rate), np.clip(centre + reach, rate, 1)
    heads = np.where(players.index == "", players["attempts"], players["attempts"] > 0).sum()
    return level, attempts, wins, rate, float(low), float(high), int(heads)


def _effective_attempts(players: pd.DataFrame, rate: float) -> float:
    """How many independent attempts would tell as much: the attempts over the design effect."""
    attempts = players["attempts"].sum()
    named = players[(players.index != "") & (players["attempts"] > 0)]
    anonymous = attempts - named["attempts"].sum()  # these can only be taken as independent
    if rate in (0, 1) or len(named) < 2:  # no spread to measure, so each player counts once
        return float(len(named) + anonymous)
    residuals = named["passes"] - rate * named["attempts"]
    between_players = (residuals**2).sum() * len(named) / (len(named) - 1)
    design_effect = (between_players / (rate * (1 - rate)) + anonymous) / attempts
    return float(attempts / max(design_effect, 1))


def _in_order_of_play(attempts: pd.DataFrame) -> pd.DataFrame:
    return attempts.sort_values("time", kind="stable") if "time" in attempts else attempts


def some_levels(levels: set[str]) -> str:
    more = f" and {len(levels) - 5} more" if len(levels) > 5 else ""
    return ", ".join(sorted(levels, key=natural_order)[:5]) + more
