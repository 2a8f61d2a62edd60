"""An entry of `networks` in params.yaml, for each method of training."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BeforeValidator,
    Field,
    NonNegativeFloat,
    PositiveFloat,
    PositiveInt,
    model_validator,
)

from levelcast.core.documents import (
    MOST_BATCH,
    Attempts,
    Epochs,
    Levels,
    Model,
    PlayBatch,
    Refills,
    TrainingBatch,
    with_folded_tag,
)
from levelcast.games.capabilities import Searchable
from levelcast.games.interface import Game
from levelcast.networks.params import COMPILED, ArchitectureParams, Width

Share = Annotated[float, Field(ge=0, le=1)]
Rounds = Annotated[int, Field(gt=0, le=100_000)]
Rivals = Annotated[int, Field(ge=2, le=MOST_BATCH)]
FeatureKinds = Literal["all", "own", "look_ahead"]

_SCORE_DEFAULTS = {"discount": 0.3}
_CONVOLUTIONAL_DEFAULTS = {"moves": 80_000, "attempts": 32, "batch": 64, "learning_rate": 0.001}
_FINE_TUNE_KEYS = {
    "policy_gradient": ("rounds", "levels_per_round", "attempts", "discount", "anchor"),
    "more_moves": ("times", "epochs"),
}
# The methods of the networks that an agent of each kind can play by.
PLAYS_BY = {
    "imitation": ("imitation", "fine_tune"),
    "dqn": ("dqn",),
    "planner": ("planner",),
    "guided": ("imitation", "fine_tune", "dqn"),
}
_EISEN_DEFAULTS = {
    "learning_rate": 0.0005,
    "learning_rate_decay": 1.0,
    "weight_decay": 0.0,
    "batch": 1024,
}


class NetworkParams(ArchitectureParams):
    method: Literal["imitation"] = "imitation"
    players: Literal["all", "best"] = "all"  # best is the best quarter
    move_features: FeatureKinds = "all"  # the game's own, look-ahead's, or both
    train_share: Annotated[float, Field(gt=0, le=1)] = 1.0  # of the train and validation moves
    learning_rate: PositiveFloat = 0.004  # AdamW's
    learning_rate_decay: Annotated[float, Field(gt=0, le=1)] = 0.75  # a factor after each epoch
    weight_decay: NonNegativeFloat = 0.1
    batch: TrainingBatch = 512
    max_epochs: Epochs = 10
    epoch_moves: PositiveInt | None = 500_000  # at most; deep networks default to null
    max_minutes: PositiveFloat | None = None  # stops within an epoch, so the machine's speed counts
    patience: PositiveInt = 3  # epochs without a lower validation loss before training stops
    buffer_mb: PositiveFloat = 512  # more examples than this are streamed from disk

    @model_validator(mode="before")
    @classmethod
    def _suit_the_architecture(cls, data: Any) -> Any:
        if not isinstance(data, Mapping) or data.get("architecture", "fast") in COMPILED:
            return data
        his = _EISEN_DEFAULTS if data["architecture"] == "eisen" else {}
        return {"epoch_moves": None, **his, **data}  # a deep network needs every pass


class DqnParams(ArchitectureParams):
    method: Literal["dqn"] = "dqn"
    move_features: FeatureKinds = "own"  # look-ahead's would hand it the solution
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
        slow = {} if data.get("architecture", "fast") in COMPILED else _CONVOLUTIONAL_DEFAULTS
        return {**scoring, **slow, **data}

    def unmet_need(self, game: Game) -> str | None:
        """Why the reward cannot be had in this game."""
        if self.reward == "mean_refills" and not isinstance(game, Searchable):
            return (
                f"the mean_refills reward needs the Searchable capability, which {game.name} lacks"
            )
        return None


class FineTuneParams(Model):
    """The network has the shape of its `start`."""

    method: Literal["fine_tune"] = "fine_tune"
    start: str  # the network to copy
    by: Literal["policy_gradient", "more_moves"] = "policy_gradient"
    rarely_won: Share = 0.1  # the start's pass rate, at most
    survey_attempts: Attempts = 50  # at each training level, to find that rate
    learning_rate: PositiveFloat = 0.001
    batch: TrainingBatch = 512

    rounds: Rounds = 60  # of playing, and then learning from it
    levels_per_round: Levels = 4
    attempts: Rivals = 64  # at a level: each other's baseline
    discount: Share = 0.9
    anchor: NonNegativeFloat = 0.02  # the weight of the KL divergence from the start

    times: Annotated[int, Field(gt=0, le=1000)] = 4  # moves_per_level, on rarely won levels
    epochs: Epochs = 3  # of more_moves

    @model_validator(mode="after")
    def _refuse_idle_keys(self) -> Self:
        for way, keys in _FINE_TUNE_KEYS.items():
            for key in keys:
                if way != self.by and getattr(self, key) != type(self).model_fields[key].default:
                    raise ValueError(f"{key!r} counts only with `by: {way}`. Remove it")
        return self


class SelfPlayParams(Model):
    """Learning from scratch by PPO. The defaults made the reference players' network."""

    method: Literal["self_play"] = "self_play"
    architecture: Literal["mlp"] = "mlp"
    width: Width = 96
    hidden: Width = 32
    learning_rate: PositiveFloat = 0.002  # falls in a straight line to zero
    batch: TrainingBatch = 1024
    rounds: Rounds = 500  # of playing, and then learning from it
    levels_per_round: Levels = 32
    attempts: Rivals = 64  # at a level: each other's baseline
    discount: Share = 0.7  # for each move, of what the critic did not foresee
    anchor: NonNegativeFloat = 0.005  # the weight of the KL divergence from random play

    @property
    def shape(self) -> ArchitectureParams:
        return ArchitectureParams(architecture="mlp", width=self.width, hidden=self.hidden)


class PlannerFitParams(Model):
    """The planner's weights: fitted to players' moves, or to their pass rates without moves."""

    method: Literal["planner"] = "planner"


def _imitation_by_default(entry: Any) -> Any:
    entry = with_folded_tag(entry, "method")
    return {"method": "imitation", **entry} if isinstance(entry, Mapping) else entry


AnyNetwork = Annotated[
    NetworkParams | DqnParams | FineTuneParams | PlannerFitParams,
    Field(discriminator="method"),
    BeforeValidator(_imitation_by_default),
]
