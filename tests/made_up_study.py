"""Players' rates and agents' simulations with a known relation, and no game behind them."""

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from levelcast.forecast.predictors import LevelFacts, LevelInfo
from levelcast.telemetry.splits import Split

LIMIT = 20


def players_table(wins, attempts=100):
    """wins: by level."""
    table = pd.DataFrame({"level": list(wins), "attempts": attempts, "wins": list(wins.values())})
    rate = table["wins"] / attempts
    return table.assign(rate=rate, low=rate * 0.9, high=rate * 0.9 + 0.1, players=attempts)


def simulation_table(wins, attempts=100):
    """wins: by level. The attempts that win come first."""
    attempt = np.tile(np.arange(attempts), len(wins))
    won = attempt < np.repeat(list(wins.values()), attempts)
    return attempts_table(list(wins), np.where(won, LIMIT, 2 * LIMIT).reshape(len(wins), -1))


def attempts_table(levels, needed):
    """needed: the moves that each attempt would take to win, (levels, attempts)."""
    attempts, needed = needed.shape[1], np.ceil(needed.ravel())
    return pd.DataFrame(
        {
            "level": np.repeat(levels, attempts),
            "attempt": np.tile(np.arange(attempts), len(levels)),
            "won": needed <= LIMIT,
            "moves": LIMIT,
            "goals_left": np.maximum(1 - LIMIT / needed, 0),
            "goals_met_at": pd.Series(needed).where(needed <= LIMIT).astype("Int64"),
        }
    )


def agent_table(levels, log_odds, attempts, random):
    """An agent whose chance of a win at each level has these log odds."""
    luck = random.logistic(size=(len(levels), attempts))
    return attempts_table(levels, LIMIT * np.exp(0.15 * (luck - np.reshape(log_odds, (-1, 1)))))


def noisy_study(levels, attempts=200, seed=0):
    """The players' table and an agent's, whose log odds the players follow with noise."""
    random = np.random.default_rng(seed)
    agent = logit(random.beta(1, 2, len(levels)))
    wins = random.binomial(1000, expit(0.7 * agent - 0.3 + random.normal(0, 0.25, len(levels))))
    players = players_table(dict(zip(levels, wins, strict=True)), 1000)
    return players, agent_table(levels, agent, attempts, random)


def facts_of(levels, **features):
    """features: a value for each level."""
    return {
        level: LevelFacts(
            LIMIT,
            LevelInfo(position=index + 1),
            {name: all_[index] for name, all_ in features.items()},
        )
        for index, level in enumerate(levels)
    }


def hold_out_last(levels, count):
    return {"main": Split(train=levels[:-count], held_out=levels[-count:])}


def folds_of(levels, count):
    held = {f"fold{fold}": levels[fold::count] for fold in range(count)} | {"main": []}
    return {
        name: Split(train=[level for level in levels if level not in out], held_out=out)
        for name, out in held.items()
    }
