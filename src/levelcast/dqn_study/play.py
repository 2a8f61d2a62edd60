"""A contender's play of the evaluation boards."""

import time
from dataclasses import dataclass

from levelcast.agents.agent import Agent
from levelcast.games.interface import Game, Level
from levelcast.simulation.attempts import simulate


@dataclass(frozen=True)
class Play:
    """`scores` has one for each board, and board i is the same for every contender."""

    scores: list[int]
    moves: int
    cpu_seconds: float


def play_boards(game: Game, level: Level, agent: Agent, *, boards: int, seed: int) -> Play:
    """The boards and their refills come from a stream that no training draws on."""
    simulate(game, level, agent, attempts=1, seed=seed, purpose="warm-up")  # compiling is no cost
    started = time.process_time()
    table = simulate(game, level, agent, attempts=boards, seed=seed, purpose="dqn evaluation")
    return Play(table["score"].tolist(), int(table["moves"].sum()), time.process_time() - started)
