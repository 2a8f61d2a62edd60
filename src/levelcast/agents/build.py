"""From an agent's parameters to the agent."""

from pathlib import Path
from typing import TYPE_CHECKING

from levelcast.agents.baselines import Agent
from levelcast.agents.params import AgentParams, NetworkAgentParams, network_of
from levelcast.core.errors import LevelcastError
from levelcast.games.capabilities import Searchable, require
from levelcast.games.interface import Game

if TYPE_CHECKING:
    from levelcast.networks.policy import Policy


def load_agent(
    game: Game, params: AgentParams, network_folder: Path | None, device: str = "cpu"
) -> Agent:
    """The agent, with whatever it needs from the folder that its network's training wrote."""
    if network_of(params) is None or network_folder is None:
        return build_agent(game, params)
    from levelcast.networks.policy import load_policy

    policy = load_policy(network_folder, game, device)
    if params.kind != "imitation":
        return build_agent(game, params, policy)
    from levelcast.agents.imitation import ImitationAgent, QuittingImitationAgent, read_quitting

    if params.gives_up and (quitting := read_quitting(network_folder, game)):
        return QuittingImitationAgent(game, policy, params.temperature, quitting=quitting)
    return ImitationAgent(game, policy, params.temperature)


def build_agent(game: Game, params: AgentParams, policy: "Policy | None" = None) -> Agent:
    # Imported on demand: the workflow reruns a job when any module that it imported changes.
    if isinstance(params, NetworkAgentParams):
        if policy is None:
            raise ValueError(f"the {params.kind} agent needs its network's policy")
        return _network_agent(game, params, policy)
    if params.kind == "mcts":
        from levelcast.agents.mcts import MctsAgent

        return MctsAgent(
            game,
            simulations=params.simulations,
            exploration=params.exploration,
            horizon=params.horizon,
        )
    from levelcast.agents.baselines import FirstAgent, GreedyAgent, MonteCarloAgent, RandomAgent

    if params.kind == "monte_carlo":
        return MonteCarloAgent(game, refills=params.refills)
    if params.kind == "greedy":
        return GreedyAgent(game)
    return FirstAgent() if params.kind == "first" else RandomAgent()


def _network_agent(game: Game, params: NetworkAgentParams, policy: "Policy") -> Agent:
    if params.kind == "guided":
        from levelcast.agents.mcts import guided_agent

        return guided_agent(game, policy, params)
    from levelcast.agents.imitation import ImitationAgent

    if params.kind == "dqn":  # its logits are Q-values, and it plays the highest
        return ImitationAgent(game, policy)
    if params.gives_up:
        raise ValueError("an agent that gives up needs its network's folder: use load_agent")
    return ImitationAgent(game, policy, params.temperature)


def unmet_need(game: Game, params: AgentParams) -> str | None:
    """Why this agent cannot play this game, if it cannot. A network answers for itself."""
    try:
        if params.kind == "guided":
            require(game, Searchable, "guided MCTS")
        elif network_of(params) is None:
            build_agent(game, params)
    except LevelcastError as error:
        return error.problem
    return None
