"""What people's games and ratings say: the paper's figures 5 to 7."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np

from levelcast.adapt.skill.model import TIERS, SkillModel
from levelcast.adapt_study.tetris.classifying import UNCLASSIFIED, first_verdict
from levelcast.adapt_study.tetris.records import GAMES, HELPED_GAMES, TetrisRecord
from levelcast.calibration.intervals import mean_score, paired_ratio

_WITH_HELP = np.isin(GAMES, HELPED_GAMES)


def summarise_people(records: Sequence[TetrisRecord], model: SkillModel) -> dict[str, Any]:
    """Nobody is named, so that the findings can be shared."""
    verdicts = Counter(first_verdict(model, record.trace())[0] for record in records)
    return {
        "people": len({record.participant for record in records}),
        "games": len(records),
        "verdicts": {tier: verdicts[tier] for tier in (*TIERS, UNCLASSIFIED)},
        "study": _blind_study(records),
    }


def _blind_study(records: Sequence[TetrisRecord]) -> dict[str, Any] | None:
    """Of those who rated all four games. A person who played it twice counts once.

    A game that was ended early counts with the score that it had, since leaving is an outcome too.
    """
    rated: dict[str, dict[int, list[tuple[int, ...]]]] = defaultdict(lambda: defaultdict(list))
    for record in records:
        if record.number and record.rating and record.helped == (record.number in HELPED_GAMES):
            chosen = any(step.chosen for step in record.steps)
            rated[record.participant][record.number].append((record.score, record.rating, chosen))
    complete = [games for _, games in sorted(rated.items()) if len(games) == len(GAMES)]
    if not complete:
        return None
    table = np.array([[np.mean(games[number], axis=0) for number in GAMES] for games in complete])
    plain_score, plain_rating, _ = table[:, ~_WITH_HELP].mean(axis=1).T
    helped_score, helped_rating, really_helped = table[:, _WITH_HELP].mean(axis=1).T
    gains = (helped_rating - plain_rating).round(9)
    return {
        "people": len(complete),
        "scores": table[:, :, 0].mean(axis=0).tolist(),
        "ratings": {"plain": plain_rating.tolist(), "helped": helped_rating.tolist()},
        "better": int(np.sum(gains > 0)),
        "same": int(np.sum(gains == 0)),
        "worse": int(np.sum(gains < 0)),
        "really_helped": float(really_helped.mean()),  # a game can end before its verdict
        # A few equal ratings are likely, and their interval would have no width.
        "rating_gain": mean_score(gains) if np.ptp(gains) else None,
        "score_ratio": paired_ratio(helped_score, plain_score) if len(complete) > 1 else None,
    }
