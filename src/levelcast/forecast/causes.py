"""Why attempts at a level are lost, and why some levels cannot be won."""

from collections import Counter
from collections.abc import Mapping, Sequence

import pandas as pd

from levelcast.agents.simulation import UNMET_GOAL
from levelcast.forecast.calibration import Prediction
from levelcast.games.capabilities import Checkable, Stars
from levelcast.games.interface import Game, Level

CANNOT_BE_WON = "cannot be won: "
FIRST_STAR = "first_star"
_NOTABLE = 0.5  # the share of the losses from which the first star is worth a warning
_RARE = 0.05  # of the attempts. `tune` itself sets a first star that one winner in 100 misses


def loss_shares(game: Game, attempts: pd.DataFrame) -> dict[str, float]:
    """The share of the lost attempts for each cause, the commonest first.

    A cause is an `ending`, in the game's own terms. Running out of moves is put down to the goal
    that was furthest from done, as `jelly_goal`, where the table has `unmet_goal`.
    """
    own_terms = {"low_score": FIRST_STAR} if isinstance(game, Stars) else {}
    own_terms |= {"hazard": "bomb"} if game.name == "match3" else {}
    goals = attempts[UNMET_GOAL].tolist() if UNMET_GOAL in attempts else [""] * len(attempts)
    rows = zip(attempts["won"].tolist(), attempts["ending"].tolist(), goals, strict=True)
    causes = Counter(
        f"{goal}_goal" if goal and ending == "out_of_moves" else own_terms.get(ending, ending)
        for won, ending, goal in rows
        if not won
    )
    return {cause: count / causes.total() for cause, count in causes.most_common()}


def losses_in_words(shares: Mapping[str, float]) -> str:
    return ", ".join(
        f"{cause.replace('_', ' ')} {f'{share:.0%}' if share >= 0.01 else '<1%'}"
        for cause, share in shares.items()
    )


def star_warnings(game: Game, attempts: pd.DataFrame) -> list[str]:
    """A designer seldom means a level to be lost with its goals met."""
    share = loss_shares(game, attempts).get(FIRST_STAR, 0)
    if share < _NOTABLE or share * (1 - attempts["won"].mean()) < _RARE:
        return []
    return [f"{share:.0%} of the losses met the goals but missed the first star: lower it"]


def faults_of(game: Game, level: Level) -> list[str]:
    """What `check` finds that makes the level unwinnable."""
    return list(game.check(level).errors) if isinstance(game, Checkable) else []


def fault_warnings(faults: Sequence[str]) -> list[str]:
    return [CANNOT_BE_WON + fault for fault in faults]


def with_zero_rates(rows: pd.DataFrame, faults: Mapping[str, Sequence[str]]) -> pd.DataFrame:
    """Forecasts with a column `level`. Those of the levels in `faults` become 0%, and say why."""
    rows = rows.copy()
    rows.loc[rows["level"].isin(list(faults)), list(Prediction._fields)] = 0.0
    if "warnings" in rows:
        rows["warnings"] = [
            fault_warnings(faults[level]) if level in faults else warnings
            for level, warnings in zip(rows["level"], rows["warnings"], strict=True)
        ]
    return rows
