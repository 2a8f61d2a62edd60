"""Which parts of the thesis a study allows, and where their outputs lie."""

from pathlib import Path
from typing import Any

from levelcast.core.documents import suggest
from levelcast.networks import policy
from levelcast.stages.study.own_game import study_game
from levelcast.stages.study.plan import Plan
from levelcast.telemetry.params import MAIN_SPLIT


class ThesisPlan:
    """Every run makes one, so what a study lacks is never an error: the page gives the reason."""

    def __init__(self, plan: Plan) -> None:
        self._plan, self._params = plan, plan.params.thesis
        self.skipped: dict[str, str] = {}
        self._searched = self._choose_searched()
        self._players = self._choose_players()
        self._agents = self._choose_agents()

        root = f"{plan.root}/thesis"
        self.examples = f"{root}/steps/examples/{{sample}}"
        self.search = f"{root}/steps/search/{{network}}.json"
        self.quartile = f"{root}/steps/quartile/{{players}}.json"
        self.metrics = f"{root}/metrics.json"
        self.page = f"{root}/thesis.html"

    def job_params(self) -> dict[str, Any]:
        return {"thesis_plan": {"agents": self._agents, "skipped": self.skipped}}

    def examples_of(self, sample: str) -> str:
        """`sample` is search, all or best."""
        return self.examples.format(sample=sample)

    def teacher_of(self, sample: str) -> list[str]:
        """The network of the agent whose moves are sampled, if there is one."""
        search = self._params.search
        if sample == "search" and search and search.agent:
            return self._plan.network_of(search.agent, MAIN_SPLIT)
        return []

    def all_examples(self) -> list[str]:
        samples = [*(["search"] if self._searched else []), *self._players]
        return [self.examples_of(sample) for sample in samples]

    def all_searches(self) -> list[str]:
        return [self.search.format(network=name) for name in self._searched]

    def all_quartiles(self) -> list[str]:
        return [self.quartile.format(players=players) for players in self._players]

    def all_shards(self) -> list[str]:
        agents = self._agents.values()
        return [shard for shard in self._plan.all_shards() if Path(shard).parent.name in agents]

    def _choose_searched(self) -> list[str]:
        search, part = self._params.search, "The architecture study"
        if search is None:
            self.skipped[part] = "thesis.search is null"
            return []
        lack = self._agent_lacks(search.agent) if search.agent else self._plan.holdings.no_moves
        if not self._allow(part, lack):
            return []
        return [
            name
            for name in self._params.architectures
            if self._allow(f"The architecture {name}", self._architecture_lacks(name))
        ]

    def _choose_players(self) -> list[str]:
        quartile = self._params.quartile
        reason = "thesis.quartile is null"
        lack = self._architecture_lacks(quartile.architecture) if quartile else reason
        lack = lack or self._plan.holdings.no_moves
        return ["all", "best"] if self._allow("All players against the best", lack) else []

    def _choose_agents(self) -> dict[str, str]:
        if self._plan.params.splits.folds:
            reason = "splits.folds is set, and Eisen's tables need one set of held-out levels"
            self.skipped["The agents’ play"] = reason
            return {}
        return {
            role: name
            for role, name in self._params.agents.items()
            if self._allow(f"thesis.agents.{role}", self._agent_lacks(name))
        }

    def _allow(self, part: str, lack: str | None) -> bool:
        if lack:
            self.skipped[part] = lack
        return not lack

    def _agent_lacks(self, name: str) -> str | None:
        known = list(self._plan.params.agents)
        if name not in known:
            return f"the study has no agent {name!r}. {suggest(name, known)}"
        return self._plan.skipped.get(name)

    def _architecture_lacks(self, name: str) -> str | None:
        if name not in self._params.architectures:
            return f"thesis.architectures has no {name!r}"
        game = study_game(self._plan.params)
        return policy.unmet_need(game, self._params.architectures[name].architecture)
