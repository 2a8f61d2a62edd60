"""Which networks, agents and splits a study's game and data allow."""

import functools
import os
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel

from levelcast.agents import build
from levelcast.agents.params import PlannerParams, ReferenceParams, network_of
from levelcast.agents.reference import REFERENCE_PLAYERS, has_reference_players, reference_version
from levelcast.core.documents import validate
from levelcast.core.errors import LevelcastError
from levelcast.games.capabilities import Generative, Importer, require
from levelcast.games.interface import Game
from levelcast.games.own import game_files
from levelcast.games.registry import GAMES, definition_of, load_game
from levelcast.networks import policy
from levelcast.networks.params import COMPILED
from levelcast.pipeline.inputs import ANY_SPLIT
from levelcast.pipeline.job import digest_path, digest_value, stop_run
from levelcast.pipeline.params import PARAMS, Params
from levelcast.telemetry.file_formats import find_table, table_parts
from levelcast.telemetry.params import MAIN_SPLIT, RECORDINGS
from levelcast.telemetry.releases import TABLE

Section = TypeVar("Section", bound=BaseModel)

GAME_FOLDER = Path("game")
"""Whatever lies here counts as part of the game, such as the data beside an executable."""

_SLOW_METHODS = ("dqn", "fine_tune")  # they play for minutes
_REFERENCE_ATTEMPTS = 200
_OVERHEAD_MB = 500  # on a node, two Snakemake processes share the job's memory


class Skipped(dict[str, str]):
    """Why each part of a study is left out."""

    def allow(self, part: str, lack: str | None) -> bool:
        """Whether nothing is lacking. If something is, it is noted."""
        self.update({part: lack} if lack else {})
        return not lack


class Study:
    """What the rules need to know before any job has run.

    Attributes:
        settings: What jobs may read: params.yaml with its defaults, and what was skipped.
        no_attempts, no_moves: Why the study has none, or else None.
        gives_rates: Calibrated ones, or a reference player's. Otherwise levels are only ranked.
        networks, agents: The names of those that the game and the data allow.
        splits: Those that are scored. `trained_splits` adds the inner ones of cross-fitting.
        player_splits: Those for which kinds of player are modelled.
        player_bundle: Like `bundle_of`, for the networks of player modelling.
    """

    def __init__(self, params: Params, label: str = PARAMS.name) -> None:
        self.params, self.label, self.game = params, label, study_game(params)
        self.results, self.folder = f"results/{params.study}", Path(params.data.folder).as_posix()
        if (wanted := params.data.download) and params.data.source == "import":
            if not Path(self.folder, wanted.file).is_file():
                self.folder = f"{self.results}/data/downloaded"
        else:
            self._check_data_source()
        self.no_attempts, self.no_moves = self._missing_tables()
        self.calibrated = not self.no_attempts
        is_supplied = params.data.source in ("levels", "files")
        releases = find_table(Path(self.folder), TABLE) if is_supplied else []
        self.releases = [path.as_posix() for path in releases]

        has_references = has_reference_players(self.game)
        if has_references and not (self.calibrated or params.forecast.candidates):
            self.params = params = _with_reference_players(params)
        references = [it for it, own in params.agents.items() if isinstance(own, ReferenceParams)]
        self.skipped = skipped = Skipped()
        self.networks = [
            name
            for name in params.networks
            if skipped.allow(f"network {name}", self._network_lacks(name))
        ]
        self.agents = [it for it in params.agents if skipped.allow(it, self._agent_lacks(it))]
        candidates = params.forecast.candidates or list(params.agents)
        if not set(candidates) & set(self.agents):
            problem = f"agent {candidates[0]!r} cannot play: {skipped[candidates[0]]}"
            raise LevelcastError(problem, place="forecast.candidates", remedy="Offer another agent")
        for name in set(references) - set(params.forecast.candidates or ()):
            skipped.pop(name, None)  # defaults for match-3, of which other games need not hear
        self.gives_rates = self.calibrated or (
            has_references and bool({*references} & {*candidates})
        )

        self.splits = params.splits.names if self.calibrated else [MAIN_SPLIT]
        self.trained_splits = self.splits + params.splits.inner_names * self.calibrated
        self.shards, self.player_splits = range(params.simulation.shards), []
        self.player_bundle = []
        if params.players and skipped.allow("player modelling", self.no_moves):
            self.player_splits = self.splits
            self.player_bundle = self.splits if _is_quick(params.players.network) else []
            if reason := policy.unmet_need(self.game, params.players.network.architecture):
                raise LevelcastError(reason, place="players.network", remedy="Use the fast one")
        # Their weights are no code, so receipts would not see them change.
        versions = {name: reference_version(self.game) for name in references if has_references}
        derived = {
            "skipped": skipped,
            "game_digest": game_digest(params),
            "reference_versions": versions,
        }
        self.settings = params.model_dump(mode="json", exclude={"compute"}) | derived

    def section(self, key: str, model: type[Section]) -> Section:
        """An experiment's own part of params.yaml, checked and with its defaults."""
        try:
            sections: Any = dict[str, model]  # type: ignore[valid-type]
            found: Section = validate(sections, {key: self.settings[key]}, file=self.label)[key]
        except LevelcastError as error:
            stop_run(str(error))
        self.settings[key] = found.model_dump(mode="json")
        return found

    def network_of(self, agent: str) -> list[str]:
        """The name of the agent's network, if it has one."""
        return list(filter(None, [network_of(self.params.agents[agent])]))

    def splits_to_play(self, agent: str) -> list[str]:
        """An agent without a network plays once for all splits."""
        return self.trained_splits if self.network_of(agent) else [ANY_SPLIT]

    def bundle_of(self, network: str) -> list[str]:
        """The splits that share a job, to train and to play. A slow network's have one each."""
        return self.trained_splits if _is_quick(self.params.networks[network]) else []

    def gpus_to_train(self, network: str) -> int:
        """The methods other than imitation spend their time playing, on the CPU."""
        own, compute = self.params.networks[network], self.params.compute
        if own.method != "imitation":
            return 0
        return compute.training_gpus or int(compute.find_gpu and _is_deep(own) and has_gpu())

    def gpus_to_play(self, agent: str | None = None) -> int:
        """For one of `agents`, or else for those of player modelling."""
        params = self.params
        network: Any = params.players and params.players.network
        if agent:
            network = next((params.networks[name] for name in self.network_of(agent)), None)
        while network and network.method == "fine_tune":
            network = params.networks[network.start]
        if getattr(network, "architecture", "fast") in COMPILED:
            return 0
        device = params.simulation.device
        return params.compute.simulation_gpus if device == "auto" else int(device == "cuda")

    def needs(
        self, *, mem_mb: int, runtime: int, gpu: int | Callable[[Any], int] = 0
    ) -> dict[str, Any]:
        """A rule's `resources:`. A retry gets more memory and minutes, the usual causes of a kill.

        Args:
            mem_mb: For each process. A job has one for each GPU, or one.
            runtime: In minutes.
            gpu: How many, or a function from the wildcards to that.
        """
        compute, gpus = self.params.compute, gpu if callable(gpu) else lambda wildcards: gpu
        resources = {
            "mem_mb": lambda job, attempt: mem_mb * attempt * max(gpus(job), 1) + _OVERHEAD_MB,
            "runtime": lambda job, attempt: runtime * attempt,
            "gpu": gpus,
            "nodes": 1,  # or Slurm may give a job GPUs on several
        }
        if compute.gpu_partition or compute.cpu_partition:
            resources["slurm_partition"] = lambda job: (
                (gpus(job) and compute.gpu_partition) or compute.cpu_partition
            )
        return resources

    def _network_lacks(self, name: str) -> str | None:
        network = self.params.networks[name]
        if network.method == "fine_tune":
            return self._network_lacks(network.start)
        if network.method == "planner":
            return build.unmet_need(self.game, PlannerParams())
        own = network.unmet_need(self.game) if network.method == "dqn" else self.no_moves
        return policy.unmet_need(self.game, network.architecture) or own

    def _agent_lacks(self, name: str) -> str | None:
        lacks = map(self._network_lacks, self.network_of(name))
        return build.unmet_need(self.game, self.params.agents[name]) or next(lacks, None)

    def _missing_tables(self) -> tuple[str | None, str | None]:
        data = self.params.data
        if data.source == "import" and not getattr(self.game, "imports_moves", True):
            return None, "the imported data hold no players' moves"
        if data.source != "files" or log_tables(Path(data.folder), "moves"):
            return None, None  # moves without their attempts are a slip, which `ingest` reports
        if log_tables(Path(data.folder), "attempts"):
            return None, None if data.studio else f"{data.folder} holds no table of players' moves"
        reason = f"{data.folder} holds no table of players' attempts"
        if Path(self.results, "data/tables").exists():
            raise LevelcastError(
                f"{reason}, although this study has been built on some",
                remedy="Restore the table, or go on without it under another `study`",
            )
        return reason, reason

    def _check_data_source(self) -> None:
        data = self.params.data
        if data.studio and not Path(RECORDINGS).is_dir():
            remedy = "Finish an attempt in `levelcast studio`, or set this to false"
            problem = f"there is no folder {RECORDINGS}"
            raise LevelcastError(problem, place="data.studio", remedy=remedy)
        if capability := {"synthetic": Generative, "import": Importer}.get(data.source):
            require(self.game, capability, f"data.source: {data.source}")
        needed = Path(data.folder, "" if data.source == "import" else "levels")
        if data.source != "synthetic" and not needed.is_dir():
            remedy = "Put the data there, or name the folder that holds them"
            raise LevelcastError(f"there is no folder {needed}", place="data.folder", remedy=remedy)


def _with_reference_players(params: Params) -> Params:
    """A study without players has no other source of rates, so it gets them if it names none."""
    if any(isinstance(agent, ReferenceParams) for agent in params.agents.values()):
        return params
    added = {
        name: validate(ReferenceParams, {"kind": name, "attempts": _REFERENCE_ATTEMPTS})
        for name in REFERENCE_PLAYERS
        if name not in params.agents
    }
    return params.model_copy(update={"agents": {**params.agents, **added}})


@functools.cache
def has_gpu() -> bool:
    if not shutil.which("nvidia-smi"):  # torch takes seconds to import
        return False
    import torch

    return torch.cuda.is_available()


def _is_deep(network: Any) -> bool:
    return getattr(network, "architecture", "fast") not in COMPILED


def _is_quick(network: Any) -> bool:
    """A deep network is quick only if it makes less than one pass over the moves."""
    if network.method in _SLOW_METHODS:
        return False
    return not _is_deep(network) or network.train_share * network.max_epochs < 1


def log_tables(folder: Path, *names: str) -> list[Path]:
    """The files, or folders of parts, that hold players' logs: by default, of both kinds."""
    found = (path for name in names or ("attempts", "moves") for path in find_table(folder, name))
    return [path for path in found if table_parts(path)]


def threads_of(wanted: int, workflow: Any) -> int:
    """On a node, no more than were submitted, which `--cores` may have cut down."""
    granted = os.environ.get("SLURM_CPUS_PER_TASK") if workflow.remote_exec else None
    return min(wanted, int(granted)) if granted else wanted


def study_game(params: Params) -> Game:
    if taken := sorted(set(params.games) & set(GAMES)):
        problem = "is the name of a built-in game"
        raise LevelcastError(problem, place=f"games.{taken[0]}", remedy="Choose another")
    return load_game(params.game, params.games.get(params.game))


def game_digest(params: Params) -> str | None:
    """Of a user's own game. A built-in one is part of the code that receipts record."""
    if params.game in GAMES:
        return None
    found = definition_of(params.game, params.games.get(params.game))
    files = [GAME_FOLDER, *game_files(found.definition, found.file.parent)]
    # More patience with an engine changes no result, so it keeps the finished shards.
    definition = found.definition.model_dump(mode="json", exclude={"timeout"})
    return digest_value([definition, *map(digest_path, files)])
