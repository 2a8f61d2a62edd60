"""The commands that read tables of players' attempts."""

from pathlib import Path
from typing import Annotated

import typer

from levelcast.cli.options import Json
from levelcast.cli.output import complain, print_rows

commands = typer.Typer()


@commands.command()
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


@commands.command()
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


@commands.command()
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
