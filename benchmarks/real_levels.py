"""Do real Candy Crush levels play like the real game?

MCTS with 200 simulations makes up to 100 attempts at each of levels 2151-2400, and stops at its
first win. In Eisen's thesis it won 95% of them on King's own engine.
"""

import argparse
import itertools
import re
from pathlib import Path

import numpy as np

from levelcast.agents.build import build_agent
from levelcast.agents.params import MctsParams
from levelcast.agents.simulation import Playthrough, attempt_seeds
from levelcast.core.errors import OutOfScopeError
from levelcast.games.interface import Ending
from levelcast.games.match3.elements import Goal
from levelcast.games.match3.game import Match3
from levelcast.games.match3.level import Match3Level
from levelcast.games.registry import level_files

GAME = Match3()
LEVELS = range(2151, 2401)
ROUNDS = (0, 4, 16, 44, 100)  # attempts made so far; small rounds first, since most win early


def number_of(path: Path) -> int:
    episode, level = map(int, re.findall(r"\d+", path.stem))
    return (episode - 1) * 10 + level if episode < 3 else 20 + (episode - 3) * 15 + level


def try_to_win(level: Match3Level) -> tuple[str, int, float]:
    """The verdict, the attempts made, and the mean number of legal moves in a state."""
    agent = build_agent(GAME, MctsParams())
    verdict = "short of score" if level.goals[-1][0] == Goal.SCORE else "never won"
    moves = legal = 0
    for start, stop in itertools.pairwise(ROUNDS):
        luck, whim = attempt_seeds(level.id, np.arange(start, stop), seed=0)
        play = Playthrough(GAME, level, agent, luck, whim)
        play.finish()
        moves, legal = moves + play.moves.sum(), legal + play.legal_moves.sum()
        endings = GAME.outcome(play.batch).ending
        if Ending.WON in endings:
            return "won", stop, legal / max(moves, 1)
        if Ending.LOW_SCORE in endings:
            verdict = "short of score"
    return verdict, stop, legal / max(moves, 1)


def main(folder: Path) -> None:
    results = []
    for path in level_files(folder, GAME.level_suffixes):
        if number_of(path) in LEVELS:
            try:
                verdict, attempts, legal = try_to_win(GAME.load_level(path))
            except OutOfScopeError:
                continue
            results.append((verdict, number_of(path), legal))
            print(f"{path.stem:<20}{verdict:<16}{attempts:>4} attempts{legal:>6.1f}", flush=True)
    for verdict in ("won", "short of score", "never won"):
        numbers = [number for found, number, _ in results if found == verdict]
        print(f"{verdict}: {len(numbers)} of {len(results)}", *(numbers * (verdict != "won")))
    print(f"mean legal moves: {np.mean([legal for *_, legal in results]):.1f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="the level files, named episodeElevelL.txt")
    main(parser.parse_args().folder)
