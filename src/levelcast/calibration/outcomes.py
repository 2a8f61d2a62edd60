"""The players' rates, dealt into what each split learns from and what it forecasts."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import pandas as pd

from levelcast.calibration.prediction import Prediction
from levelcast.calibration.scores import Scores, score
from levelcast.core.errors import LevelcastError
from levelcast.core.files import natural_order
from levelcast.telemetry.params import MAIN_SPLIT
from levelcast.telemetry.splits import Split


@dataclass(frozen=True)
class Result:
    """forecasts: a row for each unseen level.

    Its columns are level, split, rate, low, high, provisional, and the players' observed,
    observed_low, observed_high and attempts, which are missing where too few have played it.
    """

    forecasts: pd.DataFrame
    scores: Scores


@dataclass(frozen=True)
class Task:
    """All that a forecast may know of the players: nothing about the `unseen` levels."""

    split: str
    train: pd.DataFrame  # wins and attempts, by level
    unseen: list[str]

    def rows(self, prediction: Prediction) -> pd.DataFrame:
        return pd.DataFrame({"level": self.unseen, "split": self.split, **prediction._asdict()})


class Outcomes:
    """A level with too few players is provisional: forecast, but neither learnt nor scored."""

    def __init__(
        self,
        rates: pd.DataFrame,
        splits: Mapping[str, Split],
        levels: Sequence[str],
        fewest_players: int,
    ) -> None:
        played = rates[rates["attempts"] > 0].set_index("level")
        self.settled = played[played["players"] >= fewest_players]
        self.provisional = list(played.index.difference(self.settled.index, sort=False))
        self.unsettled = [level for level in levels if level not in self.settled.index]
        self.tasks = {
            name: Task(
                name,
                self.settled.loc[self._among(split.train), ["wins", "attempts"]],
                self._among(split.held_out) + (self.unsettled if name == MAIN_SPLIT else []),
            )
            for name, split in splits.items()
        }
        self.folds = sum(bool(self._among(split.held_out)) for split in splits.values())
        if not self.folds:
            raise LevelcastError(
                f"no held-out level has {fewest_players} players, so no forecast can be checked",
                remedy="Hold out more levels, use folds, or lower forecast.fewest_players",
            )

    def judge(self, forecast: Callable[[Task], pd.DataFrame], coverage: float) -> Result:
        """The players' outcomes are joined only when every forecast has been made."""
        rows = pd.concat(forecast(task) for task in self.tasks.values() if task.unseen)
        names = {"rate": "observed", "low": "observed_low", "high": "observed_high"}
        observed = self.settled[[*names, "attempts"]].rename(columns=names)
        rows = rows.join(observed.astype({"attempts": "Int64"}), on="level").set_index("level")
        rows["provisional"] = rows.index.isin(self.provisional)
        forecasts = rows.loc[sorted(rows.index, key=natural_order)].reset_index()
        return Result(forecasts, score(forecasts, coverage))

    def _among(self, levels: Sequence[str]) -> list[str]:
        return [level for level in levels if level in self.settled.index]
