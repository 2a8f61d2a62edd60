"""Monte Carlo tree search, in lockstep over a batch."""

from collections.abc import Callable

import numpy as np

from levelcast.agents import tree
from levelcast.core.seeds import Seeds, derive, uniform
from levelcast.games.capabilities import GoalProgress, Searchable, require
from levelcast.games.interface import WAIT, Batch, Ending, Game, Moves

PARTIAL_CREDIT = 0.5  # the value of a loss that all but met the goals; a win is worth 1
POINTS_CREDIT = 0.002  # so that points guide the search while no playout gets near a goal


class MctsAgent:
    """Each simulation replays from a reseeded copy, so the search never sees the real luck.

    priors: a weight (m,) for each legal move; all equal by default.
    leaf_values: a value (n,) for each attempt of a batch that it may change; a playout by default.
    """

    def __init__(
        self,
        game: Game,
        *,
        simulations: int,
        exploration: float,
        priors: Callable[[Batch, Moves], np.ndarray] | None = None,
        leaf_values: Callable[[Batch], np.ndarray] | None = None,
    ) -> None:
        self._game, self._search = game, require(game, Searchable, "MCTS")
        self._simulations, self._exploration = simulations, exploration
        self._priors = priors or (lambda _, moves: np.zeros(len(moves.codes)))
        self._leaf_values = leaf_values or self._play_out
        self._progress = game if isinstance(game, GoalProgress) else None
        self.steps = 0
        """Moves played in imagination so far."""

    def choose(self, batch: Batch, moves: Moves, seeds: Seeds) -> np.ndarray:
        live = np.flatnonzero(moves.counts)
        trees, nodes = tree.new_trees(len(live), self._simulations)
        luck = derive(seeds[live], np.arange(self._simulations)[:, None])
        chance = uniform(derive(luck, 0))
        for simulation in range(self._simulations):
            trial = self._search.copy(batch, live, luck[simulation])
            self._descend(trial, trees, nodes, chance[simulation])
            tree.back_up(trees, nodes, self._leaf_values(trial))
        codes = np.full(len(seeds), WAIT, np.int32)
        codes[live] = tree.best_first_moves(nodes)
        return codes

    def _descend(
        self, trial: Batch, trees: np.ndarray, nodes: np.ndarray, chance: np.ndarray
    ) -> None:
        while not trees["at_leaf"].all():
            moves = self._game.legal_moves(trial)
            priors = self._priors(trial, moves)
            codes = tree.descend(
                trees, nodes, moves.codes, moves.offsets, priors, chance, self._exploration
            )
            if not (stepping := np.count_nonzero(codes != WAIT)):
                return
            self._game.step(trial, codes)
            self.steps += int(stepping)

    def _play_out(self, trial: Batch) -> np.ndarray:
        self.steps += self._search.playout(trial)
        outcome = self._game.outcome(trial)
        done = 1 - self._progress.goals_left(trial) if self._progress else 0.0
        values = np.where(outcome.ending == Ending.WON, 1.0, PARTIAL_CREDIT * done)
        return values + POINTS_CREDIT * np.arcsinh(outcome.score)
