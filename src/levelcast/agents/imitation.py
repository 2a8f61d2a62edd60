"""The agent that plays as a trained network expects players to."""

from dataclasses import dataclass

import numpy as np

from levelcast.agents.agent import best, codes_at, sample
from levelcast.core.seeds import Seeds
from levelcast.games.interface import Batch, Game, Moves
from levelcast.games.positions import positions_of
from levelcast.networks.policy import Policy


@dataclass(frozen=True)
class ImitationAgent:
    game: Game
    policy: Policy
    temperature: float = 0.0

    def choose(self, batch: Batch, moves: Moves, seeds: Seeds) -> np.ndarray:
        logits = self.policy.logits(positions_of(self.game, batch, moves))
        if self.temperature:
            return codes_at(moves, sample(logits / self.temperature, moves, seeds))
        return codes_at(moves, best(logits, moves.offsets))
