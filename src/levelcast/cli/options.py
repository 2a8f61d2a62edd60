"""The arguments and options that several commands take, and what they stand for."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from levelcast.core.documents import MOST_ATTEMPTS, read_yaml
from levelcast.core.errors import LevelcastError

if TYPE_CHECKING:
    from levelcast.forecast.forecaster import Forecaster
    from levelcast.games.interface import Game, Level

PARAMS = Path("params.yaml")
BOOSTER = "--booster"
_MOST_OF_A_BOOSTER = 1000  # a game may allow fewer

Levels = Annotated[
    list[Path], typer.Argument(metavar="PATH...", help="Level files, or folders of them.")
]
LevelFile = Annotated[Path, typer.Argument(help="A level file.")]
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
ForecasterFolder = Annotated[
    Path | None,
    typer.Option(
        "--forecaster", help="A forecaster's folder. By default, that of the study in params.yaml."
    ),
]
Attempts = Annotated[
    int | None,
    typer.Option(
        min=1, max=MOST_ATTEMPTS, help="In all. By default, as many as in the calibration."
    ),
]


def read_boosters(options: list[str] | None) -> dict[str, int]:
    """Counts from `NAME` and `NAME=N`. A repeated name adds up."""
    counts: dict[str, int] = {}
    for option in options or []:
        if not (parts := re.fullmatch(r"([\w-]+)(?:=([0-9]{1,9}))?", option)):
            remedy = "Write NAME or NAME=N, such as extra_moves=5"
            raise LevelcastError(f"cannot read {option!r}", place=BOOSTER, remedy=remedy)
        name = parts[1].replace("-", "_")
        counts[name] = counts.get(name, 0) + int(parts[2] or 1)
        if counts[name] > _MOST_OF_A_BOOSTER:
            problem = f"{counts[name]:,} of {name} is over the limit of {_MOST_OF_A_BOOSTER:,}"
            raise LevelcastError(problem, place=BOOSTER, remedy="Ask for fewer")
    return counts


def boosted(game: "Game", level: "Level", boosters: dict[str, int] | None) -> "Level":
    from levelcast.games import capabilities

    if not boosters:
        return level
    able = capabilities.require(game, capabilities.Boosters, BOOSTER)
    try:
        return able.with_boosters(level, boosters)
    except LevelcastError as error:
        raise LevelcastError(error.problem, place=BOOSTER, remedy=error.remedy) from None


def open_forecaster(folder: Path | None) -> "Forecaster":
    from levelcast.agents.simulation import usual_threads
    from levelcast.forecast.forecaster import Forecaster

    return Forecaster.load(folder or study_forecaster(), threads=usual_threads())


def study_forecaster(study: Path = Path()) -> Path:
    """The folder of the forecaster that the study's params.yaml names."""
    name = read_yaml(study / PARAMS).get("study", "demo") if (study / PARAMS).is_file() else "demo"
    folder = Path("results", str(name), "forecaster")
    if not (study / folder).is_dir():
        remedy = "Build the study with `snakemake`, or name one with --forecaster"
        raise LevelcastError("there is no forecaster here", file=folder, remedy=remedy)
    return study / folder


def load_level_for(forecaster: "Forecaster", path: Path) -> "Level":
    from levelcast.design.api import require_game
    from levelcast.games.registry import game_of

    if path.is_dir():
        raise LevelcastError("is a folder", file=path, remedy="Name one level file")
    try:
        game = game_of(path, forecaster.game)
        require_game(forecaster, game)
        return game.load_level(path)
    except LevelcastError as error:
        raise error.in_file(path) from None
