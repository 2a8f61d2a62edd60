"""`levelcast forecast` and `compare`. Their tables are laid out for 80 columns."""

from __future__ import annotations

import hashlib
import re
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from levelcast.cli.levels import for_each_level
from levelcast.cli.options import (
    Attempts,
    Boosters,
    ForecasterFolder,
    Json,
    LevelFile,
    Levels,
    ReferencePlayer,
    Seed,
    compile_on_two_cores,
    load_level_for,
    open_forecaster,
    read_boosters,
)
from levelcast.cli.output import (
    Row,
    complain,
    errors_in,
    exit_on,
    print_json,
    print_table,
    print_warnings,
    print_wrapped,
    printable,
    writing,
)
from levelcast.cli.tables import read_first_players, read_level_infos
from levelcast.core.errors import OUTSIDE_BAND, LevelcastError

if TYPE_CHECKING:
    from levelcast.design.pack_file import Band
    from levelcast.forecast.forecaster import Forecast, Forecaster
    from levelcast.games.interface import Game, Level

_BOOSTER_WARNING = "assumes that boosters help players as much as they help the agent"
_RATE = r"\s*([0-9]*\.?[0-9]+)\s*(%?)\s*"
_HEADINGS = ("level", "rate", "interval", "attempts\nper win", "near\nmisses", "shuffles", "flags")
_RANKING_HEADINGS = ("level", "rank", "difficulty\n(0–100)", "agent\nwins")
_COHORTS_ABREAST = 3
_FLAGS = {"below": "hard", "above": "easy"}


def forecast(
    paths: Levels,
    folder: ForecasterFolder = None,
    agent: ReferencePlayer = None,
    attempts: Attempts = None,
    seed: Seed = 0,
    boosters: Boosters = None,
    group: Annotated[
        str | None, typer.Option(metavar="NAME", help="The levels' world, pack or collection.")
    ] = None,
    features: Annotated[
        Path | None, typer.Option(metavar="TABLE", help="Each level's group and features.")
    ] = None,
    position: Annotated[
        int | None,
        typer.Option(min=1, help="In the order of play. By default, a new level comes last."),
    ] = None,
    players: Annotated[
        Path | None,
        typer.Option(metavar="TABLE", help="The first players' attempts, to update forecasts."),
    ] = None,
    band: Annotated[
        str | None,
        typer.Option(metavar="LOW-HIGH", help="Exit with 1 if a forecast is outside, as 20-60%."),
    ] = None,
    csv: Annotated[Path | None, typer.Option(metavar="FILE", help="Also write a table.")] = None,
    html: Annotated[Path | None, typer.Option(metavar="FILE", help="Also write a page.")] = None,
    as_json: Json = False,
) -> None:
    """Forecast the pass rate on levels, say why attempts are lost, and flag spikes and walls."""
    from levelcast.design.api import require_game
    from levelcast.design.pack_file import arranged, read_slots
    from levelcast.design.packs import profile, write_pack_csv
    from levelcast.forecast.cache import ForecastCache

    counts = read_boosters(boosters)
    wanted = None if band is None else read_band(band)
    forecaster = open_forecaster(folder, agent, paths)
    for name, given in {
        "--band": forecaster.only_ranks and band,
        "--group": group,
        "--features": features,
        "--position": position,
        "--players": players,
    }.items():
        if given:
            forecaster.require_calibration(name)
    for target in filter(None, (csv, html)):
        if target.is_dir() or target.suffix.lower() in forecaster.game.level_suffixes:
            remedy = "Name a file such as pack.csv or pack.html"
            raise LevelcastError("is a folder, or named like a level", file=target, remedy=remedy)
    is_boosted = any(counts.values())
    caveats = [_BOOSTER_WARNING] if is_boosted and forecaster.manifest.calibration else []
    slots = read_slots(paths[0]) if len(paths) == 1 and paths[0].is_dir() else []
    infos = read_level_infos(features) if features else {}
    seen = read_first_players(players, forecaster.manifest.pass_rate) if players else {}

    def row_of(game: Game, level: Level, file: Path) -> Row:
        require_game(forecaster, game)
        if forecaster.only_ranks:
            return _ranked_row(forecaster, level, seed, attempts)
        told = forecaster
        if info := infos.get(level.id):
            told = told.given(group=info.group, features=info.features)
        told = told.given(group=group, position=position)
        if is_boosted:  # boosters change the content, but not which level it is
            told = told.in_place_of(game.load_level(file))
        found = profile(told, level, seed=seed, attempts=attempts, first_players=seen.get(level.id))
        tables = [(features, infos.keys()), (players, seen.keys())]
        absent = [f"is not in {path}" for path, rows in tables if path and level.id not in rows]
        return asdict(found) | {"warnings": found.warnings + absent + caveats}

    options = "forecast", seed, attempts, group, position, features, infos, players, seen
    cache = ForecastCache(forecaster), hashlib.sha256(ascii(options).encode()).hexdigest()
    game, threads = forecaster.game, forecaster.threads
    if all(map(Path.exists, paths)):
        compile_on_two_cores(forecaster)
    rows = for_each_level(paths, row_of, counts, game, threads=threads, cache=cache)
    if slots:
        slots = arranged(paths[0], (row["level"] for row in rows), slots)
        places = {slot.level: place for place, slot in enumerate(slots)}
        rows.sort(key=lambda row: places[row["level"]])
    bands = {slot.level: slot.band for slot in slots}
    bands |= {row["level"]: wanted for row in rows if wanted}
    sound = [row for row in rows if "error" not in row]
    if forecaster.manifest.ranking:
        for row in sound:  # ease also tells apart levels that lie beyond all the study's
            row["rank"] = 1 + sum(other["ease"] < row["ease"] for other in sound)
    if not forecaster.only_ranks:
        _flag(sound, bands)
    if as_json:
        print_json(rows)
    elif forecaster.only_ranks:
        _print_ranking(rows)
    else:
        _print_pack(rows)
    if csv:
        with writing(csv):
            write_pack_csv(rows, csv)
    if html:
        from levelcast.reports.pack import write_pack_page  # Plotly is slow to import

        with writing(html):
            write_pack_page(rows, html, forecaster, bands, counts)
    _exit(rows, wanted)


def compare(
    a: LevelFile,
    b: Annotated[Path, typer.Argument(help="Another, such as an edit of it.")],
    folder: ForecasterFolder = None,
    agent: ReferencePlayer = None,
    attempts: Attempts = None,
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Play two levels on the same seeds, and say how their pass rates differ."""
    from levelcast.core.documents import validate
    from levelcast.design import comparison
    from levelcast.forecast.cache import ForecastCache

    forecaster = open_forecaster(folder, agent, [a, b])
    first, second = (load_level_for(forecaster, path) for path in (a, b))
    compile_on_two_cores(forecaster)
    answer = ForecastCache(forecaster).remembered(
        ("compare", seed, attempts, first.id, first.version, second.id, second.version),
        lambda: asdict(comparison.compare(forecaster, first, second, seed=seed, attempts=attempts)),
    )
    if as_json:
        print_json(answer)
        return
    found = validate(comparison.Comparison, answer)
    sides = {"A": found.a, "B": found.b}
    lines = [
        [f"{side}: {it.level}", f"{it.rate:.1%}", _interval(vars(it)), *_beside(it).values()]
        for side, it in sides.items()
    ]
    print_table(("level", "rate", "interval", *_beside(found.a)), lines, words=("level",))
    verdict = "No clear difference"
    if found.low > 0 or found.high < 0:
        verdict = "B is easier" if found.low > 0 else "B is harder"
    middle, low, high = (f"{100 * end:+z.1f}" for end in (found.difference, found.low, found.high))
    print(f"\n{verdict}: {middle} points ({found.coverage:.0%} interval {low} to {high}).")
    if found.a.calibrated:  # or else a warning says as much
        print_wrapped(
            f"That interval covers the sampling error of {found.a.attempts:,} paired attempts. It "
            "leaves out the calibration's error, and any change that players feel more or less "
            "than the agents do."
        )
    print_warnings([(side, each.warnings) for side, each in sides.items()])


def _beside(found: Forecast) -> dict[str, str]:
    """The further columns of a comparison, by heading."""
    if found.calibrated:
        return {"agent rate": f"{found.agent_rate:.1%}"}
    return {name: f"{other.rate:.0%}" for name, other in found.cohorts.items()}


def read_band(text: str) -> tuple[float, float]:
    """Shares from `20-60%`, `20%-60%` or `0.2-0.6`."""
    if parts := re.fullmatch(f"{_RATE}[-–]{_RATE}", text):
        whole = 100 if parts[2] or parts[4] else 1
        low, high = float(parts[1]) / whole, float(parts[3]) / whole
        if low < high <= 1:
            return low, high
    remedy = "Write two pass rates, the lower first, such as 20-60% or 0.2-0.6"
    raise LevelcastError(f"cannot use {text!r}", place="--band", remedy=remedy)


def _ranked_row(forecaster: Forecaster, level: Level, seed: int, attempts: int | None) -> Row:
    """It has a forecast's keys too, with nothing in them."""
    from levelcast.forecast.causes import faults_of

    found = forecaster.rank(level, seed=seed, attempts=attempts)
    faults = faults_of(forecaster.game, level)
    empty = {"rate": None, "low": None, "high": None, "calibrated": False}
    return empty | asdict(found) | {"warnings": faults + found.warnings}


def _flag(rows: list[Row], bands: dict[str, Band | None]) -> None:
    from levelcast.design.packs import flags

    for row, found in zip(rows, flags(rows), strict=True):
        row |= found
        if band := bands.get(row["level"]):
            rate = row["rate"]
            row["band"] = "below" if rate < band[0] else "above" if rate > band[1] else "inside"


def _print_pack(rows: list[Row]) -> None:
    from levelcast.forecast.causes import losses_in_words

    lines = [[row["level"], *_cells(row)] for row in rows]
    print_table(_HEADINGS, lines, words=("level", "flags"))
    rows = [row for row in rows if "error" not in row]
    cohorts = list(rows[0]["cohorts"]) if rows else []
    for start in range(0, len(cohorts), _COHORTS_ABREAST):
        names = cohorts[start : start + _COHORTS_ABREAST]
        lines = [[row["level"], *(_cohort(row["cohorts"][name]) for name in names)] for row in rows]
        print()
        heading = "by cohort" if rows[0]["calibrated"] else "other reference players"
        print_table((heading, *names), lines, words=(heading,))
    if lost := [row for row in rows if row["losses"]]:
        print(f"\nWhy {printable(lost[0]['agent'])} loses, as shares of its losses:")
        for row in lost:
            print_wrapped(f"  {row['level']}: {losses_in_words(row['losses'])}", indent="    ")
    print_warnings([(row["level"], row["warnings"]) for row in rows])


def _cells(row: Row) -> list[str]:
    if "error" in row:
        return [*"–" * 5, "error"]
    flags = [
        "wall" if row["wall"] else "spike" if row["spike"] else None,
        _FLAGS.get(row.get("band", "")),
    ]
    return [
        f"{row['rate']:.1%}",
        _interval(row),
        f"{row['attempts_per_win']:,.1f}" if row["rate"] > 1e-5 else "–",
        "–" if row["near_misses"] is None else f"{row['near_misses']:.0%}",
        f"{row['shuffles']:.2f}",
        " ".join(filter(None, flags)),
    ]


def _cohort(estimate: Row) -> str:
    return f"{estimate['rate']:.0%} {f'({_interval(estimate)})':>9}"


def _interval(estimate: Row) -> str:
    return f"{100 * estimate['low']:.0f}–{estimate['high']:.0%}"


def _print_ranking(rows: list[Row]) -> None:
    ranked = sorted((row for row in rows if "error" not in row), key=lambda row: row["rank"])
    lines = [
        [it["level"], str(it["rank"]), f"{100 * it['difficulty']:.0f}", f"{it['agent_rate']:.0%}"]
        for it in ranked
    ]
    lines += [[row["level"], "–", "–", "error"] for row in rows if "error" in row]
    print_table(_RANKING_HEADINGS, lines, words=("level",))
    print_warnings([(row["level"], row["warnings"]) for row in ranked])


def _exit(rows: list[Row], band: tuple[float, float] | None) -> None:
    """Only `--band` is a test. A pack's own band just marks the levels."""
    outside = [row for row in rows if band and row.get("band") in _FLAGS]
    for row in outside:
        ends = "–".join(f"{100 * end:g}" for end in band or ())
        complain("outside", f"{row['level']}: {row['rate']:.1%} is {row['band']} {ends}%")
    exit_on(errors_in(rows))
    if outside:
        raise typer.Exit(OUTSIDE_BAND)
