"""An entry of `networks` in params.yaml whose method is `dqn`."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt, model_validator

from levelcast.core.counts import Levels, PlayBatch, Refills, TrainingBatch
from levelcast.games.capabilities import Searchable
from levelcast.games.interface import Game
from levelcast.networks.params import ArchitectureParams

Share = Annotated[float, Field(ge=0, le=1)]

_SCORE_DEFAULTS = {"discount": 0.3}
_CONVOLUTIONAL_DEFAULTS = {"moves": 80_000, "attempts": 32, "batch": 64, "learning_rate": 0.001}


class DqnParams(ArchitectureParams):
    method: Literal["dqn"] = "dqn"
    objective: Literal["score", "goals"] = "goals"
    reward: Literal["instant", "mean_refills"] = "instant"
    refills: Refills = 5  # that the `mean_refills` reward averages
    win_reward: NonNegativeFloat = 1.0  # with `goals`, of which meeting all is worth 1
    discount: Share = 0.8
    moves: Annotated[int, Field(gt=0, le=1_000_000_000)] = 400_000  # to play in all
    attempts: PlayBatch = 128  # played in a round, between spells of learning
    levels_per_round: Levels = 16
    epsilon: Share = 0.1  # the chance of a random move, once it has fallen from 1
    exploration: Annotated[float, Field(gt=0, le=1)] = 0.3  # the share of `moves` for the fall
    memory: Annotated[int, Field(gt=0, le=10_000_000)] = 100_000  # the latest moves, to replay
    replays: Annotated[float, Field(gt=0, le=1000)] = 2  # the mean times a move is learnt from
    batch: TrainingBatch = 256
    sync_every: PositiveInt = 100  # steps between copies to the target network
    learning_rate: PositiveFloat = 0.003  # falls in a straight line to zero
    weight_decay: NonNegativeFloat = 0.1

    @model_validator(mode="before")
    @classmethod
    def _suit_the_task(cls, data: Any) -> Any:
        if not isinstance(data, Mapping):
            return data
        scoring = _SCORE_DEFAULTS if data.get("objective") == "score" else {}
        slow = _CONVOLUTIONAL_DEFAULTS if data.get("architecture", "fast") != "fast" else {}
        return {**scoring, **slow, **data}

    def unmet_need(self, game: Game) -> str | None:
        """Why the reward cannot be had in this game."""
        if self.reward == "mean_refills" and not isinstance(game, Searchable):
            return (
                f"the mean_refills reward needs the Searchable capability, which {game.name} lacks"
            )
        return None
