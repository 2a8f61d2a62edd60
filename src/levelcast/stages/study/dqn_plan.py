"""Which contenders of Deng's comparison a study's game allows, and where their outputs lie."""

from typing import Any

from levelcast.agents import build
from levelcast.games.capabilities import ScoreAttack
from levelcast.networks import policy
from levelcast.stages.study.own_game import study_game
from levelcast.stages.study.plan import Plan


class DqnPlan:
    """Every run makes one, so what a game lacks is never an error: the page gives the reason."""

    def __init__(self, plan: Plan) -> None:
        self.skipped: dict[str, str] = {}
        self._baselines: list[str] = []
        self._networks: list[str] = []
        self._choose_contenders(plan)

        root = f"{plan.root}/dqn"
        self.network = f"{root}/steps/networks/{{network}}"
        self.play = f"{root}/steps/play/{{agent}}.json"
        self.metrics = f"{root}/metrics.json"
        self.page = f"{root}/dqn.html"

    def job_params(self) -> dict[str, Any]:
        return {"dqn_plan": {"skipped": self.skipped}}

    def network_of(self, contender: str) -> list[str]:
        """The contender's network, if it is a DQN."""
        return [self.network.format(network=contender)] if contender in self._networks else []

    def all_networks(self) -> list[str]:
        return [self.network.format(network=name) for name in self._networks]

    def all_plays(self) -> list[str]:
        return [self.play.format(agent=name) for name in self._baselines + self._networks]

    def _choose_contenders(self, plan: Plan) -> None:
        game, params = study_game(plan.params), plan.params.dqn
        if not isinstance(game, ScoreAttack):
            reason = f"it needs the ScoreAttack capability, which {game.name} lacks"
            self.skipped["The comparison"] = reason
            return
        for name, agent in params.baselines.items():
            if self._allow(name, build.unmet_need(game, agent)):
                self._baselines.append(name)
        for name, network in params.networks.items():
            lack = policy.unmet_need(game, network.architecture) or network.unmet_need(game)
            if self._allow(name, lack):
                self._networks.append(name)

    def _allow(self, name: str, lack: str | None) -> bool:
        if lack:
            self.skipped[name] = lack
        return not lack
