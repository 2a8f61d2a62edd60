"""The commands that put a forecaster to work on a designer's levels."""

from pathlib import Path
from typing import Annotated

import typer

from levelcast.cli.options import (
    Attempts,
    Boosters,
    ForecasterFolder,
    Json,
    LevelFile,
    Levels,
    Seed,
)

commands = typer.Typer()


@commands.command()
def forecast(
    paths: Levels,
    forecaster: ForecasterFolder = None,
    attempts: Attempts = None,
    seed: Seed = 0,
    boosters: Boosters = None,
    band: Annotated[
        str | None,
        typer.Option(metavar="LOW-HIGH", help="Exit with 1 if a forecast is outside, as 20-60%."),
    ] = None,
    csv: Annotated[Path | None, typer.Option(metavar="FILE", help="Also write a table.")] = None,
    html: Annotated[Path | None, typer.Option(metavar="FILE", help="Also write a page.")] = None,
    as_json: Json = False,
) -> None:
    """Forecast the players' pass rate on levels, and flag the spikes among them."""
    from levelcast.cli.levels import read_boosters
    from levelcast.cli.pack import forecast_pack

    forecast_pack(
        paths,
        forecaster,
        attempts=attempts,
        seed=seed,
        boosters=read_boosters(boosters),
        band=band,
        csv=csv,
        html=html,
        as_json=as_json,
    )


@commands.command()
def compare(
    a: LevelFile,
    b: Annotated[Path, typer.Argument(help="Another, such as an edit of it.")],
    forecaster: ForecasterFolder = None,
    attempts: Attempts = None,
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Play two levels on the same seeds, and say how their pass rates differ."""
    from levelcast.cli.compare import compare_files

    compare_files(a, b, forecaster, attempts=attempts, seed=seed, as_json=as_json)


@commands.command()
def tune(
    path: LevelFile,
    target: Annotated[str, typer.Option(metavar="RATE", help="The pass rate wanted, as 30%.")],
    lock_cells: Annotated[
        list[str] | None,
        typer.Option("--lock-cell", metavar="CELL", help="Leave a cell, as B3, alone. Repeatable."),
    ] = None,
    lock_goals: Annotated[
        list[str] | None,
        typer.Option("--lock-goal", metavar="NAME", help="Leave a goal alone. Repeatable."),
    ] = None,
    moves: Annotated[
        str | None, typer.Option(metavar="MIN-MAX", help="The move limits to choose from.")
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write the tuned level here.")
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Replace that file.")] = False,
    forecaster: ForecasterFolder = None,
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Find the move limit, stars and small edits that bring a level to a pass rate."""
    from levelcast.cli.tune import tune_file

    tune_file(
        path,
        target,
        forecaster=forecaster,
        lock_cells=lock_cells or [],
        lock_goals=lock_goals or [],
        moves=moves,
        out=out,
        force=force,
        seed=seed,
        as_json=as_json,
    )


@commands.command()
def studio(
    folder: Annotated[Path, typer.Argument(help="A study, or a folder of levels.")] = Path(),
    forecaster: ForecasterFolder = None,
    skill_model: Annotated[
        Path | None, typer.Option(help="Judges players of Tetris. By default, the one that ships.")
    ] = None,
    port: Annotated[int, typer.Option(min=0, max=65535, help="On this computer only.")] = 8765,
    no_browser: Annotated[bool, typer.Option("--no-browser", help="Only serve the page.")] = False,
) -> None:
    """Edit, forecast, watch and play levels in a browser, or play Tetris and the shooter."""
    from levelcast.cli.studio import serve

    serve(
        folder,
        forecaster=forecaster,
        skill_model=skill_model,
        port=port,
        open_browser=not no_browser,
    )
