"""How often cohorts are found among made-up players: of one skill, and of two."""

import argparse
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from levelcast.players.cohorts import find_cohorts
from levelcast.players.histories import read_histories
from levelcast.players.params import CohortParams


@dataclass(frozen=True)
class Players:
    count: int = 3000
    levels: int = 12
    rates: tuple[float, float] = (0.75, 0.75)  # of the first level and of the last
    leave: tuple[float, float] = (0.4, 0.4)  # after a loss, for each half of the players
    skip: float = 0.0  # after a loss
    patience: float = np.inf  # the losses, at all levels, after which a player leaves
    bored: float = 0.0  # leave after a win
    replay: float = 0.0  # play a level again after a win
    learning: float = 0.0  # logits gained with each retry
    shuffled: bool = False  # the levels' names say nothing of their order
    gap: tuple[float, float] = (0.0, 0.0)  # logits between the halves, at the first and last level

    def attempts(self, seed: int) -> pd.DataFrame:
        random, half = np.random.default_rng(seed), np.arange(self.count) % 2
        ease, gap = (
            logit(np.linspace(*self.rates, self.levels)),
            np.linspace(*self.gap, self.levels),
        )
        level, retries, losses = np.zeros((3, self.count), int)
        who, rows = np.arange(self.count), []
        while len(who):
            at, (luck, leaving, moving) = level[who], random.random((3, len(who)))
            won = luck < expit(
                ease[at] + (half[who] - 0.5) * gap[at] + self.learning * retries[who]
            )
            rows.append((who, at, won))
            moves_on = np.where(won, moving >= self.replay, moving < self.skip)
            level[who] += moves_on
            retries[who] = (retries[who] + 1) * ~moves_on
            losses[who] += ~won
            leaves = leaving < np.where(won, self.bored, np.take(self.leave, half[who]))
            who = who[~leaves & (level[who] < self.levels) & (losses[who] < self.patience)]
        player, at, won = map(np.concatenate, zip(*rows, strict=True))
        names = random.permutation(self.levels) if self.shuffled else np.arange(self.levels)
        return pd.DataFrame(
            {
                "player": pd.Categorical(player).rename_categories(str),
                "level": pd.Categorical(names[at]).rename_categories(str),
                "attempts": 1,
                "passes": won.astype(int),
                "counted": True,
            }
        )


STAY = Players(count=300, leave=(0, 0))
CASES = {
    "leave after a loss": Players(),
    "300 players": Players(count=300),
    "30,000 players": Players(count=30_000),
    "rates from 60% to 10%": Players(rates=(0.6, 0.1), leave=(0.05, 0.05)),
    "100 players, 100 levels": Players(100, 100, (0.8, 0.3), leave=(0.01, 0.01)),
    "25 players, 40 levels": Players(25, 40, (0.8, 0.3), leave=(0.02, 0.02)),
    "70 players, rates from 90% to 5%": Players(70, 50, (0.9, 0.05), leave=(0.01, 0.1), skip=0.1),
    "half are patient": Players(rates=(0.5, 0.5), leave=(0.02, 0.5)),
    "leave at the fifth loss": Players(leave=(0, 0), patience=5, rates=(0.6, 0.6)),
    "skip, replay and tire": Players(leave=(0.2, 0.2), skip=0.5, replay=0.3, bored=0.05),
    "learn from retries": Players(rates=(0.4, 0.4), leave=(0.15, 0.15), learning=0.3),
    "levels in unknown order": Players(shuffled=True),
    "nobody leaves": STAY,
    "two skills, gap 0.5": Players(gap=(0.5, 0.5)),
    "two skills, gap 1": Players(gap=(1, 1)),
    "two skills, gap 1, leave at the fifth loss": Players(
        leave=(0, 0), patience=5, rates=(0.6, 0.6), gap=(1, 1)
    ),
    "two skills, gap 1, 300 players": Players(count=300, gap=(1, 1)),
    "two skills, gap 1, nobody leaves": replace(STAY, gap=(1, 1)),
    "opposite trends, nobody leaves": replace(STAY, gap=(-2, 2)),
}


def finds_cohorts(players: Players, seed: int, path: Path) -> bool:
    players.attempts(seed).to_parquet(path)
    histories = read_histories(path, [str(level) for level in range(players.levels)])
    return not find_cohorts(histories, [], CohortParams(), seed=0).summary["lack"]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=100)
    seeds = range(parser.parse_args().seeds)
    with tempfile.TemporaryDirectory() as scratch:
        for name, players in CASES.items():
            found = sum(finds_cohorts(players, seed, Path(scratch, "attempts")) for seed in seeds)
            print(f"{name}: cohorts at {found} of {len(seeds)} seeds", flush=True)
