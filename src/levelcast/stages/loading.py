"""The game and the levels of a job."""

from levelcast.games.interface import Game, Level
from levelcast.games.registry import load_game, load_levels
from levelcast.stages.jobs.job import Job


def game_of(job: Job) -> Game:
    return load_game(job.param("game", str))


def levels_of(job: Job) -> dict[str, Level]:
    return load_levels(game_of(job), job.input("levels"))


def has_synthetic_players(job: Job) -> bool:
    return job.param("data.source", str) in ("synthetic", "levels")
