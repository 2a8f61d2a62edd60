"""An entry of `agents` in params.yaml."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, Field, NonNegativeFloat

from levelcast.core.counts import Attempts, Refills, Simulations
from levelcast.core.documents import Model, with_folded_tag


class _AgentParams(Model):
    attempts: Attempts = 1000


class RandomParams(_AgentParams):
    kind: Literal["random"] = "random"


class FirstParams(_AgentParams):
    kind: Literal["first"] = "first"


class MonteCarloParams(_AgentParams):
    kind: Literal["monte_carlo"] = "monte_carlo"
    refills: Refills = 5


class GreedyParams(_AgentParams):
    kind: Literal["greedy"] = "greedy"


class MctsParams(_AgentParams):
    kind: Literal["mcts"] = "mcts"
    simulations: Simulations = 200
    exploration: NonNegativeFloat = 0.6
    horizon: Annotated[int, Field(gt=0, le=10_000)] | None = None  # moves looked ahead


class ImitationParams(_AgentParams):
    kind: Literal["imitation"] = "imitation"
    network: str
    temperature: NonNegativeFloat = 0.0  # 0 always plays the likeliest move
    gives_up: bool = False  # abandons attempts as the players did


class DqnAgentParams(_AgentParams):
    kind: Literal["dqn"] = "dqn"
    network: str


class GuidedParams(_AgentParams):
    kind: Literal["guided"] = "guided"
    network: str
    simulations: Simulations = 8
    exploration: NonNegativeFloat = 0.6
    temperature: NonNegativeFloat = 1.0
    depth: Annotated[int, Field(ge=0, le=10_000)] | None = None  # of a playout; None is to the end


NetworkAgentParams = ImitationParams | DqnAgentParams | GuidedParams
AgentParams = Annotated[
    RandomParams | FirstParams | MonteCarloParams | GreedyParams | MctsParams | NetworkAgentParams,
    Field(discriminator="kind"),
    BeforeValidator(with_folded_tag),
]


def network_of(params: AgentParams) -> str | None:
    """The name of the network that the agent plays by, if it has one."""
    return params.network if isinstance(params, NetworkAgentParams) else None
