"""Players' rates and agents' simulations with a known relation, and no game behind them."""

import numpy as np
import pandas as pd

from levelcast.telemetry.splits import Split


def players_table(wins, attempts=100):
    """wins: by level."""
    table = pd.DataFrame({"level": list(wins), "attempts": attempts, "wins": list(wins.values())})
    rate = table["wins"] / attempts
    return table.assign(rate=rate, low=rate * 0.9, high=rate * 0.9 + 0.1)


def simulation_table(wins, attempts=100):
    """wins: by level. The attempts that win come first."""
    attempt = np.tile(np.arange(attempts), len(wins))
    won = attempt < np.repeat(list(wins.values()), attempts)
    levels = np.repeat(list(wins), attempts)
    return pd.DataFrame({"level": levels, "attempt": attempt, "won": won, "moves": 20})


def noisy_study(levels, attempts=200, seed=0):
    """The players' table and an agent's, with players' rate = 0.6 √(agent's) × log-normal noise."""
    random = np.random.default_rng(seed)
    agent = random.beta(0.7, 2, len(levels))
    players = 0.6 * np.sqrt(np.maximum(agent, 0.01)) * random.lognormal(0, 0.2, len(levels))
    wins = random.binomial(1000, np.minimum(players, 1))
    simulation = simulation_table(dict.fromkeys(levels, 0), attempts)
    simulation["won"] = random.random(len(simulation)) < np.repeat(agent, attempts)
    return players_table(dict(zip(levels, wins, strict=True)), 1000), simulation


def hold_out_last(levels, count):
    return {"main": Split(train=levels[:-count], held_out=levels[-count:])}


def folds_of(levels, count):
    held = {f"fold{fold}": levels[fold::count] for fold in range(count)} | {"main": []}
    return {
        name: Split(train=[level for level in levels if level not in out], held_out=out)
        for name, out in held.items()
    }
