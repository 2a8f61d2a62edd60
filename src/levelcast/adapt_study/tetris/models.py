"""The classifiers: ours, which ships, and two that are measured beside it."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from levelcast.adapt.skill.fitting import elbow_curve, fit_skill_model
from levelcast.adapt.skill.model import CaseKind, SkillModel
from levelcast.adapt_study.tetris.helped_game import columns_of
from levelcast.adapt_study.tetris.players import draw_players
from levelcast.games.arcade.tetris.state import FEATURES, PAPER_NUMBERS, PLACING_NUMBERS, TOP_CELLS

_SCORE = FEATURES.index("score")


@dataclass(frozen=True)
class Recipe:
    """What a case of ten pieces holds."""

    features: tuple[str, ...]
    case: CaseKind

    def fit(self, traces: Sequence[np.ndarray], seed: int) -> SkillModel:
        scores = [final_score(trace) for trace in traces]
        return fit_skill_model(
            self._select(traces), scores, features=self.features, case=self.case, seed=seed
        )

    def elbow(self, traces: Sequence[np.ndarray], seed: int) -> dict[int, float]:
        return elbow_curve(self._select(traces), features=self.features, case=self.case, seed=seed)

    def _select(self, traces: Sequence[np.ndarray]) -> list[np.ndarray]:
        columns = columns_of(self.features)
        return [trace[:, columns] for trace in traces]


RECIPES = {
    # Were merit lost a feature of its own, k-means would often spend a cluster on rare blunders.
    "timing": Recipe(("net_first_key", "net_last_key"), "mean"),
    "placing": Recipe(PLACING_NUMBERS, "mean"),
    "paper": Recipe(PAPER_NUMBERS + TOP_CELLS, "joined"),
}
SHIPPED = "timing"


def final_score(trace: np.ndarray) -> int:
    return int(trace[-1, _SCORE])


@functools.cache
def default_model() -> SkillModel:
    """For play before any study has been run."""
    traces = [player.play(0).trace() for player in draw_players(0, "fitting", 20)]
    return RECIPES[SHIPPED].fit(traces, seed=0)
