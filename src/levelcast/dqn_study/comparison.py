"""Every contender's play, side by side."""

from dataclasses import dataclass
from typing import Any

from levelcast.calibration.intervals import Estimate, mean_score, paired_ratio
from levelcast.dqn_study.params import RANDOM, DqnStudyParams
from levelcast.dqn_study.play import Play


@dataclass(frozen=True)
class Training:
    """Each point of `curves` has `moves`, `loss`, `epsilon` and `return`."""

    curves: list[dict[str, Any]]
    cpu_seconds: float


@dataclass(frozen=True)
class Comparison:
    """`plays` is by contender and `trainings` by DQN. Both are empty if the game cannot serve."""

    study: str
    params: DqnStudyParams
    plays: dict[str, Play]
    trainings: dict[str, Training]
    skipped: dict[str, str]

    def metrics(self) -> dict[str, Any]:
        means = {name: mean_score(play.scores) for name, play in self.plays.items()}
        best = max(self.trainings, key=lambda name: means[name]["value"], default=None)
        baselines = [name for name in self.plays if name not in self.trainings]
        return {
            "setting": self.params.setting.model_dump(),
            "boards": self.params.boards,
            "score": {name: mean["value"] for name, mean in means.items()},
            "interval": {
                name: {"low": mean["low"], "high": mean["high"]} for name, mean in means.items()
            },
            "times_random": {name: self._ratio(name, RANDOM) for name in self.plays},
            "microseconds_per_move": {
                name: 1e6 * play.cpu_seconds / play.moves for name, play in self.plays.items()
            },
            "best_dqn": best,
            "best_dqn_times": {name: self._ratio(best, name) for name in baselines} if best else {},
            "ablations": {
                name: self._ablation(name, parent)
                for name in self.trainings
                if (parent := self._parent(name))
            },
            "training": {
                name: {"moves": training.curves[-1]["moves"], "cpu_seconds": training.cpu_seconds}
                for name, training in self.trainings.items()
            },
            "skipped": self.skipped,
        }

    def _ratio(self, name: str, reference: str) -> Estimate | None:
        return paired_ratio(self.plays[name].scores, self.plays[reference].scores)

    def _parent(self, name: str) -> str | None:
        """The network that this one is named after, as `dqn_deng_refills` is after `dqn_deng`."""
        parents = (other for other in self.trainings if name.startswith(f"{other}_"))
        return max(parents, key=len, default=None)

    def _ablation(self, name: str, parent: str) -> dict[str, Any]:
        ours, theirs = (self.params.networks[each].model_dump() for each in (name, parent))
        changes = {key: value for key, value in ours.items() if value != theirs[key]}
        return {"of": parent, "changes": changes, "times": self._ratio(name, parent)}
