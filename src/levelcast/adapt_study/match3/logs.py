"""How far the levels' logged pass rates stray under help, for each way of marking `assisted`."""

from typing import Any

import pandas as pd

from levelcast.calibration.intervals import mean_score

HOLDOUT_EVERY = 5  # one player in so many is never helped


def logging_errors(plain: pd.DataFrame, helped: pd.DataFrame) -> dict[str, dict[str, Any]]:
    """`plain` and `helped` are the same players' attempts, without help and with it."""
    groups = plain["player"] % HOLDOUT_EVERY
    turns = [(plain[groups == each], plain[groups != each]) for each in range(HOLDOUT_EVERY)]
    return {
        "unmarked": _strays([(helped, plain)]),
        "when_eased": _strays([(helped[helped["eased_moves"] == 0], plain)]),
        "holdout": _strays(turns) | {"bias": None},  # none by design, and the turns cancel out
    }


def _strays(trials: list[tuple[pd.DataFrame, pd.DataFrame]]) -> dict[str, Any]:
    """Each trial has the attempts that count, and those whose rates they should give."""
    errors = pd.concat(_rates(counted) - _rates(truth) for counted, truth in trials).dropna()
    by_level = errors.groupby("level").mean()
    return {
        "attempts": sum(len(counted) for counted, _ in trials) / len(trials),
        "levels": len(by_level),
        "bias": mean_score(by_level.to_numpy()) if len(by_level) > 1 else None,
        "error": float(errors.abs().mean()) if len(errors) else None,
    }


def _rates(attempts: pd.DataFrame) -> pd.Series:
    return attempts.groupby("level")["won"].mean()
