"""The game and the levels of a job."""

from levelcast.core.documents import validate
from levelcast.games.definitions import GameDefinition
from levelcast.games.interface import Game, Level
from levelcast.games.registry import load_game, load_levels
from levelcast.stages.jobs.job import Job
from levelcast.stages.jobs.receipts import look_up


def game_of(job: Job) -> Game:
    name = job.param("game", str)
    job.param("game_digest", str | None)  # read, so that the output depends on it
    # The digest stands for the definition, less what cannot change a result.
    definition = look_up(job._params, f"games.{name}")
    return load_game(name, definition and validate(GameDefinition, definition))  # type: ignore[arg-type]


def levels_of(job: Job) -> dict[str, Level]:
    return load_levels(game_of(job), job.input("levels"))


def has_synthetic_players(job: Job) -> bool:
    return job.param("data.source", str) in ("synthetic", "levels")
