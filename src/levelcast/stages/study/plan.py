"""What a study makes, from which inputs, and where each output lies."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from levelcast.agents.params import network_of
from levelcast.core.errors import LevelcastError
from levelcast.games.capabilities import Generative, Importer, require
from levelcast.stages.paths import ANY_SPLIT, PINNED_PARTS
from levelcast.stages.study.holdings import Holdings
from levelcast.stages.study.own_game import game_params, study_game
from levelcast.stages.study.params import Params
from levelcast.stages.study.players_plan import PlayersPlan
from levelcast.stages.study.roster import Roster
from levelcast.telemetry.params import MAIN_SPLIT, RECORDINGS
from levelcast.telemetry.reading.finding import find_table
from levelcast.telemetry.releases import TABLE


class Plan:
    """Attributes named after outputs are Snakemake patterns, relative to the study's folder."""

    def __init__(self, params: Params) -> None:
        self.params = params
        self._game = study_game(params)
        self._check_data_source()
        self.holdings = holdings = Holdings.of(params)
        self.calibrated = not holdings.no_attempts
        roster = Roster(params, self._game, holdings)
        self.skipped, self._networks, self._agents = roster.skipped, roster.networks, roster.agents

        self.root = root = f"results/{params.study}"
        self.generated_levels = f"{root}/data/generated_levels"
        self.generated_telemetry = f"{root}/data/generated_telemetry"
        self.imported = f"{root}/data/imported"
        self.levels = f"{root}/data/levels"
        self.tables = f"{root}/data/tables"
        if holdings.no_attempts and Path(self.tables).exists():
            raise LevelcastError(
                f"{holdings.no_attempts}, although this study has been built on some",
                remedy="Restore the table, or rank the levels under another `study`",
            )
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
        self.players = PlayersPlan(params, root, has_moves=not holdings.no_moves)
        # What long work waits for: by then every input has been checked.
        self.checked = self.rehearsal if self.calibrated else self.levels

        self.folder = folder = Path(params.data.folder).as_posix()
        self.raw_levels, self.raw_telemetry = {
            "synthetic": (self.generated_levels, self.generated_telemetry),
            "levels": (f"{folder}/levels", self.generated_telemetry),
            "files": (f"{folder}/levels", folder),
            "import": (self.imported, folder),
        }[params.data.source]
        self.recordings = {"studio": RECORDINGS} if params.data.studio else {}
        supplied = params.data.source in ("levels", "files")
        releases = find_table(Path(folder), TABLE) if supplied else []
        self.releases = [path.as_posix() for path in releases]

    def job_params(self) -> dict[str, Any]:
        """What jobs may read: the parameters with their defaults, and what was skipped."""
        derived = {"skipped": self.skipped, **game_params(self.params)}
        return self.params.model_dump(mode="json", exclude={"compute"}) | derived

    def training_inputs(self, network: str, split: str) -> dict[str, str]:
        """All that the network may learn from."""
        if not self.calibrated:
            return {"levels": self.levels}
        params, pinned = self.params.networks[network], self.pinned_parts
        if params.method == "dqn":
            return {"levels": pinned["levels"], "splits": pinned["splits"]}
        if params.method == "fine_tune":
            return pinned | {"start": self.network.format(split=split, network=params.start)}
        examples = self.examples.format(split=split, players=params.players)
        return {"levels": pinned["levels"], "tables": pinned["tables"], "examples": examples}

    def training_input(self, name: str) -> Callable[[Any], str | list[str]]:
        """From a training's wildcards to one of those inputs, which its method may not have."""
        return lambda job: self.training_inputs(job.network, job.split).get(name, [])

    def gpus_to_train(self, network: str) -> int:
        """The other methods spend their time playing, on the CPU."""
        imitates = self.params.networks[network].method == "imitation"
        return self.params.compute.training_gpus if imitates else 0

    def network_of(self, agent: str, split: str) -> list[str]:
        """The agent's network, if it has one."""
        name = network_of(self.params.agents[agent])
        return [] if name is None else [self.network.format(split=split, network=name)]

    def gpus_of(self, agent: str) -> int:
        if (name := network_of(self.params.agents[agent])) is None:
            return 0
        while (network := self.params.networks[name]).method == "fine_tune":
            name = network.start
        return self.params.compute.gpus_to_play(network, self.params.simulation.device)

    def gpus_of_players(self) -> int:
        players, device = self.params.players, self.params.simulation.device
        return self.params.compute.gpus_to_play(players.network, device) if players else 0

    def checks_before(self, agent: str) -> list[str]:
        """What a simulation waits for. It can start while the players are being generated."""
        generated = self.params.data.source == "synthetic"
        return [] if generated and not self.network_of(agent, "main") else [self.checked]

    def all_data(self) -> list[str]:
        return (
            [self.rehearsal, self.pinned, *self.all_examples()]
            if self.calibrated
            else [self.levels]
        )

    def all_examples(self) -> list[str]:
        splits = self._trained_splits()
        inputs = (self.training_inputs(name, split) for name in self._networks for split in splits)
        return sorted({each["examples"] for each in inputs if "examples" in each})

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
        return self._trained_splits() if network_of(self.params.agents[agent]) else [ANY_SPLIT]

    def _trained_splits(self) -> list[str]:
        splits = self.params.splits
        return splits.names + splits.inner_names if self.calibrated else [MAIN_SPLIT]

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
