"""A forecaster's folder: its manifest, writing it, and checking that it is whole."""

import hashlib
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, JsonValue, StringConstraints, model_validator

from levelcast.agents.params import AgentParams, ReferenceParams, network_of
from levelcast.agents.reference import has_reference_players, reference_version
from levelcast.core.documents import MOST_ATTEMPTS, Model, Overtime, PlayBatch, read_json, validate
from levelcast.core.errors import LevelcastError
from levelcast.core.files import MOST_WEIGHT_BYTES, atomic, read_bytes, write_json
from levelcast.core.formats import FORECASTER_FORMAT, require_format
from levelcast.forecast.calibration import Calibration
from levelcast.forecast.predictors import OF_OVERTIME, PLAY, LevelInfo
from levelcast.forecast.ranking import Ranking
from levelcast.games.interface import Game

MANIFEST = "manifest.json"
NETWORKS = "networks"
_MOST_ATTEMPTS_IN_ALL = 10 * MOST_ATTEMPTS
_REBUILD = "Copy the forecaster's folder again, or rebuild it with the workflow"

# One step of a path, so that a manifest can name nothing outside its folder.
FileName = Annotated[str, StringConstraints(pattern=r"^[^./\\:\x00][^/\\:\x00]*$")]
PlayerKind = Literal["synthetic", "real", "none"]


class NamedAgent(Model):
    name: str
    params: AgentParams
    purpose: str = "forecast"  # of its seeds


class Cohort(Model):
    """A kind of player. Without a calibration it is one reference player, at its own rate."""

    share: Annotated[float, Field(ge=0, le=1)] | None = None  # of the players that were clustered
    agents: tuple[NamedAgent, ...]  # which play for it, besides the forecaster's own
    calibration: Calibration | None = None

    @model_validator(mode="after")
    def _check_source(self) -> Self:
        if self.calibration is None and len(self.agents) != 1:
            raise ValueError(f"needs a calibration, or else one agent. {_REBUILD}")
        return self


class Manifest(Model):
    format: int = FORECASTER_FORMAT
    game: str  # the registered name
    rules_version: int
    reference_version: str | None = None  # of the reference players, if any of them plays
    layers: tuple[str, ...]
    agents: Annotated[tuple[NamedAgent, ...], Field(min_length=1)]  # the most predictive first
    batch: PlayBatch  # as when it was calibrated, since logits vary with the size of a batch
    overtime: Overtime  # moves played past the limit
    calibration: Calibration | None
    ranking: Ranking | None = None  # in its place, where the study had no players
    cohorts: dict[str, Cohort]  # the weakest first
    order: tuple[str, ...]  # the study's levels. Any other level is taken to follow them
    # What the study knew of them, by content. Without this, a level is known by its name.
    known: dict[str, LevelInfo] | None = None
    players: PlayerKind
    pass_rate: dict[str, JsonValue]  # its definition
    trained_on: dict[str, JsonValue]
    networks: dict[FileName, dict[FileName, str]]  # the SHA-256 of each file of each network

    @property
    def cohorts_agents(self) -> tuple[NamedAgent, ...]:
        return tuple(agent for cohort in self.cohorts.values() for agent in cohort.agents)

    @property
    def reference_player(self) -> str | None:
        """The one whose own rate is given, for want of a calibration."""
        params = self.agents[0].params
        return params.kind if isinstance(params, ReferenceParams) and not self.calibration else None

    def reads_overtime(self, agent: NamedAgent) -> bool:
        """Whether a result depends on its play past the limit. How the planner plays does."""
        if self.calibration is None or agent.params.kind == "planner":
            return True
        models = [self.calibration, *(cohort.calibration for cohort in self.cohorts.values())]
        terms = {term.name for model in models if model for term in model.terms}
        return any(f"{PLAY}:{agent.name}:{name}" in terms for name in OF_OVERTIME)

    @model_validator(mode="after")
    def _check_agents(self) -> Self:
        for agent in self.agents + self.cohorts_agents:
            network = network_of(agent.params)
            if network is not None and not self.networks.get(network):
                raise ValueError(f"agent {agent.name!r} lacks its network {network!r}. {_REBUILD}")
        total = sum(agent.params.attempts for agent in self.agents + self.cohorts_agents)
        if total > _MOST_ATTEMPTS_IN_ALL:
            raise ValueError(
                f"its agents play {total:,} attempts at a level, and the limit is "
                f"{_MOST_ATTEMPTS_IN_ALL:,}. Rebuild it with fewer"
            )
        return self


def forecaster_id(folder: Path) -> str:
    """The start of its manifest's SHA-256, which the ledger holds whole."""
    return checksum(folder / MANIFEST)[:12]


def checksum(path: Path) -> str:
    return hashlib.sha256(read_bytes(path, MOST_WEIGHT_BYTES, remedy=_REBUILD)).hexdigest()


def read_manifest(folder: Path) -> Manifest:
    """The manifest of a folder whose files are all as they were written."""
    file = folder / MANIFEST
    if not file.is_file():
        raise LevelcastError(
            f"not a forecaster: it has no {MANIFEST}" if folder.exists() else "no such forecaster",
            file=folder,
            remedy="Give the folder results/<study>/forecaster, which the workflow builds",
        )
    document = read_json(file)
    require_format(document.get("format"), FORECASTER_FORMAT, file, remedy=_REBUILD)
    manifest = validate(Manifest, document, file=file)
    for network, checksums in manifest.networks.items():
        for name, expected in checksums.items():
            if checksum(path := folder / NETWORKS / network / name) != expected:
                problem = "is damaged: its checksum differs from the manifest's"
                raise LevelcastError(problem, file=path, remedy=_REBUILD)
    return manifest


def require_same_game(manifest: Manifest, game: Game) -> None:
    if manifest.game != game.name:
        raise LevelcastError(
            f"was made for {manifest.game}, not {game.name}",
            place="game",
            remedy=f"Use a forecaster for {game.name}",
        )
    layers = tuple(layer.name for layer in game.layers)
    if manifest.layers != layers:
        changed = ", ".join(sorted(set(layers) ^ set(manifest.layers))) or "their order"
        raise LevelcastError(
            f"was made for other layers than {game.name} has now ({changed})",
            place="layers",
            remedy="Rebuild the forecaster with this version of levelcast",
        )


def rebuild_warnings(manifest: Manifest, game: Game) -> list[str]:
    """Its agents can still play, but no longer as they did when it was made."""
    players = reference_version(game) if has_reference_players(game) else None
    if manifest.rules_version != game.rules_version:
        why = (
            f"it was made under version {manifest.rules_version} of the rules of {game.name}, "
            f"which are now at version {game.rules_version}"
        )
    elif manifest.reference_version not in (None, players):
        why = "its reference players have changed since it was made"
    else:
        return []
    return [f"the forecaster should be rebuilt: {why}"]


def write_forecaster(
    target: Path,
    game: Game,
    *,
    agents: Sequence[NamedAgent],
    networks: Mapping[str, Path],
    calibration: Calibration | None,
    batch: int,
    overtime: int,
    order: Sequence[str],
    synthetic: bool,
    pass_rate: Mapping[str, Any],
    trained_on: Mapping[str, Any],
    cohorts: Mapping[str, Cohort] | None = None,
    ranking: Ranking | None = None,
    known: Mapping[str, LevelInfo] | None = None,
) -> None:
    """Writes the folder `target`, whole or not at all.

    Args:
        networks: Folders by name. Those that an agent uses are copied in.
        synthetic: Whether the players were.
        agents, calibration and the rest: The fields of `Manifest`.
    """
    theirs = [agent for cohort in (cohorts or {}).values() for agent in cohort.agents]
    used = {network_of(agent.params) for agent in (*agents, *theirs)}
    files = {name: _visible_files(folder) for name, folder in networks.items() if name in used}
    has_reference = any(isinstance(it.params, ReferenceParams) for it in (*agents, *theirs))
    document = {
        "game": game.name,
        "rules_version": game.rules_version,
        "reference_version": reference_version(game) if has_reference else None,
        "layers": [layer.name for layer in game.layers],
        "agents": agents,
        "batch": batch,
        "overtime": overtime,
        "calibration": calibration,
        "ranking": ranking,
        "cohorts": dict(cohorts or {}),
        "order": order,
        "known": dict(known or {}),
        "players": "none" if ranking else "synthetic" if synthetic else "real",
        "pass_rate": dict(pass_rate),
        "trained_on": dict(trained_on),
        "networks": {
            name: {path.name: checksum(path) for path in paths} for name, paths in files.items()
        },
    }
    manifest = validate(Manifest, document, file=target / MANIFEST)
    with atomic(target) as draft:
        for name, paths in files.items():
            (draft / NETWORKS / name).mkdir(parents=True)
            for path in paths:
                shutil.copyfile(path, draft / NETWORKS / name / path.name)
        write_json(draft / MANIFEST, manifest.model_dump(mode="json"))


def _visible_files(folder: Path) -> list[Path]:
    return sorted(path for path in folder.glob("[!.]*") if path.is_file())
