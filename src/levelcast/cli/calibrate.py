"""`levelcast calibrate`."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

import pandas as pd

from levelcast.calibration.own_bot import BotCalibration, calibrate_bot
from levelcast.calibration.params import CalibrationParams
from levelcast.calibration.scores import gain, noise_floor
from levelcast.cli.output import Row, complain, print_rows
from levelcast.cli.table_settings import TableSettings
from levelcast.core.errors import LevelcastError
from levelcast.telemetry.params import TelemetryParams
from levelcast.telemetry.rates import some_levels

_COVERAGE = CalibrationParams().coverage
_EVERY_ATTEMPT = TelemetryParams(
    until_first_win=False, count_designers=True, count_testers=True, count_assisted=True
)
_COLUMNS = ("level", "agent_rate", "rate", "low", "high", "warnings")
_PROVISIONAL = "provisional: too few players so far"


def calibrate_tables(
    players: Path, agent: Path, settings: TableSettings, *, fewest_players: int, as_json: bool
) -> None:
    theirs = _rates(players, TelemetryParams(), settings)
    bots = _rates(agent, _EVERY_ATTEMPT, settings)
    try:
        found = calibrate_bot(theirs, bots, coverage=_COVERAGE, fewest_players=fewest_players)
    except LevelcastError as error:
        raise error.in_file(f"{players} and {agent}") from None
    if found.unmatched:
        complain("warning", f"{agent}: left out, as it lacks: {some_levels(set(found.unmatched))}.")
    summary = _summary(found)
    if as_json:
        print(json.dumps(summary, indent=2))
    else:
        _print(summary)


def _rates(file: Path, params: TelemetryParams, settings: TableSettings) -> pd.DataFrame:
    with settings.judged(file, params, label=f"{file}: ") as judged:
        return pd.DataFrame(judged.rates)


def _summary(found: BotCalibration) -> dict[str, Any]:
    rows, scores = found.result.forecasts, found.result.scores
    new = rows[rows["observed"].isna()]
    levels: list[Row] = new[list(_COLUMNS)].to_dict("records")
    for row, provisional in zip(levels, new["provisional"], strict=True):
        row["warnings"] = row["warnings"] + [_PROVISIONAL] * provisional
    checked = rows.drop(new.index)[[*_COLUMNS[:-1], "observed"]]
    rival = min(found.baseline, found.without_bot, key=lambda result: result.scores.mae)
    return asdict(scores) | {
        "baseline_mae": found.baseline.scores.mae,
        "order_mae": found.without_bot.scores.mae,
        "gain": asdict(gain(rows, rival.forecasts)),
        "noise_floor": noise_floor(rows),
        "nominal_coverage": _COVERAGE,
        "levels": levels,
        "cross_validated": checked.to_dict("records"),
    }


def _print(summary: dict[str, Any]) -> None:
    print(
        f"Cross-validated on {len(summary['cross_validated'])} levels, in points of pass rate:\n"
        f"  mean error            {100 * summary['mae']:5.1f}  "
        f"(95% interval {100 * summary['mae_low']:.1f} to {100 * summary['mae_high']:.1f})\n"
        f"  guessing the average  {100 * summary['baseline_mae']:5.1f}\n"
        f"  level order alone     {100 * summary['order_mae']:5.1f}\n"
        f"  sampling noise alone  {100 * summary['noise_floor']:5.1f}\n"
        f"{summary['coverage']:.0%} of them fell inside their {_COVERAGE:.0%} interval."
    )
    if summary["gain"]["low"] <= 0:
        print("These levels do not show that the bot improves the forecast.")
    print()
    if summary["levels"]:
        print_rows(summary["levels"], _COLUMNS, as_json=False)
    else:
        print("Every level of the bot's has players, so there is none to forecast.")
