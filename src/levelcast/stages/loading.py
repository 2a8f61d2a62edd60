"""The game and the levels of a job."""

from levelcast.games.definitions import GameDefinition
from levelcast.games.interface import Game, Level
from levelcast.games.registry import load_game, load_levels
from levelcast.stages.jobs.job import Job


def game_of(job: Job) -> Game:
    name = job.param("game", str)
    job.param("game_digest", str | None)  # read, so that the output depends on it
    # The digest stands for the definition, less what cannot change a result.
    return load_game(name, job.setting(f"games.{name}", GameDefinition | None))


def levels_of(job: Job) -> dict[str, Level]:
    return load_levels(game_of(job), job.input("levels"))


def has_synthetic_players(job: Job) -> bool:
    generated = job.param("data.source", str) in ("synthetic", "levels")
    return generated or job.param("data.bots", bool)
