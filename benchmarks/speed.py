"""Speed on one core, as ratios: the medians of five rounds in which the contenders take turns.

Everyone plays an open 9×9 board with five colours and 30 moves. Networks have random weights,
which cost as much to run as trained ones. Time is the process's CPU time.

With --levels, the engine also plays a batch of attempts at every level of a folder in each round.
Their average is the harmonic mean, which is the speed of making as many steps on each level.
Loading a level and laying it out, which happen once however long it is played, are not timed.
"""

# ruff: noqa: E402
import os

for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
    os.environ[variable] = "1"  # read when the libraries below load

import argparse
import contextlib
import itertools
import json
import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from tile_match_gym.tile_match_env import TileMatchEnv

from levelcast.agents.baselines import Agent, RandomAgent
from levelcast.agents.imitation import ImitationAgent
from levelcast.agents.mcts import MctsAgent
from levelcast.agents.params import MctsParams, SimulationParams
from levelcast.core.errors import LevelcastError, OutOfScopeError
from levelcast.core.seeds import derive, streams
from levelcast.games.match3.game import Match3
from levelcast.games.match3.level import Match3Level
from levelcast.games.match3.level_file import parse_level
from levelcast.games.registry import level_files
from levelcast.networks.policy import load_policy, save_untrained

ROUNDS, SECONDS_A_TURN = 5, 0.5
SIDE, COLOURS, MOVES = 9, 5, 30
BATCH, MCTS_BATCH = SimulationParams().batch, 16

GAME = Match3()
BOARD = "\n".join([". " * SIDE] * SIDE)
LEVEL = parse_level(
    "open", {"moves": MOVES, "colours": COLOURS, "goals": {"score": 10**6}, "board": BOARD}
)
RATIOS = {
    "engine_vs_peer": ("engine", "peer"),
    "engine_real_vs_peer": ("engine_real", "peer"),
    "agent_vs_paper": ("agent", "paper"),
    "agent_vs_mcts": ("agent", "mcts"),
    "mcts_vs_engine": ("mcts_steps", "engine"),
}

Work = Callable[[], int]
"""Plays whole attempts, and returns the number of moves."""

_seeds = itertools.count()


def peer() -> Work:
    specials = ["vertical_laser", "horizontal_laser", "bomb"]
    env = TileMatchEnv(SIDE, SIDE, COLOURS, MOVES, ["cookie"], specials, seed=0)
    random = np.random.default_rng(0)

    def work() -> int:
        _, info = env.reset()
        for _ in range(MOVES):
            *_, info = env.step(random.choice(info["effective_actions"]))
        return MOVES

    return work


def played_by(agent: Agent, attempts: int, level: Match3Level = LEVEL) -> Work:
    """Step by step through the Game interface, as in a simulation."""

    def work() -> int:
        seeds = streams(next(_seeds), "benchmark", level.id, range(attempts))
        batch, played = GAME.reset(level, seeds), 0
        while len((moves := GAME.legal_moves(batch)).codes):
            GAME.step(batch, agent.choose(batch, moves, derive(seeds, played)))
            played += int(np.count_nonzero(moves.counts))
        return played

    return work


def imitation(architecture: str) -> Agent:
    with tempfile.TemporaryDirectory() as folder:
        save_untrained(GAME, architecture, Path(folder, "network"))
        return ImitationAgent(GAME, load_policy(Path(folder, "network"), GAME))


def mcts(simulations: int) -> MctsAgent:
    return MctsAgent(GAME, simulations=simulations, exploration=MctsParams().exploration)


def per_second(work: Work) -> tuple[float, float]:
    """Moves a second, and the seconds spent."""
    start, moves = time.process_time(), 0
    while (spent := time.process_time() - start) < SECONDS_A_TURN:
        moves += work()
    return moves / spent, spent


def in_scope(folder: Path) -> list[Match3Level]:
    levels = []
    for path in level_files(folder, GAME.level_suffixes):
        with contextlib.suppress(OutOfScopeError):
            levels.append(GAME.load_level(path))
    if not levels:
        raise LevelcastError("holds no level in scope", file=folder, remedy="Name another folder")
    return levels


def engine_on(level: Match3Level) -> float:
    """Steps a second in one batch of random attempts."""
    GAME.reset(level, streams(0, "benchmark", level.id, [0]))  # lays the level out
    start = time.process_time()
    return played_by(RandomAgent(), BATCH, level)() / (time.process_time() - start)


def measure(levels: list[Match3Level]) -> dict[str, float]:
    search = mcts(MctsParams().simulations)
    contenders = {
        "peer": peer(),
        "engine": played_by(RandomAgent(), BATCH),
        "agent": played_by(imitation("fast"), BATCH),
        "paper": played_by(imitation("eisen"), 1),
    }
    for warm_up in (*contenders.values(), played_by(mcts(2), 1)):
        warm_up()
    rounds = []
    for _ in range(ROUNDS):
        speeds = {name: per_second(work)[0] for name, work in contenders.items()}
        if playable := [speed for speed in map(engine_on, levels) if speed]:
            speeds["engine_real"] = statistics.harmonic_mean(playable)
        search.steps = 0
        speeds["mcts"], spent = per_second(played_by(search, MCTS_BATCH))
        speeds["mcts_steps"] = search.steps / spent
        ratios = {
            name: speeds[ours] / speeds[other]
            for name, (ours, other) in RATIOS.items()
            if ours in speeds
        }
        rounds.append(ratios | {f"{name}_per_second": speed for name, speed in speeds.items()})
    return {name: statistics.median(each[name] for each in rounds) for name in rounds[0]}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--json", action="store_true", help="print JSON instead of a table")
    parser.add_argument("--levels", type=Path, metavar="FOLDER", help="real levels to play too")
    arguments = parser.parse_args()
    try:
        real = in_scope(arguments.levels) if arguments.levels else []
    except LevelcastError as error:
        parser.error(str(error))
    results = measure(real) | ({"real_levels": len(real)} if real else {})
    table = "\n".join(f"{name:<24}{value:>14,.2f}" for name, value in results.items())
    print(json.dumps(results, indent=2) if arguments.json else table)
