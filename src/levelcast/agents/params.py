"""An entry of `agents` in params.yaml."""

from typing import Annotated, Literal

from pydantic import Field, NonNegativeFloat, PositiveInt

from levelcast.core.documents import Model


class _AgentParams(Model):
    attempts: PositiveInt = 1000


class RandomParams(_AgentParams):
    kind: Literal["random"] = "random"


class GreedyParams(_AgentParams):
    kind: Literal["greedy"] = "greedy"


class MctsParams(_AgentParams):
    kind: Literal["mcts"] = "mcts"
    simulations: PositiveInt = 200
    exploration: NonNegativeFloat = 0.6


class ImitationParams(_AgentParams):
    kind: Literal["imitation"] = "imitation"
    network: str
    temperature: NonNegativeFloat = 0.0  # 0 always plays the likeliest move
    gives_up: bool = False  # abandons attempts as the players did


AgentParams = Annotated[
    RandomParams | GreedyParams | MctsParams | ImitationParams, Field(discriminator="kind")
]
