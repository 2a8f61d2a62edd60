"""The whole of params.yaml. Each package owns the model of its own part."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, NonNegativeInt, StringConstraints, field_validator, model_validator

from levelcast.adapt_study.params import AdaptParams
from levelcast.agents.params import AgentParams, network_of
from levelcast.calibration.params import FORECASTER, CalibrationParams
from levelcast.core.documents import Model, Name, suggest
from levelcast.dqn_study.params import DqnStudyParams
from levelcast.games.definitions import GameDefinition
from levelcast.players.params import PlayerParams
from levelcast.simulation.params import SimulationParams
from levelcast.stages.study.compute import ComputeParams
from levelcast.stages.study.networks import PLAYS_BY, AnyNetwork
from levelcast.synthetic.params import SyntheticParams
from levelcast.telemetry.layout import TableLayout
from levelcast.telemetry.params import SplitParams, TelemetryParams
from levelcast.telemetry.quality.params import QualityParams
from levelcast.thesis.params import ThesisParams


class DataParams(Model):
    source: Literal["synthetic", "levels", "files", "import"] = "synthetic"
    # Snakemake would read braces as a wildcard.
    folder: Annotated[str, StringConstraints(pattern=r"^[^{}]+$")] = "data/raw"
    ignore_files: bool = False  # generate levels or players although the folder holds some
    last_level: Annotated[str, Field(coerce_numbers_to_str=True)] | None = None
    bots: bool = False  # the logs are of scripted players, so results say "synthetic"
    studio: bool = False  # also learn from the attempts that the studio recorded


class Params(Model):
    study: Name
    seed: NonNegativeInt = 0
    game: str
    games: dict[Name, GameDefinition] = Field(default_factory=dict)
    data: DataParams = Field(default_factory=DataParams)
    synthetic: SyntheticParams = Field(default_factory=SyntheticParams)
    tables: TableLayout = Field(default_factory=TableLayout)
    quality: QualityParams = Field(default_factory=QualityParams)
    telemetry: TelemetryParams = Field(default_factory=TelemetryParams)
    splits: SplitParams = Field(default_factory=SplitParams)
    networks: dict[Name, AnyNetwork] = Field(default_factory=dict)
    agents: dict[Name, AgentParams]
    simulation: SimulationParams = Field(default_factory=SimulationParams)
    players: PlayerParams | None = None
    forecast: CalibrationParams = Field(default_factory=CalibrationParams)
    extras: tuple[Literal["thesis", "dqn", "adapt"], ...] = ()
    thesis: ThesisParams = Field(default_factory=ThesisParams)
    dqn: DqnStudyParams = Field(default_factory=DqnStudyParams)
    adapt: AdaptParams = Field(default_factory=AdaptParams)
    compute: ComputeParams = Field(default_factory=ComputeParams)

    @field_validator("networks", "agents", mode="before")
    @classmethod
    def _drop_null_entries(cls, entries: Any) -> Any:
        if not isinstance(entries, dict):
            return {} if entries is None else entries
        return {name: entry for name, entry in entries.items() if entry is not None}

    @model_validator(mode="after")
    def _check_references(self) -> Self:
        if not self.agents:
            raise ValueError("agents is empty. Define one")
        for name in self.forecast.candidates or ():
            _require_among("forecast.candidates", name, list(self.agents))
        for section, names in (("agents", self.agents), ("networks", self.networks)):
            for name in names:
                if name.startswith(("baseline-", "cohort-", "strategy-")) or name == FORECASTER:
                    raise ValueError(f"{section}.{name} has a name that results use. Rename it")
        for name, agent in self.agents.items():
            if (used := network_of(agent)) is not None:
                self._require_network(f"agents.{name}.network", used, PLAYS_BY[agent.kind])
        for name, network in self.networks.items():
            if network.method == "fine_tune":
                self._require_network(f"networks.{name}.start", network.start, ("imitation",))
        return self

    def _require_network(self, key: str, name: str, methods: tuple[str, ...]) -> None:
        _require_among(key, name, list(self.networks))
        if (method := self.networks[name].method) not in methods:
            remedy = f"Name a network whose method is {' or '.join(methods)}"
            raise ValueError(f"{key} names {name!r}, whose method is {method}. {remedy}")


def _require_among(key: str, name: str, known: list[str]) -> None:
    if name not in known:
        remedy = suggest(name, known) if known else "Define it"
        raise ValueError(f"{key} names {name!r}, which is not defined. {remedy}")
