"""Monte Carlo tree search, in lockstep over a batch."""

from collections.abc import Callable

import numpy as np

from levelcast.agents import tree
from levelcast.agents.simple import RandomAgent
from levelcast.core.seeds import Seeds, derive, uniform
from levelcast.games.capabilities import GoalProgress, ScoreAttack, Searchable, require
from levelcast.games.interface import WAIT, Batch, Ending, Game, Moves

PARTIAL_CREDIT = 0.5  # the value of a loss that all but met the goals; a win is worth 1
POINTS_CREDIT = 0.002  # so that points guide the search while no playout gets near a goal
SCORE_HORIZON = 3  # shorter misses what a move sets up, and longer adds more luck than foresight


class MctsAgent:
    """Each simulation replays from a reseeded copy, so the search never sees the real luck.

    priors: a weight (m,) for each legal move; all equal by default.
    leaf_values: a value (n,) for each attempt of a batch that it may change; a playout by default.
    horizon: the moves after which a simulation stops. By default it plays to the end, except in
        a score attack, where the luck of a long playout would drown the worth of a move.
    """

    def __init__(
        self,
        game: Game,
        *,
        simulations: int,
        exploration: float,
        horizon: int | None = None,
        priors: Callable[[Batch, Moves], np.ndarray] | None = None,
        leaf_values: Callable[[Batch], np.ndarray] | None = None,
    ) -> None:
        self._game, self._search = game, require(game, Searchable, "MCTS")
        self._simulations, self._exploration = simulations, exploration
        self._priors = priors or (lambda _, moves: np.zeros(len(moves.codes)))
        self._horizon, self._leaf_values = horizon, leaf_values
        self._attack = game if isinstance(game, ScoreAttack) else None
        self._progress = game if isinstance(game, GoalProgress) else None
        self.steps = 0
        """Moves played in imagination so far."""

    def choose(self, batch: Batch, moves: Moves, seeds: Seeds) -> np.ndarray:
        live = np.flatnonzero(moves.counts)
        trees, nodes = tree.new_trees(len(live), self._simulations)
        luck = derive(seeds[live], np.arange(self._simulations)[:, None])
        chance = uniform(derive(luck, 0))
        for_score = self._attack is not None and self._attack.is_score_attack(batch)
        horizon = self._horizon or (SCORE_HORIZON if for_score and not self._leaf_values else None)
        for simulation in range(self._simulations):
            trial = self._search.copy(batch, live, luck[simulation])
            depths = self._descend(trial, trees, nodes, chance[simulation], horizon)
            if self._leaf_values:
                values = self._leaf_values(trial)
            else:
                self._play_out(trial, depths, luck[simulation], horizon)
                values = self._game.outcome(trial).score * 1.0 if for_score else self._worth(trial)
            tree.back_up(trees, nodes, values)
        codes = np.full(len(seeds), WAIT, np.int32)
        codes[live] = tree.best_first_moves(nodes)
        return codes

    def _descend(
        self,
        trial: Batch,
        trees: np.ndarray,
        nodes: np.ndarray,
        chance: np.ndarray,
        horizon: int | None,
    ) -> np.ndarray:
        """Walk each tree to a new leaf or to the horizon; returns the moves that each took."""
        depths = np.zeros(len(trees), np.int64)
        for _ in range(horizon or self._simulations):
            if trees["at_leaf"].all():
                break
            moves = self._game.legal_moves(trial)
            priors = self._priors(trial, moves)
            codes = tree.descend(
                trees, nodes, moves.codes, moves.offsets, priors, chance, self._exploration
            )
            if not self._step(trial, codes):
                break
            depths += codes != WAIT
        return depths

    def _play_out(self, trial: Batch, depths: np.ndarray, luck: Seeds, horizon: int | None) -> None:
        if horizon is None:
            self.steps += self._search.playout(trial)
            return
        for depth in range(depths.min(initial=horizon), horizon):
            whim = derive(derive(luck, 0), depth)
            codes = RandomAgent().choose(trial, self._game.legal_moves(trial), whim)
            codes[depths > depth] = WAIT
            if not self._step(trial, codes) and depth >= depths.max():
                return

    def _step(self, trial: Batch, codes: np.ndarray) -> int:
        if stepping := int(np.count_nonzero(codes != WAIT)):
            self._game.step(trial, codes)
            self.steps += stepping
        return stepping

    def _worth(self, trial: Batch) -> np.ndarray:
        outcome = self._game.outcome(trial)
        done = 1 - self._progress.goals_left(trial) if self._progress else 0.0
        values = np.where(outcome.ending == Ending.WON, 1.0, PARTIAL_CREDIT * done)
        return values + POINTS_CREDIT * np.arcsinh(outcome.score)
