"""What `import levelcast` offers a notebook, and the agents that a user asks for by name."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from pathlib import Path

import pandas as pd

from levelcast.agents.baselines import Agent
from levelcast.agents.build import build_agent
from levelcast.agents.params import (
    AgentParams,
    GreedyParams,
    MctsParams,
    PlannerParams,
    RandomParams,
    ReferenceParams,
)
from levelcast.agents.reference import REFERENCE_PLAYERS, has_reference_players
from levelcast.agents.simulation import simulate
from levelcast.core.errors import LevelcastError
from levelcast.core.workers import usual_threads
from levelcast.design.comparison import Comparison, compare
from levelcast.design.packs import Profile, profile
from levelcast.design.tuning import Locks, Tuning, tune
from levelcast.forecast.first_players import FirstPlayers
from levelcast.forecast.forecaster import Forecaster
from levelcast.forecast.reference_rate import USUAL_PLAYER
from levelcast.games.interface import Game, Level
from levelcast.games.registry import DEFAULT_GAME, GAMES, game_of, load_game, usual_game
from levelcast.telemetry.params import plain_name

PLAIN_AGENTS: dict[str, AgentParams] = {
    "random": RandomParams(),
    "greedy": GreedyParams(),
    "mcts": MctsParams(),
    "planner": PlannerParams(),
    **{name: ReferenceParams.model_validate({"kind": name}) for name in REFERENCE_PLAYERS},
}

# A level does not name its game, so each kind of level is noted with the games that read one.
_READERS: dict[type, dict[str, Game]] = {}


def load_level(path: Path | str, game: str | None = None) -> Level:
    """The level in a file: of `game`, or else of the game that the file or the settings name."""
    reader = load_game(game) if game else game_of(Path(path))
    level = reader.load_level(Path(path))
    _READERS.setdefault(type(level), {})[reader.name] = reader
    return level


def load_forecaster(folder: Path | str | None = None) -> Forecaster:
    """The forecaster in a folder such as `results/demo/forecaster`.

    Without a folder, one that gives the uncalibrated rates of match-3's reference players.
    """
    if folder is None:
        return Forecaster.of_reference_players(load_game(DEFAULT_GAME), threads=usual_threads())
    return Forecaster.load(folder, threads=usual_threads())


def simulate_level(
    level: Level,
    agent: str | Forecaster = "random",
    *,
    attempts: int = 100,
    seed: int = 0,
    game: str | None = None,
) -> pd.DataFrame:
    """Has an agent play a level.

    Args:
        agent: `random`, `greedy`, `mcts`, `planner`, a reference player, or a forecaster or its
            folder.
        game: Needed only where several games have read levels of this type.

    Returns:
        A row for each attempt, with `won`, `ending`, `moves`, `score` and `goals_left`.
    """
    if isinstance(agent, Forecaster):
        _require_level(agent, level)
        rules, player = agent.game, agent.agent
    else:
        rules = load_game(game) if game else _game_playing(level)
        player = agent_builder(agent, place="agent")(rules)
        rules = named.game if (named := forecaster_named(agent)) else rules  # as it sees it
    return simulate(rules, level, player, attempts=attempts, seed=seed, threads=usual_threads())


def forecast_level(
    level: Level,
    forecaster: Forecaster | str | None = None,
    *,
    attempts: int | None = None,
    seed: int = 0,
    group: str | None = None,
    features: Mapping[str, float] | None = None,
    position: int | None = None,
    first_players: tuple[int, int, int] | None = None,
) -> Profile:
    """Forecasts how often players will pass a level.

    Args:
        forecaster: Or the reference player `novice`, `typical` (the default) or `expert`, whose
            own rate is then given. The last four arguments need a calibrated forecaster.
        attempts: For all the agents together. By default, as many as for the calibration.
        group, features: The level's row of the table of features.
        position: In the order of play, from 1. By default, a new level comes last.
        first_players: The wins, attempts and players so far, which update the forecast.

    Returns:
        The pass `rate` with its interval from `low` to `high`, the same for each of `cohorts`,
        the share of `losses` for each cause, and any `warnings`.
    """
    forecaster = _forecaster_for(level, forecaster)
    named = {plain_name(name): value for name, value in (features or {}).items()}
    told = forecaster.given(position=position, group=group, features=named)
    seen = FirstPlayers(*first_players) if first_players else None
    return profile(told, level, seed=seed, attempts=attempts, first_players=seen)


def compare_levels(
    a: Level,
    b: Level,
    forecaster: Forecaster | str | None = None,
    *,
    attempts: int | None = None,
    seed: int = 0,
) -> Comparison:
    """Forecasts two levels from the same seeds.

    Returns:
        Both forecasts, and B's rate minus A's as `difference`, from `low` to `high`.
    """
    forecaster = _forecaster_for(a, forecaster)
    _require_level(forecaster, b)
    return compare(forecaster, a, b, seed=seed, attempts=attempts)


def tune_level(
    level: Level,
    forecaster: Forecaster | str | None = None,
    target: float | None = None,
    *,
    locks: Locks | None = None,
    edits: bool = True,
    seed: int = 0,
) -> Tuning:
    """Finds the move limit and the stars that give a level a pass rate.

    Args:
        forecaster: Or a reference player, as for `forecast_level`.
        target: The pass rate, between 0 and 1.
        locks: The cells, goals and range of limits to leave alone.
        edits: Whether to search small edits for `suggestions` too.

    Returns:
        The tuned `level` with its forecast `rate`, and whether the target is `reachable`.
    """
    if target is None:
        remedy = "Name it, as in tune_level(level, target=0.3)"
        raise LevelcastError("no pass rate to aim at", place="target", remedy=remedy)
    forecaster = _forecaster_for(level, forecaster)
    return tune(forecaster, level, target, locks=locks or Locks(), seed=seed, edits=edits)


def agent_builder(agent: str, place: str = "--agent") -> Callable[[Game], Agent]:
    """What makes the agent that `--agent` names, for the game of each level."""
    if agent not in PLAIN_AGENTS and not Path(agent).is_dir():
        raise LevelcastError(
            f"there is no agent {agent!r}",
            place=place,
            remedy=f"Use {', '.join(PLAIN_AGENTS)}, or a forecaster's folder",
        )
    if agent in PLAIN_AGENTS:
        return lambda game: build_agent(game, PLAIN_AGENTS[agent])
    forecaster = Forecaster.load(agent)

    def build(game: Game) -> Agent:
        require_game(forecaster, game)
        return forecaster.agent

    return build


def forecaster_named(agent: str | None) -> Forecaster | None:
    """The one that `--agent` names, if it names one."""
    if agent is None or agent in PLAIN_AGENTS or not Path(agent).is_dir():
        return None
    return Forecaster.load(agent)


def game_among(paths: Iterable[Path]) -> Game:
    """The game of these level files and folders. Of several, one that has reference players."""
    game = usual_game()
    for file in (it for path in paths for it in [path, *sorted(path.glob("[!.]*"))]):
        with suppress(LevelcastError):  # reading the level will say what is wrong
            if file.is_file() and file.suffix.lower() in (own := game_of(file)).level_suffixes:
                if has_reference_players(own):
                    return own
                game = own
    return game


def require_game(forecaster: Forecaster, game: Game) -> None:
    if game.name != forecaster.game.name:
        who = "the forecaster plays" if forecaster.folder else "the reference players play"
        raise LevelcastError(
            f"is a {game.name} level, and {who} {forecaster.game.name}",
            remedy="Name a forecaster for this game",
        )


def _forecaster_for(level: Level, given: Forecaster | str | None) -> Forecaster:
    if isinstance(given, Forecaster):
        _require_level(given, level)
        return given
    game, player = next(iter(_games_playing(level).values())), given or USUAL_PLAYER
    return Forecaster.of_reference_players(game, str(player), threads=usual_threads())


def _require_level(forecaster: Forecaster, level: Level) -> None:
    games = _games_playing(level)
    require_game(forecaster, games.get(forecaster.game.name, next(iter(games.values()))))


def _game_playing(level: Level) -> Game:
    games = _games_playing(level)
    if len(games) > 1:
        problem = f"this could be a level of {' or '.join(games)}"
        raise LevelcastError(problem, remedy="Name its game with game=")
    return next(iter(games.values()))


def _games_playing(level: Level) -> dict[str, Game]:
    if type(level) in _READERS:
        return _READERS[type(level)]
    package = type(level).__module__.rpartition(".")[0]
    for name, (module, _) in GAMES.items():
        if module.rpartition(".")[0] == package:
            return {name: load_game(name)}
    raise LevelcastError(
        f"expected a level, and found a {type(level).__name__}", remedy="Read one with load_level"
    )
