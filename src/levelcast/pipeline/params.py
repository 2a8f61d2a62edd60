"""The whole of params.yaml, and the presets that are laid over it."""

import io
import re
from collections.abc import Mapping, MutableMapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    Field,
    NonNegativeInt,
    PositiveInt,
    StringConstraints,
    field_validator,
    model_validator,
)

from levelcast.agents.params import AgentParams, SimulationParams, network_of
from levelcast.core.documents import Levels, Model, Name, plain_yaml, read_yaml, suggest, validate
from levelcast.core.errors import LevelcastError
from levelcast.core.files import read_text, write_text
from levelcast.forecast.params import FORECASTER, CalibrationParams
from levelcast.games.own import GameDefinition
from levelcast.players.params import PlayerParams
from levelcast.telemetry.params import (
    Download,
    QualityParams,
    SplitParams,
    TableLayout,
    TelemetryParams,
)
from levelcast.training.params import PLAYS_BY, AnyNetwork

# `synthetic` in params.yaml.


class SyntheticParams(Model):
    levels: Levels = 250
    unreleased: Annotated[int, Field(ge=0, le=1000)] = 0  # more levels, which nobody plays
    players: Annotated[int, Field(gt=0, le=1_000_000)] = 400
    tracked_share: Annotated[float, Field(gt=0, le=1)] = 0.75  # of players, whose moves are logged
    patience: Annotated[int, Field(gt=0, le=10_000_000)] = 4000  # a typical player's, in losses
    skip_after: PositiveInt | None = None  # losses on one level, after which a player moves on


class BandParams(Model):
    """The pass rates wanted of unreleased levels."""

    low: Annotated[float, Field(ge=0, le=1)] = 0.1
    high: Annotated[float, Field(ge=0, le=1)] = 0.6

    @model_validator(mode="after")
    def _check_order(self) -> Self:
        if self.low >= self.high:
            raise ValueError("this is no band. Give `low` and a greater `high`")
        return self


class ComputeParams(Model):
    """What each job of a kind asks of the machine or the cluster. None of it reruns a job."""

    simulation_threads: Annotated[int, Field(gt=0, le=999)] = 1
    simulation_gpus: Literal[0, 1] = 0
    training_gpus: NonNegativeInt = 0
    find_gpu: bool = False  # without those, a CNN trains on this machine's, if it has one
    gpu_partition: Name | None = None  # Slurm's, for every job that asks for a GPU
    cpu_partition: Name | None = None  # for the other jobs

    @property
    def training_threads(self) -> int:
        """One for each device. More would make a network's sums vary with their number."""
        return max(self.training_gpus, 1)


class DataParams(Model):
    source: Literal["synthetic", "levels", "files", "import"] = "synthetic"
    # Snakemake would read braces as a wildcard.
    folder: Annotated[str, StringConstraints(pattern=r"^[^{}]+$")] = "data/raw"
    download: Download | None = None  # with `import`: used unless the folder holds that file
    ignore_files: bool = False  # generate levels or players although the folder holds some
    # Later levels are left out unread.
    last_level: Annotated[str, Field(coerce_numbers_to_str=True)] | None = None
    bots: bool = False  # the logs are of scripted players, so results say "synthetic"
    studio: bool = False  # also learn from the attempts that the studio recorded


class Params(Model):
    study: Name  # names the folder under results/
    seed: NonNegativeInt = 0
    game: str  # match3, rush_hour, sokoban, or one of `games`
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
    band: BandParams = Field(default_factory=BandParams)
    extras: tuple[Literal["thesis", "dqn", "adapt"], ...] = ()  # for `dvc repro` to build too
    # Each experiment checks its own section, and has its own defaults.
    thesis: dict[str, Any] = Field(default_factory=dict)
    dqn: dict[str, Any] = Field(default_factory=dict)
    reference: dict[str, Any] = Field(default_factory=dict)
    adapt: dict[str, Any] = Field(default_factory=dict)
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


# Laying a preset over params.yaml: in memory for Snakemake, and in the file for DVC.


PARAMS = Path("params.yaml")
PRESETS = Path("workflow/presets")
_HEADED_KEY = re.compile(r"^((?:#.*\n|\n)*)(\w+:)", re.MULTILINE)


def read_params(overrides: Mapping[str, Any], label: str, study: Path = Path()) -> Params:
    """params.yaml under `overrides`. Errors name the two together as `label`."""
    document = read_yaml(study / PARAMS)
    _merge(document, overrides)
    return validate(Params, document, file=label)


def write_preset(name: str) -> None:
    """Merge a preset into params.yaml, whose comments stay."""
    write_text(PARAMS, params_with_preset(name))
    if (data := read_params({}, PARAMS.name).data).download:
        Path(data.folder).mkdir(parents=True, exist_ok=True)  # DVC wants it, even if it is empty


def params_with_preset(name: str, study: Path = Path()) -> str:
    known = sorted(path.stem for path in (study / PRESETS).glob("*.yaml"))
    if name not in known:
        remedy = suggest(name, known) if known else "Run this in the folder of a study"
        raise LevelcastError(f"no preset {name!r}", file=PRESETS, remedy=remedy)
    preset = PRESETS / f"{name}.yaml"
    overrides = read_yaml(study / preset)
    read_params(overrides, f"{PARAMS} with {preset}", study)
    return _edited(plain_yaml(read_text(study / PARAMS)), overrides)


def _edited(text: str, overrides: Mapping[str, Any]) -> str:
    from ruamel.yaml import YAML  # not in the base install

    # ruamel ties a comment to the entry before it, which may go: keep sections' headings aside.
    headings = {key: heading for heading, key in _HEADED_KEY.findall(text)}
    editor, edited = YAML(), io.StringIO()
    editor.representer.add_representer(
        type(None), lambda dumper, _: dumper.represent_scalar("tag:yaml.org,2002:null", "null")
    )
    editor.representer.add_multi_representer(  # our reader's floats remember their spelling
        float,
        lambda dumper, number: dumper.represent_scalar("tag:yaml.org,2002:float", str(number)),
    )
    document = editor.load(_HEADED_KEY.sub(r"\2", text))
    _merge(document, overrides)
    editor.dump(document, edited)
    return _HEADED_KEY.sub(lambda found: headings.get(found[2], "") + found[2], edited.getvalue())


def _merge(document: MutableMapping[str, Any], overrides: Mapping[str, Any]) -> None:
    for key, value in overrides.items():
        if isinstance(value, Mapping) and isinstance(document.get(key), MutableMapping):
            _merge(document[key], value)
        else:
            document[key] = value
