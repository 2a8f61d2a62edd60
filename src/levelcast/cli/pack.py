"""`levelcast forecast`."""

import json
import re
from dataclasses import asdict
from pathlib import Path

import typer

from levelcast.cli.levels import for_each_level
from levelcast.cli.output import Row, complain, exit_on, writing
from levelcast.cli.pack_table import print_pack
from levelcast.cli.play import open_forecaster
from levelcast.cli.ranking import number_ranks, print_ranking, standing_row
from levelcast.core.errors import LevelcastError
from levelcast.core.failures import OUTSIDE_BAND
from levelcast.design.named_agents import require_game
from levelcast.design.pack import profile, spikes
from levelcast.forecast.forecaster import Forecaster
from levelcast.games.interface import Game, Level
from levelcast.reports.pack_csv import write_pack_csv

BOOSTER_WARNING = "assumes that boosters help players as much as they help the agent"

_RATE = r"\s*([0-9]*\.?[0-9]+)\s*(%?)\s*"


def forecast_pack(
    paths: list[Path],
    folder: Path | None,
    *,
    attempts: int | None,
    seed: int,
    boosters: dict[str, int],
    band: str | None,
    csv: Path | None,
    html: Path | None,
    as_json: bool,
) -> None:
    wanted = None if band is None else read_band(band)
    forecaster = open_forecaster(folder)
    if wanted and forecaster.only_ranks:
        problem = "this forecaster is uncalibrated, so it has no pass rates to hold to a band"
        remedy = "Leave it out, or add players' attempts to the study"
        raise LevelcastError(problem, place="--band", remedy=remedy)
    for target in filter(None, (csv, html)):
        if target.is_dir() or target.suffix.lower() in forecaster.game.level_suffixes:
            remedy = "Name a file such as pack.csv or pack.html"
            raise LevelcastError("is a folder, or named like a level", file=target, remedy=remedy)
    caveats = [BOOSTER_WARNING] if any(boosters.values()) else []

    def forecast(game: Game, level: Level, _: Path) -> Row:
        require_game(forecaster, game)
        if forecaster.only_ranks:
            return standing_row(forecaster, level, seed, attempts)
        found = profile(forecaster, level, seed=seed, attempts=attempts)
        return asdict(found) | {"warnings": found.warnings + caveats}

    rows = for_each_level(paths, forecast, boosters, forecaster.game, threads=forecaster.threads)
    sound = [row for row in rows if "error" not in row]
    if forecaster.only_ranks:
        number_ranks(sound)
    else:
        _flag(sound, wanted)
    if as_json:
        print(json.dumps(rows, indent=2))
    elif forecaster.only_ranks:
        print_ranking(rows)
    else:
        print_pack(rows)
    if csv:
        with writing(csv):
            write_pack_csv(rows, csv)
    if html:
        with writing(html):
            _write_page(rows, html, forecaster, wanted)
    _exit(rows, wanted)


def read_band(text: str) -> tuple[float, float]:
    """Shares from `20-60%`, `20%-60%` or `0.2-0.6`."""
    if parts := re.fullmatch(f"{_RATE}[-–]{_RATE}", text):
        whole = 100 if parts[2] or parts[4] else 1
        low, high = float(parts[1]) / whole, float(parts[3]) / whole
        if low < high <= 1:
            return low, high
    remedy = "Write two pass rates, the lower first, such as 20-60% or 0.2-0.6"
    raise LevelcastError(f"cannot use {text!r}", place="--band", remedy=remedy)


def _write_page(
    rows: list[Row], target: Path, forecaster: Forecaster, band: tuple[float, float] | None
) -> None:
    from levelcast.reports import pack_page, ranking  # Plotly is slow to import

    if forecaster.only_ranks:
        ranking.write_ranked_pack(rows, target)
    else:
        pack_page.write_pack_page(rows, target, forecaster.manifest, band)


def _flag(rows: list[Row], band: tuple[float, float] | None) -> None:
    for row, spike in zip(rows, spikes([(r["low"], r["high"]) for r in rows]), strict=True):
        row["spike"] = spike
        if band:
            rate = row["rate"]
            row["band"] = "below" if rate < band[0] else "above" if rate > band[1] else "inside"


def _exit(rows: list[Row], band: tuple[float, float] | None) -> None:
    outside = [row for row in rows if row.get("band") in ("below", "above")]
    if band:
        for row in outside:
            ends = f"{100 * band[0]:g}–{100 * band[1]:g}%"
            complain("outside", f"{row['level']}: {row['rate']:.1%} is {row['band']} {ends}")
    exit_on([row["error"] for row in rows if "error" in row])
    if outside:
        raise typer.Exit(OUTSIDE_BAND)
