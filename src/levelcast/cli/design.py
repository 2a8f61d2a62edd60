"""`levelcast simulate`, `forecast`, `compare` and `tune`."""

import json
import re
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path

import typer

from levelcast.agents.simulation import simulate, usual_threads
from levelcast.cli.levels import for_each_level
from levelcast.cli.output import (
    Row,
    complain,
    exit_on,
    print_table,
    print_warnings,
    print_wrapped,
    printable,
    writing,
)
from levelcast.core.documents import read_yaml
from levelcast.core.errors import OUTSIDE_BAND, LevelcastError
from levelcast.core.files import write_text
from levelcast.design.api import agent_builder, game_of_agent, require_game
from levelcast.design.comparison import Comparison, compare
from levelcast.design.packs import profile, spikes, write_pack_csv
from levelcast.design.tuning import Locks, Suggestion, Tuning, tune
from levelcast.forecast.forecaster import Forecaster
from levelcast.games.capabilities import Checkable, LevelText, MoveLimit, require
from levelcast.games.interface import Game, Level
from levelcast.games.registry import game_of

# Playing levels for `levelcast simulate`, and finding the forecaster for the other commands.


def simulate_levels(
    paths: list[Path], agent: str, *, attempts: int, seed: int, boosters: dict[str, int]
) -> list[Row]:
    build, threads = agent_builder(agent), usual_threads()

    def play(game: Game, level: Level, _: Path) -> Row:
        table = simulate(game, level, build(game), attempts=attempts, seed=seed, threads=threads)
        wins, moves = int(table["won"].sum()), int(table["moves"].sum())
        return {
            "attempts": attempts,
            "wins": wins,
            "rate": wins / attempts,
            "moves": moves,
            "mean_legal_moves": float(table["legal_moves"].sum() / max(moves, 1)),
            "shuffles": int(table["shuffles"].sum()),
            "endings": table["ending"].value_counts().to_dict(),
        }

    return for_each_level(paths, play, boosters, game_of_agent(agent), threads=threads)


def forecasters_level(path: Path, forecaster: Forecaster) -> Level:
    if path.is_dir():
        raise LevelcastError("is a folder", file=path, remedy="Name one level file")
    try:
        game = game_of(path, forecaster.game)
        require_game(forecaster, game)
        return game.load_level(path)
    except LevelcastError as error:
        raise error.in_file(path) from None


def open_forecaster(folder: Path | None) -> Forecaster:
    return Forecaster.load(folder or study_forecaster(), threads=usual_threads())


def study_forecaster() -> Path:
    params = Path("params.yaml")
    study = read_yaml(params).get("study", "demo") if params.is_file() else "demo"
    folder = Path("results", str(study), "forecaster")
    if not folder.is_dir():
        raise LevelcastError(
            "there is no forecaster here",
            file=folder,
            remedy="Build the study with `snakemake`, or name one with --forecaster",
        )
    return folder


# A pack's forecasts in a terminal, laid out for 80 columns.


_HEADINGS = ("level", "rate", "interval", "attempts\nper win", "near\nmisses", "shuffles", "flags")
_COHORTS_ABREAST = 3
_FLAGS = {"below": "hard", "above": "easy"}


def print_pack(rows: list[Row]) -> None:
    lines = [[row["level"], *_cells(row)] for row in rows]
    print_table(_HEADINGS, lines, words=("level", "flags"))
    rows = [row for row in rows if "error" not in row]
    cohorts = list(rows[0]["cohorts"]) if rows else []
    for start in range(0, len(cohorts), _COHORTS_ABREAST):
        names = cohorts[start : start + _COHORTS_ABREAST]
        lines = [[row["level"], *(_cohort(row["cohorts"][name]) for name in names)] for row in rows]
        print()
        print_table(("by cohort", *names), lines, words=("by cohort",))
    print_warnings([(row["level"], row["warnings"]) for row in rows])


def interval(estimate: Row) -> str:
    return f"{100 * estimate['low']:.0f}–{estimate['high']:.0%}"


def _cells(row: Row) -> list[str]:
    if "error" in row:
        return [*"–" * 5, "error"]
    flags = ["spike" if row["spike"] else None, _FLAGS.get(row.get("band", ""))]
    return [
        f"{row['rate']:.1%}",
        interval(row),
        f"{row['attempts_per_win']:,.1f}",
        "–" if row["near_misses"] is None else f"{row['near_misses']:.0%}",
        f"{row['shuffles']:.2f}",
        " ".join(filter(None, flags)),
    ]


def _cohort(estimate: Row) -> str:
    return f"{estimate['rate']:.0%} {f'({interval(estimate)})':>9}"


# `levelcast forecast` with a forecaster that has no calibration.


_RANKING_HEADINGS = ("level", "rank", "difficulty\n(0–100)", "agent\nwins")


def standing_row(forecaster: Forecaster, level: Level, seed: int, attempts: int | None) -> Row:
    """It has a forecast's keys too, with nothing in them."""
    game, found = forecaster.game, forecaster.rank(level, seed=seed, attempts=attempts)
    faults = game.check(level).errors if isinstance(game, Checkable) else []
    empty = {"rate": None, "low": None, "high": None, "calibrated": False}
    return empty | asdict(found) | {"warnings": faults + found.warnings}


def number_ranks(rows: list[Row]) -> None:
    """From 1 for the hardest. Ease also tells apart levels that lie beyond all the study's."""
    for row in rows:
        row["rank"] = 1 + sum(other["ease"] < row["ease"] for other in rows)


def print_ranking(rows: list[Row]) -> None:
    ranked = sorted((row for row in rows if "error" not in row), key=lambda row: row["rank"])
    lines = [
        [
            row["level"],
            str(row["rank"]),
            f"{100 * row['difficulty']:.0f}",
            f"{row['agent_rate']:.0%}",
        ]
        for row in ranked
    ]
    lines += [[row["level"], "–", "–", "error"] for row in rows if "error" in row]
    print_table(_RANKING_HEADINGS, lines, words=("level",))
    print_warnings([(row["level"], row["warnings"]) for row in ranked])


# `levelcast forecast`.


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
    from levelcast.reports import (
        pack,
        ranking,  # Plotly is slow to import
    )

    if forecaster.only_ranks:
        ranking.write_ranked_pack(rows, target)
    else:
        pack.write_pack_page(rows, target, forecaster.manifest, band)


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


# `levelcast compare`.


def compare_files(
    a: Path, b: Path, folder: Path | None, *, attempts: int | None, seed: int, as_json: bool
) -> None:
    forecaster = open_forecaster(folder)
    first, second = (forecasters_level(path, forecaster) for path in (a, b))
    found = compare(forecaster, first, second, seed=seed, attempts=attempts)
    if as_json:
        print(json.dumps(asdict(found), indent=2))
    else:
        _print(found)


def _print(found: Comparison) -> None:
    sides = {"A": found.a, "B": found.b}
    lines = [
        [
            f"{side}: {each.level}",
            f"{each.rate:.1%}",
            interval(vars(each)),
            f"{each.agent_rate:.1%}",
        ]
        for side, each in sides.items()
    ]
    print_table(("level", "rate", "interval", "agent rate"), lines, words=("level",))
    verdict = (
        "B is easier"
        if found.low > 0
        else "B is harder"
        if found.high < 0
        else "No clear difference"
    )
    middle, low, high = (f"{100 * end:+z.1f}" for end in (found.difference, found.low, found.high))
    print(f"\n{verdict}: {middle} points ({found.coverage:.0%} interval {low} to {high}).")
    print_wrapped(
        f"That interval covers the luck of {found.a.attempts:,} paired attempts. It leaves out the "
        "calibration's error, and any change that players feel more or less than the agents do."
    )
    print_warnings([(side, each.warnings) for side, each in sides.items()])


# `levelcast tune`.


def tune_file(
    path: Path,
    target: str | float,
    *,
    forecaster: Path | None,
    lock_cells: list[str],
    lock_goals: list[str],
    moves: str | None,
    out: Path | None,
    force: bool,
    seed: int,
    as_json: bool,
) -> None:
    rate = _read_target(str(target))
    locks = Locks(_names(lock_cells), _names(lock_goals), _read_moves(moves))
    _require_free(out, force)
    loaded = open_forecaster(forecaster)
    game, level = loaded.game, forecasters_level(path, loaded)
    if out is not None:
        _require_level_file(out, game)
    tuning = tune(loaded, level, rate, locks=locks, seed=seed)
    chosen = tuning if tuning.limit_reaches else tuning.nearest
    if out is not None:
        _require_free(out, force)  # again, since tuning takes a while
        with writing(out):
            write_text(out, require(game, LevelText, "--out").level_text(chosen.level))
    if as_json:
        print(json.dumps(tuning.as_json() | {"written": out and str(out)}, indent=2))
        return
    written = [f"Wrote {out}: {_outcome(chosen)}."] if out else []
    print("\n".join(map(printable, [*_account(tuning), *written])))


def _read_target(text: str) -> float:
    parts = re.fullmatch(r"([0-9]*\.?[0-9]+) *(%?)", text.strip())
    rate = float(parts[1]) / (100 if parts[2] else 1) if parts else 0
    if not 0 < rate < 1:
        remedy = "Give a pass rate above 0 and below 1, such as 0.3 or 30%"
        raise LevelcastError(f"cannot aim at {text!r}", place="--target", remedy=remedy)
    return rate


def _read_moves(text: str | None) -> tuple[int, int] | None:
    if text is None:
        return None
    parts = re.fullmatch(r"([0-9]{1,9})(?:(?:-|–|:|\.\.)([0-9]{1,9}))?", text.replace(" ", ""))
    if not parts:
        remedy = "Give a range such as 20-30, or one number"
        raise LevelcastError(f"cannot read {text!r}", place="--moves", remedy=remedy)
    return int(parts[1]), int(parts[2] or parts[1])


def _names(options: list[str]) -> tuple[str, ...]:
    return tuple(name for option in options for name in option.replace(",", " ").split())


def _require_level_file(out: Path, game: Game) -> None:
    for capability in (MoveLimit, LevelText):
        require(game, capability, "--out")
    suffixes = (".yaml", ".yml") if ".yaml" in game.level_suffixes else game.level_suffixes
    if out.is_dir() or out.suffix.lower() not in suffixes:
        remedy = f"Name a file ending in {suffixes[0]}"
        raise LevelcastError("cannot hold a level", file=out, remedy=remedy)


def _require_free(out: Path | None, force: bool) -> None:
    if out is not None and out.is_file() and not force:
        raise LevelcastError("already exists", file=out, remedy="Name another, or add --force")


def _outcome(option: Tuning | Suggestion) -> str:
    edit = f"{option.description}, " if isinstance(option, Suggestion) else ""
    moves = f"{option.moves} move{'s' * (option.moves > 1)}"
    return f"{edit}{moves}, {option.rate:.1%} ({option.low:.1%}–{option.high:.1%})"


def _account(tuning: Tuning) -> Iterator[str]:
    name, before = tuning.level.id, tuning.before.rate
    yield f"{name} passes {before:.1%} at its limit of {tuning.moves_before}."
    target = f"The target of {100 * tuning.target:g}%"
    if tuning.limit_reaches:
        yield f"{target} is within reach: {_outcome(tuning)}."
    elif tuning.reachable:
        yield f"{target} needs an edit. The limit alone gives: {_outcome(tuning)}."
    else:
        yield f"{target} is out of reach. The nearest found: {_outcome(tuning.nearest)}."
    if tuning.stars:
        yield f"Stars at a limit of {tuning.moves}: {', '.join(map(str, tuning.stars))}."
    worth = tuning.extra_moves
    gains = "".join(f"; {name} {100 * gain:.1f}" for name, gain in worth.cohorts.items())
    if worth.moves:
        yield f"{worth.moves} extra moves add {100 * worth.overall:.1f} points{gains}."
    if tuning.suggestions:
        yield "Edits, the best first:"
    for rank, suggestion in enumerate(tuning.suggestions, 1):
        yield f"  {rank}. {_outcome(suggestion)}"
    if tuning.unsupported:
        yield f"Not tried in this game: {'; '.join(tuning.unsupported)}."
    yield from (f"warning: {warning}" for warning in tuning.warnings)
