"""The commands that play levels."""

import dataclasses
from pathlib import Path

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

_AGENTS: dict[str, AgentParams] = {
    "random": RandomParams(),
    "greedy": GreedyParams(),
    "mcts": MctsParams(),
}


def simulate_levels(paths: list[Path], agent: str, *, attempts: int, seed: int) -> list[Row]:
    if agent not in _AGENTS and not Path(agent).is_dir():
        raise LevelcastError(
            f"there is no agent {agent!r}",
            place="--agent",
            remedy=f"Use {', '.join(_AGENTS)}, or a forecaster's folder",
        )
    forecaster = None if agent in _AGENTS else Forecaster.load(agent)

    def play(game: Game, level: Level, _: Path) -> Row:
        if forecaster:
            _require_game(forecaster, game)
        player = forecaster.agent if forecaster else build_agent(game, _AGENTS[agent])
        table = simulate(game, level, player, attempts=attempts, seed=seed)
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

    return for_each_level(paths, play)


def forecast_levels(
    paths: list[Path], folder: Path | None, *, attempts: int | None, seed: int
) -> list[Row]:
    forecaster = Forecaster.load(folder or _study_forecaster())

    def forecast(game: Game, level: Level, _: Path) -> Row:
        _require_game(forecaster, game)
        result = forecaster.forecast(level, seed=seed, attempts=attempts)
        faults = game.check(level).errors if isinstance(game, Checkable) else []
        return dataclasses.asdict(result) | {"warnings": faults + result.warnings}

    return for_each_level(paths, forecast)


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
