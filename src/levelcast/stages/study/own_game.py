"""A study's game, and what tells its jobs that a game of the user's own has changed."""

from pathlib import Path
from typing import Any

from levelcast.core.errors import LevelcastError
from levelcast.games.interface import Game
from levelcast.games.own import game_files
from levelcast.games.registry import GAMES, definition_of, load_game
from levelcast.stages.jobs.digests import digest_path, digest_value
from levelcast.stages.study.params import Params

GAME_FOLDER = Path("game")
"""Whatever lies here counts as part of the game, such as the data beside an executable."""


def study_game(params: Params) -> Game:
    if taken := sorted(set(params.games) & set(GAMES)):
        problem = "is the name of a built-in game"
        raise LevelcastError(problem, place=f"games.{taken[0]}", remedy="Choose another")
    return load_game(params.game, params.games.get(params.game))


def game_params(params: Params) -> dict[str, Any]:
    """A built-in game needs no digest, since receipts hold those of our own modules."""
    if params.game in GAMES:
        return {"game_digest": None}
    found = definition_of(params.game, params.games.get(params.game))
    files = [GAME_FOLDER, *game_files(found.definition, found.file.parent)]
    # More patience with an engine changes no result, so it keeps the finished shards.
    definition = found.definition.model_dump(mode="json", exclude={"timeout"})
    return {"game_digest": digest_value([definition, *map(digest_path, files)])}
