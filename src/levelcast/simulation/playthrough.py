"""A batch of attempts being played by an agent, a turn at a time."""

from collections.abc import Iterator
from typing import cast

import numpy as np

from levelcast.agents.agent import Agent, Quitter
from levelcast.core.seeds import Seeds, derive
from levelcast.games.capabilities import GoalProgress
from levelcast.games.interface import WAIT, Ending, Game, Level, Moves
from levelcast.simulation.threads import checkpoint

_ENDING_NAMES = np.array([ending.name.lower() for ending in Ending])
_GAVE_UP = "gave_up"  # not an `Ending`, since the game knows nothing of it


class Playthrough:
    """A turn is `offer`, `choose` and `step`, which `turns` and `finish` do for their caller."""

    def __init__(self, game: Game, level: Level, agent: Agent, luck: Seeds, whim: Seeds) -> None:
        self._game, self._agent, self._whim = game, agent, whim
        self._may_quit = isinstance(agent, Quitter)
        self._progress = game if isinstance(game, GoalProgress) else None
        self._left = np.zeros(len(luck), bool)
        self._on_offer = np.zeros(len(luck), np.int64)
        self.batch = game.reset(level, luck)
        self.moves = np.zeros(len(luck), np.int64)
        self.legal_moves = np.zeros(len(luck), np.int64)
        self.goals_met_at = np.where(self.goals_left() == 0, 0, -1)

    def goals_left(self) -> np.ndarray:
        if self._progress is not None:
            return self._progress.goals_left(self.batch)
        return (self._game.outcome(self.batch).ending != Ending.WON).astype(float)

    def endings(self) -> np.ndarray:
        """Each attempt's ending, by name. One that the game ended was not given up."""
        ending = self._game.outcome(self.batch).ending
        return np.where(self._left & (ending == Ending.PLAYING), _GAVE_UP, _ENDING_NAMES[ending])

    def finish(self) -> None:
        """Play until every attempt has ended, or has been given up."""
        for _ in self.turns():
            pass

    def turns(self) -> Iterator[tuple[Moves, np.ndarray]]:
        """Like `finish`, pausing before each step with the legal moves and the chosen ones."""
        while (moves := self.offer()) is not None:
            codes = self.choose(moves, self._agent)
            yield moves, codes
            self.step(codes)

    def offer(self) -> Moves | None:
        """The legal moves, or None once nobody plays on."""
        checkpoint()
        moves = self._game.legal_moves(self.batch)
        self._on_offer = moves.counts * ~self._left
        return moves if np.count_nonzero(self._on_offer) else None

    def choose(self, moves: Moves, agent: Agent) -> np.ndarray:
        """`agent` is the playthrough's own, or a copy that has been prepared for this turn."""
        seeds = derive(self._whim, self.moves)
        if not self._may_quit:
            return agent.choose(self.batch, moves, seeds)
        codes, quits = cast(Quitter, agent).choose_and_quit(self.batch, moves, seeds, self.moves)
        codes[self._left] = WAIT
        self._left |= quits
        return codes

    def step(self, codes: np.ndarray) -> None:
        self._game.step(self.batch, codes)
        self.moves += self._on_offer > 0
        self.legal_moves += self._on_offer
        just_met = (self.goals_met_at < 0) & (self.goals_left() == 0)
        self.goals_met_at[just_met] = self.moves[just_met]
