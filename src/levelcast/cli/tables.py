"""`levelcast rates`, `cohorts` and `calibrate`, and the options for reading tables of attempts."""

import functools
import inspect
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from levelcast.cli.options import PARAMS, Json
from levelcast.cli.output import Row, complain, print_json, print_rows
from levelcast.core.documents import MOST_COHORTS, read_yaml, validate
from levelcast.core.errors import LevelcastError
from levelcast.core.progress import progress

if TYPE_CHECKING:
    from levelcast.forecast.first_players import FirstPlayers
    from levelcast.forecast.own_bot import TableCalibration
    from levelcast.forecast.predictors import LevelInfo
    from levelcast.telemetry.params import TableSettings, TelemetryParams
    from levelcast.telemetry.rates import Judged

_COLUMNS = ("level", "agent_rate", "rate", "low", "high", "warnings")
_PROVISIONAL = "provisional: too few players so far"


Table = Annotated[
    Path,
    typer.Argument(
        help="Players' attempts or events: CSV, JSON Lines, Parquet or Excel, or a folder."
    ),
]


def _layout_option(*names: str, text: str, metavar: str | None = None) -> Any:
    panel = "How your tables are written (by default, as params.yaml says)"
    return typer.Option(*names, help=text, metavar=metavar, rich_help_panel=panel)


def _read_settings(
    columns: Annotated[
        list[str] | None,
        _layout_option(
            "--column", metavar="OURS=YOURS", text="Such as level=stage_no. Repeatable."
        ),
    ] = None,
    events: Annotated[
        list[str] | None,
        _layout_option(
            "--event",
            metavar="NAME=KIND",
            text="What an event or outcome means: start, win, loss, quit, end or ignore. "
            "Repeatable.",
        ),
    ] = None,
    rows: Annotated[
        str | None, _layout_option(text="oldest_first or newest_first, where no time decides.")
    ] = None,
    dates: Annotated[str | None, _layout_option(text="day_first or month_first.")] = None,
    decimal: Annotated[str | None, _layout_option(text="point or comma.")] = None,
    encoding: Annotated[str | None, _layout_option(text="Such as cp1251.")] = None,
    tolerate: Annotated[
        float | None,
        typer.Option(min=0, max=1, metavar="SHARE", help="Allow this share of each kind of fault."),
    ] = None,
) -> "TableSettings":
    """Those of params.yaml, where there is one, overridden by the options."""
    from levelcast.telemetry.params import TableSettings

    document = read_yaml(PARAMS) if PARAMS.is_file() else {}
    given = {key: value for key, value in document.items() if value is not None}
    found = validate(TableSettings, given, file=PARAMS)
    layout = found.tables.with_options(
        columns, events, rows=rows, dates=dates, decimal=decimal, encoding=encoding
    )
    quality = found.quality.tolerating(tolerate)
    return found.model_copy(update={"tables": layout, "quality": quality})


def with_table_options(command: Callable[..., None]) -> Callable[..., None]:
    """Shows Typer the options of `_read_settings` in place of the command's first parameter."""
    _, *own, as_json = inspect.signature(command).parameters.values()
    shared = inspect.signature(_read_settings).parameters

    @functools.wraps(command)
    def run(**given: Any) -> None:
        settings = _read_settings(**{name: given.pop(name) for name in shared})
        command(settings, **given)

    signature = inspect.Signature([*own, *shared.values(), as_json])
    run.__signature__, run.__annotations__ = signature, {}  # type: ignore[attr-defined]
    return run


@with_table_options
def rates(settings: "TableSettings", table: Table, as_json: Json = False) -> None:
    """Give the players' pass rate on each level, with a 95% interval."""
    with _judged(table, settings) as judged:
        rows = [rate._asdict() for rate in judged.rates]
    if not judged.attempts.has_counts:
        unknown = dict.fromkeys(("attempts", "wins", "low", "high", "players"))
        rows = [row | unknown for row in rows]
    print_rows(rows, tuple(rows[0]), as_json=as_json)


@with_table_options
def cohorts(
    settings: "TableSettings",
    table: Table,
    count: Annotated[
        int | None,
        typer.Option(
            min=2, max=MOST_COHORTS, help="How many cohorts. By default, the elbow decides."
        ),
    ] = None,
    played_share: Annotated[
        float, typer.Option(help="The share of the levels that a player must have tried.")
    ] = 0.25,
    as_json: Json = False,
) -> None:
    """Find the kinds of player in a table of attempts, or say what it lacks."""
    from levelcast.players.cohorts import find_cohorts
    from levelcast.players.histories import changed_levels, read_histories
    from levelcast.players.params import CohortParams
    from levelcast.telemetry.ingest import with_pseudonyms, write_attempts
    from levelcast.telemetry.rates import some_levels

    if not 0 < played_share <= 1:
        problem = f"{played_share:g} is not a share of the levels"
        remedy = "Give a number above 0, and 1 at most"
        raise LevelcastError(problem, place="--played-share", remedy=remedy)
    params = CohortParams(count=count or "elbow", played_share=played_share)
    with _judged(table, settings) as judged:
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
    rows = [
        {"cohort": cohort["name"]} | {key: cohort[key] for key in ("players", "share", "rate")}
        for cohort in summary["cohorts"]
    ]
    print_rows(rows, ("cohort", "players", "share", "rate"), as_json=as_json)


@with_table_options
def calibrate(
    settings: "TableSettings",
    players: Annotated[Path, typer.Option(metavar="TABLE", help="The players' attempts.")],
    agent: Annotated[
        Path | None, typer.Option(metavar="TABLE", help="Your bot's, in the same form.")
    ] = None,
    features: Annotated[
        Path | None, typer.Option(metavar="TABLE", help="Each level's group and features.")
    ] = None,
    by_group: Annotated[
        bool, typer.Option("--by-group", help="Check it on groups that it has never seen.")
    ] = False,
    fewest_players: Annotated[
        int, typer.Option(min=1, help="A level with fewer is forecast, and not learnt from.")
    ] = 10,
    as_json: Json = False,
) -> None:
    """Turn your own bot's pass rates or level features into forecasts, and cross-validate them."""
    import pandas as pd

    from levelcast.forecast.own_bot import calibrate_tables
    from levelcast.forecast.params import CalibrationParams
    from levelcast.telemetry.params import TelemetryParams
    from levelcast.telemetry.rates import some_levels, totals_by_player

    if not (agent or features):
        remedy = "Give --agent, --features or both"
        raise LevelcastError("there is nothing to forecast from", remedy=remedy)
    every_attempt = TelemetryParams(
        until_first_win=False, count_designers=True, count_testers=True, count_assisted=True
    )
    with _judged(players, settings, label=f"{players}: ") as judged:
        theirs, bots = pd.DataFrame(judged.rates), None
        by_player = totals_by_player(judged.attempts.table.db, judged.rows)
    if agent:
        with _judged(agent, settings, every_attempt, label=f"{agent}: ") as judged:
            bots = pd.DataFrame(judged.rates)
    infos = read_level_infos(features, settings, list(theirs["level"])) if features else {}
    coverage = CalibrationParams().coverage
    try:
        found = calibrate_tables(
            theirs,
            bots,
            infos,
            coverage=coverage,
            fewest_players=fewest_players,
            by_group=by_group,
            by_player=by_player,
        )
    except LevelcastError as error:
        raise error.in_file(f"{players} and {agent or features}") from None
    if found.unmatched:
        complain("warning", f"{agent}: left out, as it lacks: {some_levels(set(found.unmatched))}.")
    summary = _summary(found, coverage)
    if as_json:
        print_json(summary)
    else:
        _print_calibration(summary, has_bot=bool(agent))


def read_level_infos(
    table: Path, settings: "TableSettings | None" = None, levels: Sequence[str] = ()
) -> dict[str, "LevelInfo"]:
    """A table of features, by level. It must name one of `levels`, if there are any."""
    from levelcast.forecast.predictors import infos_in
    from levelcast.telemetry.features import read_features

    found = read_features([table], (settings or _read_settings()).tables)
    for note in (found.of_levels(levels) if levels else found).notes:
        complain("warning", note)
    return infos_in(found.table)


def read_first_players(table: Path, pass_rate: Mapping[str, Any]) -> dict[str, "FirstPlayers"]:
    """By level, under a forecaster's definition of the pass rate, but on any day."""
    from levelcast.forecast.first_players import FirstPlayers
    from levelcast.telemetry.params import TelemetryParams

    params = validate(TelemetryParams, {**pass_rate, "first_day": None, "last_day": None})
    with _judged(table, _read_settings(), params, label=f"{table}: ") as judged:
        if not judged.attempts.has_counts:
            problem = "has rates, but not the attempts behind them"
            raise LevelcastError(problem, file=table, remedy="Add the column attempts")
        return {
            it.level: FirstPlayers(min(it.wins, it.attempts), it.attempts, it.players)
            for it in judged.rates
        }


@contextmanager
def _judged(
    table: Path, settings: "TableSettings", params: "TelemetryParams | None" = None, label: str = ""
) -> Iterator["Judged"]:
    """A table's attempts, after saying how it was read. A `label` precedes each warning."""
    from levelcast.telemetry.rates import judge_file

    reading = judge_file(table, params, settings.tables, settings.quality)
    with progress("Reading the table"), reading as judged:
        complain("note", judged.attempts.reading)
        for warning in judged.warnings:
            complain("warning", label + warning)
        yield judged


def _summary(found: "TableCalibration", coverage: float) -> dict[str, Any]:
    from levelcast.forecast.scores import gain, noise_floor

    rows, scores = found.result.forecasts, found.result.scores
    shown = rows.astype(object).where(rows.notna(), None)
    new = shown[rows["observed"].isna()]
    levels: list[Row] = new[list(_COLUMNS)].to_dict("records")
    for row, provisional in zip(levels, new["provisional"], strict=True):
        row["warnings"] = row["warnings"] + [_PROVISIONAL] * provisional
    checked = shown.drop(new.index)[[*_COLUMNS[:-1], "observed"]]
    rival = min(found.rivals.values(), key=lambda result: result.scores.mae)
    return asdict(scores) | {
        **{f"{name}_mae": result.scores.mae for name, result in found.rivals.items()},
        "gain": asdict(gain(rows, rival.forecasts)),
        "noise_floor": noise_floor(rows),
        "nominal_coverage": coverage,
        "levels": levels,
        "cross_validated": checked.to_dict("records"),
    }


def _print_calibration(summary: dict[str, Any], *, has_bot: bool) -> None:
    alone = summary.get("features_mae")
    without_bot = "" if alone is None else f"  features, with no bot {100 * alone:5.1f}\n"
    print(
        f"Cross-validated on {len(summary['cross_validated'])} levels, in points of pass rate:\n"
        f"  mean absolute error   {100 * summary['mae']:5.1f}  "
        f"(95% interval {100 * summary['mae_low']:.1f} to {100 * summary['mae_high']:.1f})\n"
        f"  guessing the average  {100 * summary['baseline_mae']:5.1f}\n"
        f"  level order alone     {100 * summary['order_mae']:5.1f}\n"
        f"{without_bot}"
        f"  sampling noise alone  {100 * summary['noise_floor']:5.1f}\n"
        f"{summary['coverage']:.0%} of them fell inside their "
        f"{summary['nominal_coverage']:.0%} interval."
    )
    if summary["gain"]["low"] <= 0:
        subject = "the bot improves" if has_bot else "the features improve"
        print(f"These levels do not show that {subject} the forecast.")
    print()
    if summary["levels"]:
        columns = tuple(name for name in _COLUMNS if has_bot or name != "agent_rate")
        print_rows(summary["levels"], columns, as_json=False)
    else:
        print("Every level has players, so there is none to forecast.")
