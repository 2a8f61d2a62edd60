"""The reference players on real Candy Crush levels, none of which they have learnt from.

Eisen counted the levels from 2151 to 2400 that an agent won at least once on King's own engine.
In 100 attempts, his imitation of real players won 83% of them and his MCTS 95%. In 1,000, the
imitation won 95%.
"""

import argparse
import contextlib
import re
import time
from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from levelcast.agents.baselines import Agent
from levelcast.agents.build import build_agent
from levelcast.agents.params import MctsParams
from levelcast.agents.reference import REFERENCE_PLAYERS, reference_player
from levelcast.agents.simulation import Series, simulate_all
from levelcast.core.errors import OutOfScopeError
from levelcast.core.workers import usual_threads
from levelcast.games.interface import Level
from levelcast.games.match3.game import Match3
from levelcast.games.registry import level_files

GAME = Match3()
LEVELS = range(2151, 2401)
SPANS = (LEVELS, range(1900, 2651), range(21, 601))


def number_of(path: Path) -> int:
    episode, level = map(int, re.findall(r"\d+", path.stem))
    return (episode - 1) * 10 + level if episode < 3 else 20 + (episode - 3) * 15 + level


def load(paths: Iterable[Path]) -> list[Level]:
    levels: list[Level] = []
    for path in paths:
        with contextlib.suppress(OutOfScopeError):
            levels.append(GAME.load_level(path))
    return levels


def play(agent: Agent, levels: list[Level], attempts: int, threads: int = 1) -> pd.DataFrame:
    series = [Series(level, agent, attempts, seed=0) for level in levels]
    return pd.concat(simulate_all(GAME, series, threads=threads))


def summary(table: pd.DataFrame) -> dict[str, float]:
    rates = table.groupby("level")["won"].mean()
    met_goals = (table["ending"] == "low_score").groupby(table["level"]).any()
    return {
        "levels": len(rates),
        "won": (rates > 0).sum(),
        "lost only to the star": (met_goals & (rates == 0)).sum(),
        "mean %": 100 * rates.mean(),
        # Where the hardest and the easiest of an episode's 15 levels are expected to lie.
        "hardest of 15": 100 * rates.quantile(1 / 16),
        "easiest of 15": 100 * rates.quantile(15 / 16),
    }


def moves_per_second(agent: Agent, levels: list[Level], attempts: int) -> float:
    play(agent, levels[:1], 1)  # compiling is no cost
    started = time.process_time()
    return play(agent, levels, attempts)["moves"].sum() / (time.process_time() - started)


def levels_won(agent: Agent, levels: list[Level], attempts: int) -> int:
    """A few attempts first, since most levels are won early. A longer series starts the same."""
    left = levels
    for count in (attempts // 25, attempts // 5, attempts):
        won = play(agent, left, max(count, 1), usual_threads()).groupby("level")["won"].any()
        if not (left := [level for level in left if not won[level.id]]):
            break
    return len(levels) - len(left)


def main(folder: Path, attempts: int, with_mcts: bool) -> None:
    paths = level_files(folder, GAME.level_suffixes)
    spans = {span: load(path for path in paths if number_of(path) in span) for span in SPANS}
    agents = {name: reference_player(GAME, name) for name in REFERENCE_PLAYERS}
    rows = {
        (f"{span[0]}-{span[-1]}", name): summary(play(agent, levels, attempts, usual_threads()))
        for span, levels in spans.items()
        for name, agent in agents.items()
    }
    print(pd.DataFrame(rows).T.to_string(float_format=lambda value: f"{value:.3g}"))
    eisens, mcts = spans[LEVELS], build_agent(GAME, MctsParams())
    won = levels_won(agents["typical"], eisens, 10 * attempts)
    print(f"typical wins {won} of {len(eisens)} in {10 * attempts} attempts")
    ours, theirs = (moves_per_second(it, eisens[::20], attempts) for it in (agents["expert"], mcts))
    print(f"moves a second: expert {ours:,.0f}, MCTS {theirs:,.0f}, {ours / theirs:.0f} times")
    if with_mcts:
        print(f"MCTS wins {levels_won(mcts, eisens, attempts)} of {len(eisens)}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="the level files, named episodeElevelL.txt")
    parser.add_argument("--attempts", type=int, default=100, help="at each level")
    parser.add_argument("--mcts", dest="with_mcts", action="store_true", help="count its wins too")
    main(**vars(parser.parse_args()))
