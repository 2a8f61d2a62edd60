"""The `thesis` parameters, and the parts of the thesis that a study allows."""

from typing import Annotated, Any, Literal, TypeVar

from pydantic import AfterValidator, Field, PositiveFloat, field_validator

from levelcast.core.documents import Attempts, Epochs, Model, Name, Share, TrainingBatch, suggest
from levelcast.networks import policy
from levelcast.pipeline.study import Skipped, Study
from levelcast.telemetry.params import MovesPerLevel
from levelcast.training.params import NetworkParams

T = TypeVar("T")

Role = Literal["mcts", "all", "best"]
"""The thesis's three agents: a search, and networks that imitate all and the best players."""

Choices = Annotated[
    list[T], Field(min_length=1), AfterValidator(lambda values: sorted(set(values)))
]

_ARCHITECTURES: dict[str, Any] = {
    "relu_dense": {"architecture": "eisen", "activation": "relu", "head": "dense"},
    "relu_pooling": {"architecture": "eisen", "activation": "relu"},
    "elu_pooling": {"architecture": "eisen"},
    "residual": {"architecture": "eisen", "residual_blocks": 20},
    "edge": {"architecture": "edge"},
    "fast": {"architecture": "fast"},
}


class SearchParams(Model):
    """Every architecture at every point of a grid, on the same moves for the same epochs."""

    agent: str | None = None  # whose moves are learnt, if not the players'
    moves_per_level: MovesPerLevel = MovesPerLevel(train=20, validation=5, test=5)
    epochs: Epochs = 2
    seeds: Annotated[int, Field(gt=0, le=100)] = 1  # trainings at each point
    learning_rate: Choices[PositiveFloat] = Field(default=[0.0005, 0.004])
    batch: Choices[TrainingBatch] = Field(default=[64])
    dropout: Choices[Share] = Field(default=[0.5])  # the share dropped, for a dense head only


class QuartileParams(Model):
    """One architecture with its own settings, on all players' moves and on the best quarter's."""

    architecture: str = "fast"
    moves_per_level: MovesPerLevel = MovesPerLevel(train=300, validation=50, test=50)
    epochs: Epochs = 4
    seeds: Annotated[int, Field(gt=0, le=100)] = 3


class ThesisParams(Model):
    architectures: dict[Name, NetworkParams] = Field(default=_ARCHITECTURES, validate_default=True)
    search: SearchParams | None = SearchParams()
    quartile: QuartileParams | None = QuartileParams()
    # The study's agent in each role.
    agents: dict[Role, str] = Field(default={"mcts": "mcts", "all": "cnn", "best": "cnn_best"})
    # Agents are scored on their first so many.
    attempts: Choices[Attempts] = Field(default=[100, 1000])
    cutoff: Share = 0.01  # an agent's rate below this falls into the mean part

    @field_validator("architectures", "agents", mode="before")
    @classmethod
    def _drop_nulls(cls, entries: Any) -> Any:
        if isinstance(entries, dict):
            return {name: entry for name, entry in entries.items() if entry is not None}
        return entries or {}


class ThesisPlan:
    """What a study lacks is never an error: the page gives the reason.

    Attributes:
        searched: The architectures that are trained at every point of the grid.
        players: `all` and `best` if they are compared, and else neither.
        agents: The study's agent in each of the thesis's roles.
        samples: The sets of moves that are trained on.
    """

    def __init__(self, study: Study) -> None:
        self._study, self.params = study, study.section("thesis", ThesisParams)
        self.skipped = skipped = Skipped()
        search, quartile = self.params.search, self.params.quartile

        self.teacher, self.searched = search.agent if search else None, []
        lack = self._agent_lacks(self.teacher) if self.teacher else study.no_moves
        if skipped.allow("The architecture study", lack if search else "thesis.search is null"):
            self.searched = [
                name
                for name in self.params.architectures
                if skipped.allow(f"The architecture {name}", self._architecture_lacks(name))
            ]

        lack = "thesis.quartile is null"
        if quartile:
            lack = self._architecture_lacks(quartile.architecture) or study.no_moves
        self.players = (
            ["all", "best"] if skipped.allow("All players against the best", lack) else []
        )
        self.samples = ["search", *self.players] if self.searched else self.players

        lack = "splits.folds is set, and Eisen's tables need one set of held-out levels"
        has_one_split = skipped.allow(
            "The agents’ play", lack if study.params.splits.folds else None
        )
        self.agents = {
            role: name
            for role, name in self.params.agents.items()
            if has_one_split and skipped.allow(f"thesis.agents.{role}", self._agent_lacks(name))
        }
        study.settings["thesis_plan"] = {"agents": self.agents, "skipped": skipped}

    def _agent_lacks(self, name: str) -> str | None:
        if name not in (known := list(self._study.params.agents)):
            return f"the study has no agent {name!r}. {suggest(name, known)}"
        return self._study.skipped.get(name)

    def _architecture_lacks(self, name: str) -> str | None:
        if name not in self.params.architectures:
            return f"thesis.architectures has no {name!r}"
        return policy.unmet_need(self._study.game, self.params.architectures[name].architecture)
