"""What `import levelcast` offers a notebook. See docs/python.md."""

from pathlib import Path

import pandas as pd

from levelcast.core.errors import LevelcastError
from levelcast.design.comparison import Comparison, compare
from levelcast.design.named_agents import agent_builder, require_game
from levelcast.design.pack import Profile, profile
from levelcast.design.tuning import Locks, Tuning, tune
from levelcast.forecast.forecaster import Forecaster
from levelcast.games.interface import Game, Level
from levelcast.games.registry import GAMES, game_of, load_game
from levelcast.simulation.attempts import simulate


def load_level(path: Path | str) -> Level:
    """The level in a file, of whichever game the file names."""
    return game_of(Path(path)).load_level(Path(path))


def load_forecaster(folder: Path | str) -> Forecaster:
    """The forecaster in a folder such as `results/demo/forecaster`."""
    return Forecaster.load(folder)


def simulate_level(
    level: Level, agent: str | Forecaster = "random", *, attempts: int = 100, seed: int = 0
) -> pd.DataFrame:
    """A row for each attempt by `random`, `greedy`, `mcts` or a forecaster's leading agent."""
    if attempts < 1:
        raise LevelcastError(f"cannot play {attempts} attempts", remedy="Ask for more")
    game = _game_playing(level)
    if isinstance(agent, Forecaster):
        require_game(agent, game)
        player = agent.agent
    else:
        player = agent_builder(agent, place="agent")(game)
    return simulate(game, level, player, attempts=attempts, seed=seed)


def forecast_level(
    level: Level, forecaster: Forecaster, *, attempts: int | None = None, seed: int = 0
) -> Profile:
    """The players' pass rate with its interval, overall and by cohort."""
    require_game(forecaster, _game_playing(level))
    return profile(forecaster, level, seed=seed, attempts=attempts)


def compare_levels(
    a: Level, b: Level, forecaster: Forecaster, *, attempts: int | None = None, seed: int = 0
) -> Comparison:
    """Both forecasts from the same seeds, and B's rate minus A's with an interval."""
    for level in (a, b):
        require_game(forecaster, _game_playing(level))
    return compare(forecaster, a, b, seed=seed, attempts=attempts)


def tune_level(
    level: Level,
    forecaster: Forecaster,
    target: float,
    *,
    locks: Locks | None = None,
    edits: bool = True,
    seed: int = 0,
) -> Tuning:
    """The move limit and stars that meet `target`, a share; with `edits`, other ways to meet it."""
    require_game(forecaster, _game_playing(level))
    return tune(forecaster, level, target, locks=locks or Locks(), seed=seed, edits=edits)


def _game_playing(level: Level) -> Game:
    """A level does not name its game, but its class lives in that game's package."""
    package = type(level).__module__.rpartition(".")[0]
    for name, (module, _) in GAMES.items():
        if module.rpartition(".")[0] == package:
            return load_game(name)
    raise LevelcastError(
        f"expected a level, and found a {type(level).__name__}", remedy="Read one with load_level"
    )
