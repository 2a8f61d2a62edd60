"""The arguments and options that several commands take, and what they stand for."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from levelcast.cli.output import complain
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
        "--forecaster",
        help="A forecaster's folder. By default the study's, or else the reference players.",
    ),
]
ReferencePlayer = Annotated[
    str | None,
    typer.Option(
        "--agent",
        metavar="NAME",
        help="Give the uncalibrated rate of a reference player: novice, typical or expert.",
    ),
]
Attempts = Annotated[
    int | None,
    typer.Option(min=1, max=MOST_ATTEMPTS, help="In all. By default, the forecaster's own number."),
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


def read_target(text: str) -> float:
    parts = re.fullmatch(r"([0-9]*\.?[0-9]+) *(%?)", text.strip())
    rate = float(parts[1]) / (100 if parts[2] else 1) if parts else 0
    if not 0 < rate < 1:
        remedy = "Give a pass rate above 0 and below 1, such as 0.3 or 30%"
        raise LevelcastError(f"cannot aim at {text!r}", place="--target", remedy=remedy)
    return rate


def boosted(game: "Game", level: "Level", boosters: dict[str, int] | None) -> "Level":
    from levelcast.games import capabilities

    if not boosters:
        return level
    able = capabilities.require(game, capabilities.Boosters, BOOSTER)
    try:
        return able.with_boosters(level, boosters)
    except LevelcastError as error:
        raise LevelcastError(error.problem, place=BOOSTER, remedy=error.remedy) from None


def open_forecaster(folder: Path | None, agent: str | None, levels: Sequence[Path]) -> "Forecaster":
    """The one that the options name, else the study's, else the levels' reference players."""
    from levelcast.core.workers import usual_threads
    from levelcast.design.api import game_among
    from levelcast.forecast.forecaster import Forecaster
    from levelcast.forecast.reference_rate import USUAL_PLAYER

    if folder := chosen_folder(folder, agent):
        return Forecaster.load(folder, threads=usual_threads())
    game, threads = game_among(levels), usual_threads()
    forecaster = Forecaster.of_reference_players(game, agent or USUAL_PLAYER, threads=threads)
    if not agent:
        warn_if_unbuilt()
    return forecaster


def chosen_folder(folder: Path | None, agent: str | None, study: Path = Path()) -> Path | None:
    """The forecaster's folder, or None for the reference players."""
    if folder and agent:
        problem = "cannot be used with --forecaster, which has its own agents"
        raise LevelcastError(problem, place="--agent", remedy="Leave one of them out")
    if folder or agent:
        return folder
    # Even a broken link counts, so that loading reports it and nothing else takes its place.
    return own if os.path.lexists(own := study / _study_folder(study)) else None


def warn_if_unbuilt(study: Path = Path()) -> None:
    if (study / PARAMS).is_file():
        complain("warning", f"there is no {_study_folder(study)} yet. `snakemake` builds it.")


def _study_folder(study: Path) -> Path:
    name = read_yaml(study / PARAMS).get("study", "demo") if (study / PARAMS).is_file() else "demo"
    return Path("results", str(name), "forecaster")


def game_of_agent(agent: str | None) -> "Game | None":
    """The game of the forecaster that `--agent` names, if any. Warns if that is out of date."""
    from levelcast.design.api import forecaster_named

    if (forecaster := forecaster_named(agent)) is None:
        return None
    for warning in forecaster.rebuild_warnings:
        complain("warning", warning)
    return forecaster.game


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


def compile_on_two_cores(forecaster: "Forecaster") -> None:
    """On a first run, another process compiles the leading network's code beside the engine's."""
    import numpy as np

    from levelcast.agents.imitation import ImitationAgent
    from levelcast.core import workers
    from levelcast.core.progress import COMPILING, progress

    if forecaster.game.name != "match3" or forecaster.threads < 2 or not workers.CAN_FORK:
        return
    from levelcast.games.match3.engine import turn
    from levelcast.games.match3.game import Match3

    agent = forecaster.agent
    if not (isinstance(agent, ImitationAgent) and isinstance(game := agent.game, Match3)):
        return
    if turn.is_compiled() or not forecaster.any_batch:  # torch needs no compiling
        return
    level = game.score_attack(side=9, colours=5, moves=1, specials=True)

    def play_no_attempts(seeds: np.ndarray) -> None:
        batch = game.reset(level, seeds)
        agent.choose(batch, game.legal_moves(batch), seeds)

    with workers.processes(play_no_attempts, 1) as start:
        compiled = start([np.empty(0, np.uint64)])
        with progress(COMPILING):
            game.reset(level, np.zeros(1, np.uint64))
            list(compiled)
