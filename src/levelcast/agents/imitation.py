"""The agent that plays as a trained network expects players to."""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from levelcast.agents.agent import best, codes_at, sample
from levelcast.agents.quitting import Quitting
from levelcast.core.seeds import Seeds, derive, uniform
from levelcast.games.interface import Batch, Game, Moves
from levelcast.games.positions import Positions, positions_of
from levelcast.networks.policy import Policy

_QUIT_STREAM = 1 << 32  # beyond the streams of the moves, which are numbered by their codes


@dataclass(frozen=True)
class ImitationAgent:
    game: Game
    policy: Policy
    temperature: float = 0.0
    _told: tuple[Positions, np.ndarray] | None = field(default=None, kw_only=True)

    def choose(self, batch: Batch, moves: Moves, seeds: Seeds) -> np.ndarray:
        return codes_at(moves, self._pick(*self._look(batch, moves), seeds))

    def told(self, positions: Positions, logits: np.ndarray) -> Self:
        """This agent for one turn, whose logits have been worked out for it."""
        return replace(self, _told=(positions, logits))

    def _look(self, batch: Batch, moves: Moves) -> tuple[Positions, np.ndarray]:
        if self._told:
            return self._told
        positions = positions_of(self.game, batch, moves)
        return positions, self.policy.logits(positions)

    def _pick(self, positions: Positions, logits: np.ndarray, seeds: Seeds) -> np.ndarray:
        if self.temperature:
            return sample(logits / self.temperature, positions.moves, seeds)
        return best(logits, positions.moves.offsets)


@dataclass(frozen=True, kw_only=True)
class QuittingImitationAgent(ImitationAgent):
    """Makes the same moves, but abandons attempts as the players did."""

    quitting: Quitting

    def choose_and_quit(
        self, batch: Batch, moves: Moves, seeds: Seeds, made: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        positions, logits = self._look(batch, moves)
        picks = self._pick(positions, logits, seeds)
        chances, moved = np.zeros(len(picks)), picks >= 0
        chances[moved] = self.quitting.chances(positions.features[picks[moved]], made[moved])
        return codes_at(moves, picks), uniform(derive(seeds, _QUIT_STREAM)) < chances
