"""The arguments and options of the commands for levels, games and studies."""

from pathlib import Path
from typing import Annotated

import typer

from levelcast.cli.output import complain, exit_on, print_rows, report, writing
from levelcast.core.documents import MOST_ATTEMPTS
from levelcast.core.errors import CRASHED

# The arguments and options that several commands take.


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
LevelFile = Annotated[Path, typer.Argument(help="A level file.")]
ForecasterFolder = Annotated[
    Path | None,
    typer.Option(help="A forecaster's folder. By default, that of the study in params.yaml."),
]
Attempts = Annotated[
    int | None,
    typer.Option(
        min=1, max=MOST_ATTEMPTS, help="In all. By default, as many as in the calibration."
    ),
]


# The commands that need only level files.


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
    from levelcast.cli.levels import convert_levels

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
    from levelcast.cli.design import simulate_levels
    from levelcast.cli.levels import read_boosters

    rows = simulate_levels(
        paths, agent, attempts=attempts, seed=seed, boosters=read_boosters(boosters)
    )
    columns = ("level", "attempts", "wins", "rate", "moves", "mean_legal_moves", "shuffles")
    report(rows, columns, as_json)


# The commands that put a forecaster to work on a designer's levels.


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
    from levelcast.cli.design import forecast_pack
    from levelcast.cli.levels import read_boosters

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
    from levelcast.cli.design import compare_files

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
    from levelcast.cli.design import tune_file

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
    from levelcast.cli.study import serve_studio

    serve_studio(
        folder,
        forecaster=forecaster,
        skill_model=skill_model,
        port=port,
        open_browser=not no_browser,
    )


# The commands for a game's author.


@commands.command()
def check_game(
    paths: Levels,
    game: Annotated[
        str | None, typer.Option(metavar="NAME", help="By default, the game in your settings.")
    ] = None,
    levels: Annotated[int, typer.Option(min=1, help="How many of the levels to play.")] = 5,
    as_json: Json = False,
) -> None:
    """Test that a game keeps to the interface, and name what it cannot support."""
    from levelcast.cli.levels import check_own_game

    check_own_game(paths, game, levels=levels, as_json=as_json)


# The commands that make a study and look after it.


@commands.command()
def init(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="Made if it is not there.")],
    preset: Annotated[
        str | None, typer.Option(metavar="NAME", help="Start from a preset, such as smoke.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Make a study for Snakemake and DVC, or renew its workflow after an upgrade."""
    from levelcast.cli.study import init_folder

    init_folder(folder, preset, as_json=as_json)


@commands.command()
def preset(name: Annotated[str, typer.Argument(help="One of workflow/presets/.")]) -> None:
    """Write a preset into params.yaml, where DVC can see it."""
    from levelcast.pipeline.params import PARAMS, write_preset

    with writing(PARAMS):
        write_preset(name)
    print(f"{PARAMS} now has the preset {name}.")


@commands.command()
def mlflow(
    port: Annotated[int, typer.Option(min=1, max=65535, help="On this computer only.")] = 5000,
) -> None:
    """Serve MLflow's pages for the runs of this study."""
    from levelcast.cli.study import serve_mlflow

    raise typer.Exit(CRASHED if serve_mlflow(port) else 0)


@commands.command(hidden=True)
def identify() -> None:
    """Note which levelcast is installed. The first stage of a study's dvc.yaml runs this."""
    from levelcast.pipeline.scaffold import IDENTITY, write_identity

    with writing(IDENTITY):
        for warning in write_identity():
            complain("warning", warning)
