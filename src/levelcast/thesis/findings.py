"""All that the page and metrics.json tell of the repeated thesis."""

from dataclasses import asdict, dataclass
from typing import Any

from levelcast.thesis.accuracy import difference, points_of
from levelcast.thesis.grid import Training
from levelcast.thesis.params import ThesisParams
from levelcast.thesis.play import Trial, ranked_differences


@dataclass(frozen=True)
class Findings:
    """search: by architecture. quartile: by `all` and `best`. agents: each one's parameters."""

    study: str
    synthetic: bool
    params: ThesisParams
    search: dict[str, list[Training]]
    quartile: dict[str, list[Training]]
    agents: dict[str, dict[str, Any]]
    trials: list[Trial]
    skipped: dict[str, str]

    def metrics(self) -> dict[str, Any]:
        quartile = {players: points_of(seeds)[0] for players, seeds in self.quartile.items()}
        gap = difference(quartile["best"], quartile["all"]) if quartile else None
        return {
            "players": "synthetic" if self.synthetic else "real",
            "error_measure": "log10 of the scaled pass rate",
            "search": {
                name: [asdict(point) for point in points_of(trainings)]
                for name, trainings in self.search.items()
            },
            "quartile": {players: asdict(point) for players, point in quartile.items()},
            "quartile_difference": asdict(gap) if gap else None,
            "trials": {f"{trial.role}_{trial.attempts}": trial.summary() for trial in self.trials},
            "summed_differences": {
                pair: float(gaps.sum()) for pair, gaps in ranked_differences(self.trials).items()
            },
            "skipped": self.skipped,
        }
