"""Agents with a human failing added, to measure how much a level punishes it."""

from dataclasses import dataclass

import numpy as np

from levelcast.agents.agent import Agent, best, codes_at, move_seeds, sample
from levelcast.agents.imitation import ImitationAgent
from levelcast.agents.simple import RandomAgent
from levelcast.core.seeds import Seeds, derive, uniform
from levelcast.games.interface import Batch, Moves
from levelcast.games.positions import positions_of

# Beyond the streams of the moves, which are numbered by their codes, and that of quitting.
_LAPSE, _GUESS, _SIGHT = ((1 << 32) + stream for stream in (1, 2, 3))


@dataclass(frozen=True)
class CarelessAgent:
    """ε-greedy: follows `agent` with the chance `strategy`, and otherwise moves at random."""

    agent: Agent
    strategy: float

    def choose(self, batch: Batch, moves: Moves, seeds: Seeds) -> np.ndarray:
        meant = self.agent.choose(batch, moves, seeds)
        guessed = RandomAgent().choose(batch, moves, derive(seeds, _GUESS))
        return np.where(uniform(derive(seeds, _LAPSE)) < self.strategy, meant, guessed)


@dataclass(frozen=True)
class OverlookingAgent:
    """Notices each move with the chance `sight`, and always at least one. Picks among those."""

    agent: ImitationAgent
    sight: float

    def choose(self, batch: Batch, moves: Moves, seeds: Seeds) -> np.ndarray:
        obscurity = uniform(move_seeds(moves, derive(seeds, _SIGHT)))
        noticed, plainest = obscurity < self.sight, best(-obscurity, moves.offsets)
        noticed[plainest[plainest >= 0]] = True
        logits = self.agent.policy.logits(positions_of(self.agent.game, batch, moves))
        logits = np.where(noticed, logits, -np.inf)
        if self.agent.temperature:
            return codes_at(moves, sample(logits / self.agent.temperature, moves, seeds))
        return codes_at(moves, best(logits, moves.offsets))
