"""Which experiments in adaptive difficulty a study runs, and where their outputs lie."""

from pathlib import Path

from levelcast.adapt_study.params import ARCADE_GAMES, ARCADE_RECORDS
from levelcast.stages.study.plan import Plan


class AdaptPlan:
    """Each experiment brings its own game, so the study's game and data play no part."""

    def __init__(self, plan: Plan) -> None:
        self._experiments = [name for name, params in plan.params.adapt if params is not None]

        root = f"{plan.root}/adapt"
        self.findings = f"{root}/steps/{{experiment}}.json"
        self.models = f"{root}/models"
        self.metrics = f"{root}/metrics.json"
        self.page = f"{root}/adapt.html"

    def all_findings(self) -> list[str]:
        return [self.findings.format(experiment=name) for name in self._experiments]

    def records_of(self, experiment: str) -> list[str]:
        """The folder of people's games, if they have played any."""
        folder = Path(ARCADE_RECORDS, experiment)
        played = experiment in ARCADE_GAMES and any(folder.glob("[!.]*"))
        return [folder.as_posix()] if played else []
