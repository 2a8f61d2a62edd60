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
Json = Annotated[bool, typer.Option("--json", help="Print JSON instead of a table.")]
Seed = Annotated[int, typer.Option(help="The same seed gives the same result.")]


@app.command()
def check(paths: Levels, as_json: Json = False) -> None:
    """Find what is wrong with levels, without simulating them."""
    from levelcast.cli.levels import check_levels

    rows = check_levels(paths)
    print_rows(rows, ("level", "ok", "warnings"), as_json=as_json)
    _exit_on([error for row in rows for error in row["errors"]])


@app.command()
def simulate(
    paths: Levels,
    agent: Annotated[
        str, typer.Option(help="random, greedy, mcts, or a forecaster's folder.")
    ] = "random",
    attempts: Annotated[int, typer.Option(min=1, help="Attempts at each level.")] = 100,
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Let an agent play levels, and count its wins."""
    from levelcast.cli.play import simulate_levels

    rows = simulate_levels(paths, agent, attempts=attempts, seed=seed)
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
        int | None, typer.Option(min=1, help="By default, as many as in the calibration.")
    ] = None,
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Forecast the players' pass rate on levels, with an interval."""
    from levelcast.cli.play import forecast_levels

    rows = forecast_levels(paths, forecaster, attempts=attempts, seed=seed)
    _report(rows, ("level", "rate", "low", "high", "warnings"), as_json)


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
