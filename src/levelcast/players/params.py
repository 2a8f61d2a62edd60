"""`players` in params.yaml."""

from typing import Annotated, Literal, Self

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt, model_validator

from levelcast.core.documents import Attempts, Clusters, Levels, Model
from levelcast.telemetry.params import MovesPerLevel
from levelcast.training.params import NetworkParams

COHORTS, STRATEGIES = APPROACHES = ("cohorts", "strategies")
POOLED = "pooled"  # the single policy that an approach is measured against


def purpose_of(agent: str) -> str:
    """Each has seeds of its own: alike agents on the same seeds would only repeat one another."""
    return f"forecast by {agent}"


class CohortParams(Model):
    count: Clusters | Literal["elbow"] = "elbow"
    most: Clusters = 8  # that the elbow considers
    played_share: Annotated[float, Field(gt=0, le=1)] = 0.25  # of training levels; the thesis: 1
    fewest_members: PositiveInt = 10  # of a cohort
    most_change: PositiveFloat = 0.5  # in a level's rate from one version to another
    significance: Annotated[float, Field(gt=0, le=1)] = 0.01  # of the test that players differ


class StrategyParams(Model):
    percentiles: Annotated[
        tuple[Annotated[float, Field(ge=0, le=100)], ...], Field(min_length=2, max_length=20)
    ] = (5, 50, 95)
    count: Clusters = 4  # the clusters of strategies, each of which gives an agent
    states: Annotated[int, Field(gt=0, le=1_000_000)] = 10_000  # to compare the candidates on


class DemandParams(Model):
    levels: Levels = 20
    steps: Annotated[int, Field(ge=2, le=100)] = 6  # from no strategy or sight to all
    attempts: Attempts = 200  # at each point


class PlayerParams(Model):
    fewest_levels: PositiveInt = 50  # for a player to have traits
    cohorts: CohortParams = CohortParams()
    strategies: StrategyParams = StrategyParams()
    demands: DemandParams = DemandParams()
    network: NetworkParams = NetworkParams(max_epochs=5)  # the same for every agent and baseline
    moves_per_level: MovesPerLevel = MovesPerLevel(train=1000, validation=100, test=100)
    temperature: NonNegativeFloat = 1.0  # the thesis: 0
    attempts: Attempts = 200  # by each agent at each level; the thesis: 100

    @model_validator(mode="after")
    def _check_network(self) -> Self:
        if self.network.players != "all":
            raise ValueError("network.players has no meaning here. Remove it")
        return self
