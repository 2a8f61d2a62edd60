"""Generated levels, with move limits set as a studio sets them: by a small playtest."""

from pathlib import Path

import numpy as np

from levelcast.core.errors import LevelcastError
from levelcast.core.seeds import generator
from levelcast.games.capabilities import Generative, MoveFeatures, require
from levelcast.games.interface import Game, Level
from levelcast.simulation.attempts import simulate
from levelcast.synthetic.players import SyntheticPlayers
from levelcast.synthetic.population import draw_population

SHORTEST, LONGEST = 10, 40  # move limits
PLAYTESTERS = 80
DRAFTS = 200


def write_levels(game: Game, folder: Path, *, count: int, seed: int) -> None:
    maker = require(game, Generative, "generating levels")
    for number in range(1, count + 1):
        maker.save_level(design_level(game, f"level{number:03}", seed), folder)


def design_level(game: Game, name: str, seed: int) -> Level:
    """Draft levels until one meets a pass rate drawn from a skewed range, at a sensible limit."""
    maker = require(game, Generative, "generating levels")
    random = generator(seed, "level", name)
    target = 0.035 + 0.8 * random.beta(1.0, 1.9)
    for _ in range(DRAFTS):
        draft = maker.with_move_limit(maker.generate(name, random), LONGEST)
        limit = np.quantile(_moves_needed(game, draft, random), target, method="higher")
        if SHORTEST <= limit <= LONGEST:
            return maker.with_move_limit(draft, int(limit))
    raise LevelcastError(
        f"none of {DRAFTS} drafts of {name} could be won in {SHORTEST} to {LONGEST} moves",
        remedy=f"Check the level generator of {game.name}",
    )


def _moves_needed(game: Game, level: Level, random: np.random.Generator) -> np.ndarray:
    features = require(game, MoveFeatures, "a synthetic player").move_features
    testers = draw_population(PLAYTESTERS, features, random)
    agent = SyntheticPlayers(game, testers, practice=np.full(PLAYTESTERS, 100))
    seed = int(random.integers(2**32))
    table = simulate(
        game, level, agent, attempts=PLAYTESTERS, seed=seed, purpose="playtest", batch=PLAYTESTERS
    )
    return table["goals_met_at"].fillna(LONGEST + 1).to_numpy(int)
