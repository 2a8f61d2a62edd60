"""The best quarter of the players."""

from collections.abc import Callable, Iterable, Sequence

import pandas as pd

COLUMNS = ["level", "player", "attempts", "passes", "counted"]

_PRIOR_WINS = 2  # keeps one lucky win from making a player the best


def best_players(attempts: Callable[[], Iterable[pd.DataFrame]], levels: Sequence[str]) -> set[str]:
    """The quarter of players who need the fewest attempts for a win, given the levels they met.

    `attempts` gives the `COLUMNS` of the judged attempts in batches, and is called twice.
    """

    def counted() -> Iterable[pd.DataFrame]:
        return (each[each["counted"] & each["level"].isin(levels)] for each in attempts())

    totals = _sums(counted(), "level", ["attempts", "passes"])

    def expected(batch: pd.DataFrame) -> pd.DataFrame:
        named = batch[batch["player"] != ""]
        tried, passed = totals.reindex(named["level"]).to_numpy().T
        return named.assign(expected=named["attempts"] * passed / tried)

    players = _sums(map(expected, counted()), "player", ["passes", "expected"])
    skill = (players["passes"] + _PRIOR_WINS) / (players["expected"] + _PRIOR_WINS)
    return set(skill.nlargest(-(-len(skill) // 4)).index)


def _sums(batches: Iterable[pd.DataFrame], key: str, columns: list[str]) -> pd.DataFrame:
    parts: list[pd.DataFrame] = []
    for batch in batches:
        parts.append(batch.groupby(key)[columns].sum())
        if sum(map(len, parts)) > 2 * len(parts[0]):  # merging each time would be quadratic
            parts = [pd.concat(parts).groupby(key).sum()]
    return pd.concat(parts).groupby(key).sum()
