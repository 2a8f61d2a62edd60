"""The commands that play levels."""

import dataclasses
from collections.abc import Callable
from pathlib import Path

from levelcast.agents.agent import Agent
from levelcast.agents.build import build_agent
from levelcast.agents.params import AgentParams, GreedyParams, MctsParams, RandomParams
from levelcast.cli.levels import for_each_level
from levelcast.cli.output import Row
from levelcast.core.documents import read_yaml
from levelcast.core.errors import LevelcastError
from levelcast.forecast.forecaster import Forecaster
from levelcast.games.capabilities import Checkable
from levelcast.games.interface import Game, Level
from levelcast.simulation.attempts import simulate

BOOSTER_WARNING = "assumes that boosters help players as much as they help the agent"

_AGENTS: dict[str, AgentParams] = {
    "random": RandomParams(),
    "greedy": GreedyParams(),
    "mcts": MctsParams(),
}


def agent_builder(agent: str) -> Callable[[Game], Agent]:
    """What makes the agent that `--agent` names, for the game of each level."""
    if agent not in _AGENTS and not Path(agent).is_dir():
        raise LevelcastError(
            f"there is no agent {agent!r}",
            place="--agent",
            remedy=f"Use {', '.join(_AGENTS)}, or a forecaster's folder",
        )
    if agent in _AGENTS:
        return lambda game: build_agent(game, _AGENTS[agent])
    forecaster = Forecaster.load(agent)

    def build(game: Game) -> Agent:
        _require_game(forecaster, game)
        return forecaster.agent

    return build


def simulate_levels(
    paths: list[Path], agent: str, *, attempts: int, seed: int, boosters: dict[str, int]
) -> list[Row]:
    build = agent_builder(agent)

    def play(game: Game, level: Level, _: Path) -> Row:
        table = simulate(game, level, build(game), attempts=attempts, seed=seed)
        wins, moves = int(table["won"].sum()), int(table["moves"].sum())
        return {
            "attempts": attempts,
            "wins": wins,
            "rate": wins / attempts,
            "moves": moves,
            "mean_legal_moves": float(table["legal_moves"].sum() / max(moves, 1)),
            "shuffles": int(table["shuffles"].sum()),
            "endings": table["ending"].value_counts().to_dict(),
        }

    return for_each_level(paths, play, boosters)


def forecast_levels(
    paths: list[Path],
    folder: Path | None,
    *,
    attempts: int | None,
    seed: int,
    boosters: dict[str, int],
) -> list[Row]:
    forecaster = Forecaster.load(folder or _study_forecaster())
    caveats = [BOOSTER_WARNING] if any(boosters.values()) else []

    def forecast(game: Game, level: Level, _: Path) -> Row:
        _require_game(forecaster, game)
        result = forecaster.forecast(level, seed=seed, attempts=attempts)
        faults = game.check(level).errors if isinstance(game, Checkable) else []
        return dataclasses.asdict(result) | {"warnings": faults + result.warnings + caveats}

    return for_each_level(paths, forecast, boosters)


def _study_forecaster() -> Path:
    params = Path("params.yaml")
    study = read_yaml(params).get("study", "demo") if params.is_file() else "demo"
    folder = Path("results", str(study), "forecaster")
    if not folder.is_dir():
        raise LevelcastError(
            "there is no forecaster here",
            file=folder,
            remedy="Build the study with `make run`, or name one with --forecaster",
        )
    return folder


def _require_game(forecaster: Forecaster, game: Game) -> None:
    if game.name != forecaster.game.name:
        raise LevelcastError(
            f"is a {game.name} level, and the forecaster plays {forecaster.game.name}",
            remedy="Name a forecaster for this game",
        )
