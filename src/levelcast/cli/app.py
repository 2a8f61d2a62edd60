"""The commands. Each imports what it needs when it runs, so that all of them start quickly."""

from pathlib import Path
from typing import Annotated

import typer

from levelcast.cli.output import Row, complain, print_rows
from levelcast.core.errors import LevelcastError

BAD_INPUT = 2

app = typer.Typer(
    help="Forecast how many players will pass a puzzle level.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)

Levels = Annotated[
    list[Path], typer.Argument(metavar="PATH...", help="Level files, or folders of them.")
]
Json = Annotated[bool, typer.Option("--json", help="Print JSON instead.")]
Seed = Annotated[int, typer.Option(help="The same seed gives the same result.")]
Boosters = Annotated[
    list[str] | None,
    typer.Option(
        "--booster",
        metavar="NAME[=N]",
        help="Start with extra_moves, or a special such as striped or colour_bomb. Repeatable.",
    ),
]


@app.command()
def check(paths: Levels, as_json: Json = False) -> None:
    """Find what is wrong with levels, without simulating them."""
    from levelcast.cli.levels import check_levels

    rows = check_levels(paths)
    print_rows(rows, ("level", "ok", "warnings"), as_json=as_json)
    _exit_on([error for row in rows for error in row["errors"]])


@app.command()
def show(
    path: Annotated[Path, typer.Argument(help="A level file.")],
    agent: Annotated[
        str | None,
        typer.Option(help="Replay an attempt by random, greedy, mcts, or a forecaster's folder."),
    ] = None,
    seed: Seed = 0,
    attempt: Annotated[
        int, typer.Option(min=0, max=10**9, help="Which of `simulate`'s attempts, from 0.")
    ] = 0,
    boosters: Boosters = None,
    as_json: Json = False,
) -> None:
    """Draw a level, or replay an attempt at it move by move."""
    from levelcast.cli.levels import read_boosters
    from levelcast.cli.show import show_level

    counts = read_boosters(boosters)
    show_level(path, agent, seed=seed, attempt=attempt, boosters=counts, as_json=as_json)


@app.command()
def convert(
    paths: Levels,
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder to write into.")],
    force: Annotated[bool, typer.Option("--force", help="Replace files that differ.")] = False,
    as_json: Json = False,
) -> None:
    """Write levels, such as Candy Crush files, as YAML."""
    from levelcast.cli.convert import convert_levels

    _report(convert_levels(paths, out, force=force), ("level", "status", "file"), as_json)


@app.command()
def simulate(
    paths: Levels,
    agent: Annotated[
        str, typer.Option(help="random, greedy, mcts, or a forecaster's folder.")
    ] = "random",
    attempts: Annotated[int, typer.Option(min=1, help="Attempts at each level.")] = 100,
    seed: Seed = 0,
    boosters: Boosters = None,
    as_json: Json = False,
) -> None:
    """Let an agent play levels, and count its wins."""
    from levelcast.cli.levels import read_boosters
    from levelcast.cli.play import simulate_levels

    rows = simulate_levels(
        paths, agent, attempts=attempts, seed=seed, boosters=read_boosters(boosters)
    )
    columns = ("level", "attempts", "wins", "rate", "moves", "mean_legal_moves", "shuffles")
    _report(rows, columns, as_json)


@app.command()
def forecast(
    paths: Levels,
    forecaster: Annotated[
        Path | None,
        typer.Option(help="A forecaster's folder. By default, that of the study in params.yaml."),
    ] = None,
    attempts: Annotated[
        int | None, typer.Option(min=1, help="In all. By default, as many as in the calibration.")
    ] = None,
    seed: Seed = 0,
    boosters: Boosters = None,
    as_json: Json = False,
) -> None:
    """Forecast the players' pass rate on levels, with an interval."""
    from levelcast.cli.levels import read_boosters
    from levelcast.cli.play import forecast_levels

    rows = forecast_levels(
        paths, forecaster, attempts=attempts, seed=seed, boosters=read_boosters(boosters)
    )
    _report(rows, ("level", "rate", "low", "high", "cohorts", "warnings"), as_json)


@app.command()
def rates(
    table: Annotated[Path, typer.Argument(help="Players' attempts, as CSV or Parquet.")],
    as_json: Json = False,
) -> None:
    """Give the players' pass rate on each level, with a 95% interval."""
    from levelcast.telemetry.rates import rates_of_file

    frame, warnings = rates_of_file(table)
    print_rows(frame.to_dict("records"), tuple(frame.columns), as_json=as_json)
    for warning in warnings:
        complain("warning", warning)


@app.command()
def cohorts(
    table: Annotated[Path, typer.Argument(help="Players' attempts, as CSV or Parquet.")],
    count: Annotated[
        int | None, typer.Option(min=2, help="How many cohorts. By default, the elbow decides.")
    ] = None,
    played_share: Annotated[
        float, typer.Option(help="The share of the levels that a player must have tried.")
    ] = 0.25,
    as_json: Json = False,
) -> None:
    """Find the kinds of player in a table of attempts, or say what it lacks."""
    from levelcast.cli.cohorts import cohorts_of_table

    rows = cohorts_of_table(table, count=count, played_share=played_share)
    print_rows(rows, ("cohort", "players", "share", "rate"), as_json=as_json)


@app.command()
def calibrate(
    players: Annotated[Path, typer.Option(metavar="TABLE", help="The players' attempts.")],
    agent: Annotated[Path, typer.Option(metavar="TABLE", help="Your bot's, in the same form.")],
    fewest_players: Annotated[
        int, typer.Option(min=1, help="A level with fewer is forecast, and not learnt from.")
    ] = 10,
    as_json: Json = False,
) -> None:
    """Turn your own bot's pass rates into forecasts, and check them by cross-validation."""
    from levelcast.cli.calibrate import calibrate_tables

    calibrate_tables(players, agent, fewest_players=fewest_players, as_json=as_json)


def _report(rows: list[Row], columns: tuple[str, ...], as_json: bool) -> None:
    print_rows(rows, columns, as_json=as_json)
    _exit_on([row["error"] for row in rows if "error" in row])


def _exit_on(errors: list[str]) -> None:
    for error in errors:
        complain("error", error)
    if errors:
        raise typer.Exit(BAD_INPUT)


def main() -> None:
    try:
        app()
    except LevelcastError as error:
        complain("error", str(error))
        raise SystemExit(BAD_INPUT) from None
