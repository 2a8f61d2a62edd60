"""Which of a study's networks and agents its game and its data allow."""

from levelcast.agents import build
from levelcast.agents.params import network_of
from levelcast.core.errors import LevelcastError
from levelcast.games.interface import Game
from levelcast.networks import policy
from levelcast.stages.study.holdings import Holdings
from levelcast.stages.study.params import Params


class Roster:
    """`networks` and `agents` name those that run, and `skipped` says why the rest do not."""

    def __init__(self, params: Params, game: Game, holdings: Holdings) -> None:
        self._params, self._game, self._holdings = params, game, holdings
        self.skipped: dict[str, str] = {}
        self.networks = [
            name
            for name in params.networks
            if self._allow(f"network {name}", self._network_lacks(name))
        ]
        self.agents = [name for name in params.agents if self._allow(name, self._agent_lacks(name))]
        if params.players:
            self._allow("player modelling", holdings.no_moves)
        candidates = params.forecast.candidates or list(params.agents)
        if not set(candidates) & set(self.agents):
            raise LevelcastError(
                f"agent {candidates[0]!r} cannot play: {self.skipped[candidates[0]]}",
                place="forecast.candidates",
                remedy="Offer another agent",
            )

    def _allow(self, name: str, lack: str | None) -> bool:
        if lack:
            self.skipped[name] = lack
        return not lack

    def _network_lacks(self, name: str) -> str | None:
        network = self._params.networks[name]
        if network.method == "fine_tune":
            return self._network_lacks(network.start)
        own = network.unmet_need(self._game) if network.method == "dqn" else self._holdings.no_moves
        return policy.unmet_need(self._game, network.architecture) or own

    def _agent_lacks(self, name: str) -> str | None:
        agent = self._params.agents[name]
        network = network_of(agent)
        return build.unmet_need(self._game, agent) or (network and self._network_lacks(network))
