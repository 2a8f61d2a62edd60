"""How well a classifier names players' tiers, and whether it sees skill or the game's phase."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import stats
from sklearn.metrics import homogeneity_score

from levelcast.adapt.skill.help import SkillHelp
from levelcast.adapt.skill.model import TIERS, SkillModel
from levelcast.adapt_study.tetris.helped_game import columns_of, stack_is_high
from levelcast.adapt_study.tetris.models import final_score
from levelcast.calibration.intervals import Estimate, mean_score
from levelcast.games.arcade.tetris.state import FEATURES

PHASES = ("early", "middle", "late")
UNCLASSIFIED = "never"
LONG_WAIT = 100  # pieces

_ROW, _ROTATION = FEATURES.index("row"), FEATURES.index("rotation")

Games = Sequence[np.ndarray]  # as traces
Verdict = tuple[str, int]


def first_verdict(model: SkillModel, trace: np.ndarray) -> Verdict:
    """The tier that help would have named in this game, and after how many pieces."""
    follower, columns = SkillHelp(model), columns_of(model.features)
    for placed, step in enumerate(trace[:-1], 1):  # nothing is dealt after the last piece
        follower.observe(step[columns].tolist(), ready=stack_is_high(step))
        if follower.tier:
            return follower.tier, placed
    return UNCLASSIFIED, len(trace)


def judge(tiers: Sequence[str], verdicts: Sequence[Sequence[Verdict]]) -> dict[str, Any]:
    """Each player has a true tier and a verdict for each game. To have none counts as wrong."""
    named = np.array([[tier for tier, _ in own] for own in verdicts])
    waits = np.array([[pieces for _, pieces in own] for own in verdicts])
    truth = np.array(tiers)
    return {
        "accuracy": share_of((named == truth[:, None]).mean(axis=1)),
        "never_classified": float(np.mean(named == UNCLASSIFIED)),
        "tiers": {
            tier: {
                "named": _shares(named[truth == tier], (*TIERS, UNCLASSIFIED)),
                "median_wait": float(np.median(waits[truth == tier])),
                "long_waits": float(np.mean(waits[truth == tier] > LONG_WAIT)),
            }
            for tier in TIERS
        },
    }


def skill_or_phase(model: SkillModel, tiers: Sequence[str], games: Games) -> dict[str, Any]:
    """How much of a case's cluster the player's tier explains, and how much the phase does.

    Each game gives the case at the middle of each of its thirds. Tier and phase are then
    independent, though experts' games are the longest.
    """
    columns, cases = columns_of(model.features), []
    for tier, trace in zip(tiers, games, strict=True):
        for third, phase in enumerate(PHASES if len(trace) >= model.steps else ()):
            start = (len(trace) - model.steps) * (2 * third + 1) // (2 * len(PHASES))
            [vote] = model.votes(trace[start : start + model.steps, columns].tolist())
            cases.append((model.tiers[vote], tier, phase))
    cluster, of_tier, of_phase = np.array(cases).T
    varies = len(set(cluster)) > 1  # or scikit-learn would call it wholly explained
    return {
        "by_tier": float(homogeneity_score(cluster, of_tier)) * varies,
        "by_phase": float(homogeneity_score(cluster, of_phase)) * varies,
        "clusters": {
            tier: {
                phase: _shares(cluster[(of_tier == tier) & (of_phase == phase)], TIERS)
                for phase in PHASES
            }
            for tier in TIERS
        },
    }


def describe_clusters(model: SkillModel, games: Games) -> dict[str, Any]:
    """The paper's table 1 and figure 4. A case's score is the final score of its game."""
    columns, found = columns_of(model.features), []
    for trace in games:
        for number, vote in enumerate(model.votes(trace[:, columns].tolist())):
            steps = trace[number * model.stride :][: model.steps]
            turned = np.mean(steps[:, _ROTATION] != 0)
            found.append((vote, final_score(trace), steps[:, _ROW].mean(), turned))
    votes, scores, rows, turns = np.array(found).T
    members = {tier: votes == index for index, tier in enumerate(model.tiers)}
    return {
        tier: {
            "cases": float(own.mean()),
            "score_quantiles": np.quantile(scores[own], [0, 0.25, 0.5, 0.75, 1]).tolist(),
            "row": float(rows[own].mean()),
            "rotated": float(turns[own].mean()),
        }
        for tier, own in members.items()
        if own.any()
    }


def share_of(shares: Sequence[float] | np.ndarray) -> Estimate:
    """The mean of the players' own shares, with an interval that stays between 0 and 1."""
    mean = mean_score(shares)
    if mean["value"] in (0, 1):  # no spread, which is not certainty
        count = len(shares)
        ends = stats.binomtest(int(mean["value"]) * count, count).proportion_ci(method="wilson")
        mean["low"], mean["high"] = map(float, ends)
    return Estimate(value=mean["value"], low=max(mean["low"], 0.0), high=min(mean["high"], 1.0))


def _shares(found: np.ndarray, names: Sequence[str]) -> dict[str, float]:
    return {name: int(np.sum(found == name)) / max(found.size, 1) for name in names}
