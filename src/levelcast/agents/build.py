"""From an agent's parameters to the agent."""

from pathlib import Path
from typing import TYPE_CHECKING

from levelcast.agents.agent import Agent
from levelcast.agents.params import AgentParams
from levelcast.core.errors import LevelcastError
from levelcast.games.interface import Game

if TYPE_CHECKING:
    from levelcast.networks.policy import Policy


def load_agent(
    game: Game, params: AgentParams, network_folder: Path | None, device: str = "cpu"
) -> Agent:
    """The agent, with whatever it needs from the folder that its network's training wrote."""
    if params.kind != "imitation" or network_folder is None:
        return build_agent(game, params)
    from levelcast.agents.imitation import ImitationAgent, QuittingImitationAgent
    from levelcast.agents.quitting import read_quitting
    from levelcast.networks.policy import load_policy

    policy = load_policy(network_folder, game, device)
    if params.gives_up and (quitting := read_quitting(network_folder, game)):
        return QuittingImitationAgent(game, policy, params.temperature, quitting=quitting)
    return ImitationAgent(game, policy, params.temperature)


def build_agent(game: Game, params: AgentParams, policy: "Policy | None" = None) -> Agent:
    # Imported on demand: the workflow reruns a job when any module that it imported changes.
    if params.kind == "mcts":
        from levelcast.agents.mcts import MctsAgent

        return MctsAgent(game, simulations=params.simulations, exploration=params.exploration)
    if params.kind == "imitation":
        from levelcast.agents.imitation import ImitationAgent

        if policy is None:
            raise ValueError("an imitation agent needs its network's policy")
        if params.gives_up:
            raise ValueError("an agent that gives up needs its network's folder: use load_agent")
        return ImitationAgent(game, policy, params.temperature)
    from levelcast.agents.simple import GreedyAgent, RandomAgent

    return GreedyAgent(game) if params.kind == "greedy" else RandomAgent()


def unmet_need(game: Game, params: AgentParams) -> str | None:
    """Why this agent cannot play this game, if it cannot. A network answers for itself."""
    if params.kind == "imitation":
        return None
    try:
        build_agent(game, params)
    except LevelcastError as error:
        return error.problem
    return None
