"""The agents that a user asks for by name, or by a forecaster's folder."""

from collections.abc import Callable
from pathlib import Path

from levelcast.agents.agent import Agent
from levelcast.agents.build import build_agent
from levelcast.agents.params import AgentParams, GreedyParams, MctsParams, RandomParams
from levelcast.core.errors import LevelcastError
from levelcast.forecast.forecaster import Forecaster
from levelcast.games.interface import Game

PLAIN_AGENTS: dict[str, AgentParams] = {
    "random": RandomParams(),
    "greedy": GreedyParams(),
    "mcts": MctsParams(),
}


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


def game_of_agent(agent: str | None) -> Game | None:
    """The game of the forecaster that `--agent` names, if it names one."""
    if agent is None or agent in PLAIN_AGENTS or not Path(agent).is_dir():
        return None
    return Forecaster.load(agent).game


def require_game(forecaster: Forecaster, game: Game) -> None:
    if game.name != forecaster.game.name:
        raise LevelcastError(
            f"is a {game.name} level, and the forecaster plays {forecaster.game.name}",
            remedy="Name a forecaster for this game",
        )
