"""`levelcast calibrate`, `cohorts` and `check-data`."""

import contextlib
import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

import pandas as pd
from pydantic import BaseModel, Field

from levelcast.cli.output import Row, complain, print_rows, print_table, print_wrapped, writing
from levelcast.core.documents import read_yaml, validate
from levelcast.core.errors import LevelcastError, OutOfScopeError
from levelcast.core.files import natural_order
from levelcast.forecast.own_bot import BotCalibration, calibrate_bot
from levelcast.forecast.params import CalibrationParams
from levelcast.forecast.scores import gain, noise_floor
from levelcast.games.interface import Game, Level
from levelcast.games.registry import game_of, level_files, load_game, study_files, usual_game
from levelcast.pipeline.memory import Memory
from levelcast.players.cohorts import find_cohorts
from levelcast.players.histories import changed_levels, read_histories
from levelcast.players.params import CohortParams
from levelcast.telemetry.ingest import Study, examine, with_pseudonyms, write_attempts
from levelcast.telemetry.params import QualityParams, TableLayout, TelemetryParams
from levelcast.telemetry.quality import (
    describe,
    number,
    percent,
    statement,
    stop_if_too_faulty,
    write_page,
)
from levelcast.telemetry.rates import Judged, judge_file, some_levels
from levelcast.telemetry.reading.files import find_table
from levelcast.telemetry.releases import TABLE, build_catalogue, old_files, read_releases, split_id

# What the commands that read tables take from params.yaml, where there is one.


_PARAMS = Path("params.yaml")


class _Data(BaseModel):
    folder: Path = Path("data/raw")
    last_level: Annotated[str, Field(coerce_numbers_to_str=True)] | None = None


class TableSettings(BaseModel):
    """The file's other keys are the workflow's to check."""

    study: str | None = None
    game: str | None = None
    data: _Data = _Data()
    tables: TableLayout = TableLayout()
    quality: QualityParams = QualityParams()
    telemetry: TelemetryParams = TelemetryParams()

    @contextmanager
    def judged(
        self, table: Path, params: TelemetryParams | None = None, *, label: str = ""
    ) -> Iterator[Judged]:
        """A table's attempts, after saying how it was read. A `label` precedes each warning."""
        with judge_file(table, params, self.tables, self.quality) as judged:
            complain("note", judged.attempts.reading)
            for warning in judged.warnings:
                complain("warning", label + warning)
            yield judged


def read_settings() -> TableSettings:
    found = read_yaml(_PARAMS) if _PARAMS.is_file() else {}
    given = {key: value for key, value in found.items() if value is not None}
    return validate(TableSettings, given, file=_PARAMS)


# `levelcast calibrate`.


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
        _print_calibration(summary)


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


def _print_calibration(summary: dict[str, Any]) -> None:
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


# `levelcast cohorts`.


def cohorts_of_table(
    table: Path, settings: TableSettings, *, count: int | None, played_share: float
) -> list[Row]:
    if not 0 < played_share <= 1:
        raise LevelcastError(
            f"{played_share:g} is not a share of the levels",
            place="--played-share",
            remedy="Give a number above 0, and 1 at most",
        )
    params = CohortParams(count=count or "elbow", played_share=played_share)
    with settings.judged(table) as judged:
        db = judged.attempts.table.db
        attempts = db.folder / "attempts.parquet"
        write_attempts(db, with_pseudonyms(db, judged.rows), attempts, has_time=False)
        if changed := set(changed_levels(attempts, params.most_change)):
            complain("warning", f"Left out, as their rates changed much: {some_levels(changed)}.")
        levels = [rate.level for rate in judged.rates if rate.level not in changed]
        summary = find_cohorts(read_histories(attempts, levels), [], params, seed=0).summary
    if summary["lack"]:
        raise LevelcastError(summary["lack"], file=table)
    if summary["note"]:
        complain("warning", summary["note"])
    if summary["clustered"] < summary["players"]:
        complain(
            "warning",
            f"The cohorts hold {summary['clustered']:,} of the {summary['players']:,} players: "
            f"those who tried at least {summary['levels_needed']:,} levels.",
        )
    return [
        {"cohort": cohort["name"]} | {key: cohort[key] for key in ("players", "share", "rate")}
        for cohort in summary["cohorts"]
    ]


# `levelcast check-data`.


_EXAMPLES_SHOWN, _ELEMENTS_SHOWN = 3, 8


def check_folder(
    folder: Path | None, settings: TableSettings, *, whole: bool, html: Path | None, as_json: bool
) -> None:
    folder = folder or settings.data.folder
    study = _study(folder, settings)
    report = examine(study, folder, sample=not whole)
    if html:
        with writing(html):
            write_page(report, html)
    if as_json:
        print(json.dumps(report, indent=2))
    else:
        _print_findings(report)
    stop_if_too_faulty(report, folder)


def _study(folder: Path, settings: TableSettings) -> Study:
    """The levels as `check_levels` would take them."""
    game, last = _game(folder / "levels", settings), settings.data.last_level
    current, old = study_files(game, folder / "levels"), old_files(game, folder / "levels")
    levels: dict[str, Level] = {}
    for name, path in (current | old).items():
        level = split_id(name)[0] if name in old else name
        if last is None or natural_order(level) <= natural_order(last):
            with contextlib.suppress(OutOfScopeError):
                levels[name] = game.load_level(path)
    left_out = [name for name in current | old if name not in levels]
    todays = {name: levels[name].version for name in current if name in levels}
    histories, copies = {}, {}
    if settings.study and folder.resolve() == settings.data.folder.resolve():
        memory = Memory(settings.study, game)
        histories, copies = memory.recall(todays, left_out, last), memory.files
    table = find_table(folder, TABLE)
    catalogue = build_catalogue(
        todays,
        {name: levels[name].version if name in levels else None for name in old},
        read_releases(table, settings.tables) if table else [],
        histories,
    )
    levels |= {name: game.load_level(copies[name]) for name in catalogue.old if name not in old}
    return Study(
        game,
        levels,
        settings.telemetry,
        settings.tables,
        settings.quality,
        left_out,
        catalogue,
        histories=histories,
    )


def _game(levels: Path, settings: TableSettings) -> Game:
    if settings.game:
        return load_game(settings.game)
    return game_of(level_files(levels, usual_game().level_suffixes)[0])


def _print_findings(report: dict[str, Any]) -> None:
    usable, findings = report["usable"], report["findings"]
    print_wrapped(report["reading"])
    print_wrapped(
        f"Usable{' in this sample' if report['sampled'] else ''}: {usable['attempts']:,} attempts "
        f"on {usable['played_levels']:,} of {usable['levels']:,} levels, and "
        f"{number(usable['moves'] or 0)} moves."
    )
    print()
    lines = [
        [
            found["title"],
            *map(number, (found["count"], found["of"])),
            *map(percent, (found["share"], found["limit"])),
            "too much" if found["too_much"] else "",
        ]
        for found in findings
        if found["of"]
    ]
    print_table(["kind", "found", "of", "share", "limit", ""], lines, words=["kind", ""])
    for found in findings:
        if found["count"] and found["group"] != "design":
            print()
            print_wrapped(f"{statement(found)}. {found['effect']}.")
            for example in found["examples"][:_EXAMPLES_SHOWN]:
                print_wrapped(f"  {describe(example)}", indent="    ")
    rejected = report["rejected"]
    _print_rejected("on levels with", {row["element"]: row for row in rejected["by_element"]})
    _print_rejected(
        "at cells with", {f"{row['layer']} {row['value']}": row for row in rejected["by_cell"]}
    )
    for note in report["notes"]:
        print()
        print_wrapped(note)
    if report["sampled"]:
        print()
        print_wrapped("A sample cannot show every kind of fault. --all reads the whole data.")


def _print_rejected(heading: str, rows: dict[str, dict[str, Any]]) -> None:
    lines = [
        [
            name,
            *map(number, (row["moves"], row["rejected"])),
            *map(percent, (row["share"], row["share_elsewhere"])),
        ]
        for name, row in rows.items()
        if row["rejected"]
    ]
    if lines:
        print()
        headings = [heading, "moves", "illegal", "share", "elsewhere"]
        print_table(headings, lines[:_ELEMENTS_SHOWN], words=[heading])
