"""The commands that need only level files."""

from pathlib import Path
from typing import Annotated

import typer

from levelcast.cli.options import Boosters, Json, LevelFile, Levels, Seed
from levelcast.cli.output import exit_on, print_rows, report
from levelcast.core.counts import MOST_ATTEMPTS

commands = typer.Typer()


@commands.command()
def check(paths: Levels, as_json: Json = False) -> None:
    """Find what is wrong with levels, without simulating them."""
    from levelcast.cli.levels import check_levels

    rows = check_levels(paths)
    print_rows(rows, ("level", "ok", "warnings"), as_json=as_json)
    exit_on([error for row in rows for error in row["errors"]])


@commands.command()
def show(
    path: LevelFile,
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


@commands.command()
def convert(
    paths: Levels,
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder to write into.")],
    force: Annotated[bool, typer.Option("--force", help="Replace files that differ.")] = False,
    as_json: Json = False,
) -> None:
    """Write levels, such as Candy Crush files, as YAML."""
    from levelcast.cli.convert import convert_levels

    report(convert_levels(paths, out, force=force), ("level", "status", "file"), as_json)


@commands.command()
def simulate(
    paths: Levels,
    agent: Annotated[
        str, typer.Option(help="random, greedy, mcts, or a forecaster's folder.")
    ] = "random",
    attempts: Annotated[
        int, typer.Option(min=1, max=MOST_ATTEMPTS, help="Attempts at each level.")
    ] = 100,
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
    report(rows, columns, as_json)
