"""Which networks and agents a study's game allows, and where each output lies."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from levelcast.agents import build
from levelcast.agents.params import ImitationParams
from levelcast.core.errors import LevelcastError
from levelcast.games.capabilities import Generative, Importer, require
from levelcast.networks import policy
from levelcast.stages.paths import ANY_SPLIT, PINNED_PARTS
from levelcast.stages.study.own_game import game_params, study_game
from levelcast.stages.study.params import Params
from levelcast.stages.study.players_plan import PlayersPlan
from levelcast.telemetry.params import RECORDINGS
from levelcast.telemetry.releases import TABLE
from levelcast.telemetry.sources import find_table


class Plan:
    """Attributes named after outputs are Snakemake patterns, relative to the study's folder."""

    def __init__(self, params: Params) -> None:
        self.params = params
        self._game = study_game(params)
        self.skipped: dict[str, str] = {}
        self._choose_what_runs()
        self._check_data_source()

        self.root = root = f"results/{params.study}"
        self.generated_levels = f"{root}/data/generated_levels"
        self.generated_telemetry = f"{root}/data/generated_telemetry"
        self.imported = f"{root}/data/imported"
        self.levels = f"{root}/data/levels"
        self.tables = f"{root}/data/tables"
        self.splits = f"{root}/data/splits.json"
        self.pinned = f"{root}/data/pinned"
        self.pinned_parts = {name: f"{self.pinned}/{part}" for name, part in PINNED_PARTS.items()}
        self.rehearsal = f"{root}/data/rehearsed"
        self.examples = f"{root}/data/examples/{{split}}/{{players}}"
        self.network = f"{root}/networks/{{split}}/{{network}}"
        self.shard = f"{root}/simulations/{{split}}/{{agent}}/{{shard}}.parquet"
        self.cohorts = f"{root}/players/cohorts/{{split}}"
        self.evaluation = f"{root}/evaluation"
        self.review = f"{root}/review"
        self.forecaster = f"{root}/forecaster"
        self.metrics = f"{root}/metrics.json"
        self.report = f"{root}/report.html"
        self.players = PlayersPlan(params, root)

        self.folder = folder = Path(params.data.folder).as_posix()
        self.raw_levels, self.raw_telemetry = {
            "synthetic": (self.generated_levels, self.generated_telemetry),
            "levels": (f"{folder}/levels", self.generated_telemetry),
            "files": (f"{folder}/levels", folder),
            "import": (self.imported, self.imported),
        }[params.data.source]
        self.recordings = {"studio": RECORDINGS} if params.data.studio else {}
        supplied = params.data.source in ("levels", "files")
        table = find_table(Path(folder), TABLE, layout=params.tables) if supplied else None
        self.releases = [table.as_posix()] if table else []

    def job_params(self) -> dict[str, Any]:
        """What jobs may read: the parameters with their defaults, and what was skipped."""
        derived = {"skipped": self.skipped, **game_params(self.params)}
        return self.params.model_dump(mode="json", exclude={"compute"}) | derived

    def examples_of(self, network: str, split: str) -> str:
        return self.examples.format(split=split, players=self.params.networks[network].players)

    def network_of(self, agent: str, split: str) -> list[str]:
        """The agent's network, if it has one."""
        params = self.params.agents[agent]
        if not isinstance(params, ImitationParams):
            return []
        return [self.network.format(split=split, network=params.network)]

    def gpus_of(self, agent: str) -> int:
        params = self.params.agents[agent]
        if not isinstance(params, ImitationParams):
            return 0
        return self.params.compute.gpus_to_play(
            self.params.networks[params.network], self.params.simulation.device
        )

    def gpus_of_players(self) -> int:
        players, device = self.params.players, self.params.simulation.device
        return self.params.compute.gpus_to_play(players.network, device) if players else 0

    def checks_before(self, agent: str) -> list[str]:
        """What a simulation waits for. It can start while the players are being generated."""
        generated = self.params.data.source == "synthetic"
        return [] if generated and not self.network_of(agent, "main") else [self.rehearsal]

    def all_examples(self) -> list[str]:
        splits = self._trained_splits()
        return sorted(
            {self.examples_of(name, split) for name in self._networks for split in splits}
        )

    def all_networks(self, splits: Sequence[str] = ()) -> list[str]:
        splits = splits or self._trained_splits()
        return [self.network.format(split=s, network=n) for n in self._networks for s in splits]

    def all_shards(self) -> list[str]:
        return [
            self.shard.format(split=split, agent=agent, shard=shard)
            for agent in self._agents
            for split in self._splits_of(agent)
            for shard in range(self.params.simulation.shards)
        ]

    def _splits_of(self, agent: str) -> list[str]:
        learns = isinstance(self.params.agents[agent], ImitationParams)
        return self._trained_splits() if learns else [ANY_SPLIT]

    def _trained_splits(self) -> list[str]:
        return self.params.splits.names + self.params.splits.inner_names

    def _choose_what_runs(self) -> None:
        game = self._game
        self._networks, self._agents = [], []
        for name, network in self.params.networks.items():
            if reason := policy.unmet_need(game, network.architecture):
                self.skipped[f"network {name}"] = reason
            else:
                self._networks.append(name)
        for name, agent in self.params.agents.items():
            reason = build.unmet_need(game, agent)
            if isinstance(agent, ImitationParams):
                reason = reason or self.skipped.get(f"network {agent.network}")
            if reason:
                self.skipped[name] = reason
            else:
                self._agents.append(name)
        candidates = self.params.forecast.candidates or list(self.params.agents)
        if not set(candidates) & set(self._agents):
            raise LevelcastError(
                f"agent {candidates[0]!r} cannot play: {self.skipped[candidates[0]]}",
                place="forecast.candidates",
                remedy="Offer another agent",
            )

    def _check_data_source(self) -> None:
        game, data = self._game, self.params.data
        if data.studio and not Path(RECORDINGS).is_dir():
            raise LevelcastError(
                f"there is no folder {RECORDINGS}",
                place="data.studio",
                remedy="Finish an attempt in `levelcast studio`, or set this to false",
            )
        if data.source == "synthetic":
            require(game, Generative, "data.source: synthetic")
            return
        if data.source == "import":
            require(game, Importer, "data.source: import")
        needed = Path(data.folder, "" if data.source == "import" else "levels")
        if not needed.is_dir():
            raise LevelcastError(
                f"there is no folder {needed}",
                place="data.folder",
                remedy="Put the data there, or name the folder that holds them",
            )
