"""What a forecast can draw on: how agents fared on a level, and what the level is like.

Predictors are the columns of a table that has a row for each level. Their names start with their
kind: `play:<agent>:`, `level:`, `element:`, `group:`, or `table:` for the studio's own features,
which alone may be missing. The last one is `position`.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Self

import numpy as np
import pandas as pd
from pydantic import Field, FiniteFloat, PositiveInt, field_validator

from levelcast.core.documents import Model
from levelcast.core.errors import LevelcastError
from levelcast.games.capabilities import LevelElements, LevelFeatures
from levelcast.games.interface import Game, Level
from levelcast.telemetry.params import MAIN_SPLIT, inner_name
from levelcast.telemetry.splits import Split

PLAY, LEVEL, ELEMENT, POSITION = "play", "level", "element", "position"
GROUP, TABLE = "group", "table"
SOLE = "sole"  # the one predictor of a baseline
WINS = "wins"
MEASURE = "measure_"  # starts the name of any further column in an agent's table of attempts
BEST_SHARE = 0.05
OF_OVERTIME = ("overtime", "moves_needed")  # the predictors that play past the limit can change

_UNBOUNDED = (WINS, "log_chance", "log_effort")  # they do not saturate, so their trends go on
_HALFWAY_MOVES = 20  # without a limit, a win in so many moves counts as using half of them


class LevelInfo(Model):
    """What a level's file does not say of it."""

    name: str = ""  # in the study
    position: PositiveInt | None = None  # in the order of play, from 1
    group: str | None = None  # its world, pack or collection
    features: dict[str, FiniteFloat] = Field(default_factory=dict)  # from the studio's table

    @field_validator("group")
    @classmethod
    def _one_spelling(cls, group: str | None) -> str | None:
        """`Ice`, `ice` and `Ice.` are one group."""
        return group and group.strip().rstrip(".").casefold()


def infos_in(table: pd.DataFrame) -> dict[str, LevelInfo]:
    """By level, from a table of features."""
    filled = {
        level: {name: value for name, value in row.items() if pd.notna(value)}
        for level, row in table.to_dict("index").items()
    }
    return {it: LevelInfo(group=row.pop("group", None), features=row) for it, row in filled.items()}


@dataclass(frozen=True)
class LevelFacts:
    """What is known of a level before anyone plays it."""

    move_limit: int | None
    info: LevelInfo
    features: Mapping[str, float] = field(default_factory=dict)  # the game's own
    elements: frozenset[str] = frozenset()

    @classmethod
    def of(cls, game: Game, level: Level, info: LevelInfo) -> Self:
        features = game.level_features(level) if isinstance(game, LevelFeatures) else {}
        for name, value in features.items():
            if not np.isfinite(value):
                raise LevelcastError(
                    f"the feature {name!r} of level {level.id!r} is {value}",
                    remedy=f"Make {game.name} give a finite number",
                )
        elements = game.level_elements(level) if isinstance(game, LevelElements) else frozenset()
        return cls(level.move_limit, info, features, elements)


def level_predictors(facts: Mapping[str, LevelFacts]) -> pd.DataFrame:
    # arcsinh is a logarithm that also takes zero and negative numbers.
    rows = [
        {f"{LEVEL}:{name}": np.arcsinh(value) for name, value in level.features.items()}
        | {f"{ELEMENT}:{name}": 1.0 for name in sorted(level.elements)}
        | {f"{TABLE}:{name}": np.arcsinh(value) for name, value in level.info.features.items()}
        | ({f"{GROUP}:{level.info.group}": 1.0} if level.info.group else {})
        | ({POSITION: np.log(level.info.position)} if level.info.position else {})
        for level in facts.values()
    ]
    absent = {it: np.nan if kind_of(it) == TABLE else 0.0 for it in sorted(set().union(*rows))}
    values = np.array([list((absent | row).values()) for row in rows], float)
    return pd.DataFrame(values.reshape(len(rows), len(absent)), list(facts), list(absent))


def kind_of(predictor: str) -> str:
    return predictor.partition(":")[0]


def without_groups(predictors: pd.DataFrame) -> pd.DataFrame:
    return predictors[[name for name in predictors if kind_of(name) != GROUP]]


def win_predictors(agent: str, wins: pd.Series, attempts: float) -> pd.DataFrame:
    """The log odds of a win, and the plain rate, which lets the calibration's line bend."""
    return _named(agent, _of_wins(wins.to_numpy(), attempts), wins.index)


def _of_wins(wins: np.ndarray, attempts: float) -> dict[str, np.ndarray]:
    return {WINS: _log_odds(wins, attempts), "rate": wins / attempts}


def _named(agent: str, columns: dict[str, np.ndarray], levels: Iterable[str]) -> pd.DataFrame:
    return pd.DataFrame({f"{PLAY}:{agent}:{name}": it for name, it in columns.items()}, levels)


def play_predictors(
    agent: str, table: pd.DataFrame, facts: Mapping[str, LevelFacts], overtime: int
) -> pd.DataFrame:
    """A row for each level, from equally many attempts at each, played `overtime` past the limit.

    A column `measure_<name>` gives its mean as `play:<agent>:<name>`.
    """
    codes, levels = pd.factorize(table["level"])
    order = np.argsort(codes, kind="stable")

    def by_level(column: str) -> np.ndarray:
        return table[column].to_numpy(float, na_value=np.nan)[order].reshape(len(levels), -1)

    won, left, met_at = by_level("won"), by_level("goals_left"), by_level("goals_met_at")
    attempts = won.shape[1]
    limits = np.array([[facts[level].move_limit] for level in levels], float)
    needed = share_of_moves(met_at, limits, overtime)
    # One scale for every attempt: the share of moves to spare, or minus the share of goals left.
    margin = np.where(won > 0, np.maximum(1 - needed, 0), -left)
    best = np.sort(margin)[:, -max(1, round(BEST_SHARE * attempts)) :]
    losses = attempts - won.sum(axis=1)
    details = {
        "overtime": _log_odds(np.isfinite(met_at).sum(axis=1), attempts),
        "moves_needed": needed.mean(axis=1),
        "goals_left": np.log(0.01 + (left * (1 - won)).sum(axis=1) / (losses + 1)),
        "best_runs": best.mean(axis=1),
        "margin": np.arcsinh(margin.mean(axis=1) / (margin.std(axis=1) + 0.02)),
    }
    details |= {it.removeprefix(MEASURE): by_level(it).mean(axis=1) for it in measures_in(table)}
    return _named(agent, _of_wins(won.sum(axis=1), attempts) | details, list(levels))


def share_of_moves(met_at: np.ndarray, limits: np.ndarray, overtime: int = 0) -> np.ndarray:
    """The share of the limit that attempts took to meet the goals. NaN is never, or no limit."""
    unlimited = np.nan_to_num(met_at / (met_at + _HALFWAY_MOVES), nan=1.0)
    limited = np.where(np.isnan(met_at), limits + overtime + 1, met_at) / limits
    return np.where(np.isnan(limits), unlimited, limited)


def measures_in(columns: Iterable[str]) -> list[str]:
    return [name for name in columns if name.startswith(MEASURE)]


def is_unbounded(predictor: str) -> bool:
    kind, measure = kind_of(predictor), predictor.rpartition(":")[2]
    return kind == SOLE or (kind == PLAY and measure in _UNBOUNDED)


def _log_odds(wins: np.ndarray | pd.Series, attempts: float) -> np.ndarray:
    """Half a win and half a loss keep it finite."""
    return np.log((wins + 0.5) / (attempts - wins + 0.5))


def cross_fitted(
    tables: Mapping[str, pd.DataFrame], splits: Mapping[str, Split]
) -> dict[str, pd.DataFrame]:
    """One agent's attempts for each of `splits`, from networks that never saw the level.

    With few levels a network partly memorises each. Its play there follows the players more closely
    than it will on a new level, which would make the intervals too narrow. So where `tables` has
    the inner splits, a training level is played by the network that saw neither it nor the split's
    held-out levels.
    """
    if len(tables) == len(splits):
        return dict(tables)
    folds = [name for name in splits if name != MAIN_SPLIT]

    def assemble(split: str) -> pd.DataFrame:
        own = tables[split]
        parts = [own[~own["level"].isin(splits[split].train)]]
        for other in (fold for fold in folds if fold != split):
            table = tables[other if split == MAIN_SPLIT else inner_name(split, other)]
            parts.append(table[table["level"].isin(splits[other].held_out)])
        return pd.concat(parts, ignore_index=True)

    return {split: assemble(split) for split in splits}
