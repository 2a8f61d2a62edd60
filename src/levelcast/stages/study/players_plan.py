"""Where the outputs of player modelling lie. With `players: null`, or no moves, there are none."""

from collections.abc import Sequence

from levelcast.core.errors import LevelcastError
from levelcast.networks import policy
from levelcast.players.params import APPROACHES
from levelcast.stages.study.own_game import study_game
from levelcast.stages.study.params import Params


class PlayersPlan:
    def __init__(self, params: Params, root: str, *, has_moves: bool = True) -> None:
        players = params.players if has_moves else None
        self._splits = params.splits.names if players else []
        self._shards = range(params.simulation.shards)
        architecture = players.network.architecture if players else "fast"
        if reason := policy.unmet_need(study_game(params), architecture):
            raise LevelcastError(reason, place="players.network", remedy="Use the fast one")

        root = f"{root}/players"
        self.groups = f"{root}/groups/{{split}}"
        self.networks = f"{root}/networks/{{approach}}/{{split}}"
        self.shard = f"{root}/simulations/{{approach}}/{{split}}/{{shard}}.parquet"
        self.comparison = f"{root}/comparison.json"
        self.demands = f"{root}/demands.json"

    def networks_of(self, approach: str) -> str:
        return self.networks.replace("{approach}", approach)

    def findings(self) -> list[str]:
        return [self.comparison, self.demands] if self._splits else []

    def all_groups(self) -> list[str]:
        return [self.groups.format(split=split) for split in self._splits]

    def all_networks(self, splits: Sequence[str] = ()) -> list[str]:
        wanted = [split for split in self._splits if split in splits or not splits]
        return [self.networks.format(approach=a, split=s) for a in APPROACHES for s in wanted]

    def all_shards(self) -> list[str]:
        return [
            self.shard.format(approach=approach, split=split, shard=shard)
            for approach in APPROACHES
            for split in self._splits
            for shard in self._shards
        ]
