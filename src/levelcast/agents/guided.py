"""MCTS with few simulations, which a network guides.

The network shortlists the moves in the tree and plays the rollouts. So few simulations cannot
outvote it by their counts, so the move played is the best by logit and value together.
"""

import itertools
import math
from dataclasses import dataclass

import numpy as np

from levelcast.agents import tree
from levelcast.agents.agent import best, codes_at, sample
from levelcast.agents.params import GuidedParams
from levelcast.core.seeds import Seeds, derive, uniform
from levelcast.games.capabilities import GoalProgress, Searchable, require
from levelcast.games.interface import WAIT, Batch, Ending, Game, Moves
from levelcast.games.positions import positions_of
from levelcast.networks.policy import Policy

TRUST = 2.0  # the logits that the whole range of values is worth, times √simulations
_POINTS_CREDIT = 0.002  # so that points decide where progress does not


@dataclass(frozen=True)
class _Advice:
    """The network's view of a batch: all the legal moves, and the few that it likes best."""

    moves: Moves
    logits: np.ndarray
    shortlist: Moves
    chances: np.ndarray  # of the shortlisted moves, which sum to 1 in each attempt


class GuidedAgent:
    def __init__(self, game: Game, policy: Policy, params: GuidedParams) -> None:
        self._game, self._search = game, require(game, Searchable, "guided MCTS")
        self._progress = game if isinstance(game, GoalProgress) else None
        self._policy, self._params = policy, params
        self._width = math.ceil(math.sqrt(params.simulations))

    def choose(self, batch: Batch, moves: Moves, seeds: Seeds) -> np.ndarray:
        codes, live = np.full(len(seeds), WAIT, np.int32), np.flatnonzero(moves.counts)
        if not len(live):
            return codes
        trees, nodes = tree.new_trees(len(live), self._params.simulations)
        root = None
        for simulation in range(self._params.simulations):
            # The shortlisted moves are tried in turn, and compare better on the same luck.
            luck = derive(seeds[live], simulation // self._width)
            trial = self._search.copy(batch, live, luck)
            root = root or self._advise(trial)
            assert root is not None  # every copied attempt has a move
            self._simulate(trial, root, trees, nodes, luck)
            tree.back_up(trees, nodes, self._values(trial))
        assert root is not None
        codes[live] = self._decide(root, trees, nodes)
        return codes

    def _advise(self, batch: Batch) -> _Advice | None:
        moves = self._game.legal_moves(batch)
        if not len(moves.codes):
            return None
        logits, owners = self._policy.logits(positions_of(self._game, batch, moves)), moves.owners
        ranked = np.lexsort((-logits, owners))
        kept = ranked[np.arange(len(ranked)) - moves.offsets[owners] < self._width]
        offsets = np.append(0, np.cumsum(np.minimum(moves.counts, self._width)))
        odds = np.exp(logits[kept] - logits[kept[offsets[owners[kept]]]].astype(float))
        chances = odds / np.bincount(owners[kept], odds)[owners[kept]]
        return _Advice(moves, logits, Moves(moves.codes[kept], offsets), chances)

    def _simulate(
        self, trial: Batch, root: _Advice, trees: np.ndarray, nodes: np.ndarray, luck: Seeds
    ) -> None:
        """Down the tree and on with the network. All stop `depth` moves after the first."""
        depth, temperature = self._params.depth, self._params.temperature
        for ply in itertools.count() if depth is None else range(1 + depth):
            if (advice := self._advise(trial) if ply else root) is None:
                return
            moves, few, seeds = advice.moves, advice.shortlist, derive(luck, ply)
            searched = tree.descend(
                trees,
                nodes,
                few.codes,
                few.offsets,
                advice.chances,
                uniform(seeds),
                self._params.exploration,
            )
            if temperature:
                picks = sample(advice.logits / temperature, moves, seeds)
            else:
                picks = best(advice.logits, moves.offsets)
            self._game.step(trial, np.where(searched == WAIT, codes_at(moves, picks), searched))

    def _values(self, trial: Batch) -> np.ndarray:
        outcome = self._game.outcome(trial)
        done = 1 - self._progress.goals_left(trial) if self._progress else 0.0
        verdict = np.where(outcome.ending == Ending.WON, 1, -1) * (outcome.ending != Ending.PLAYING)
        return done + verdict + _POINTS_CREDIT * np.arcsinh(outcome.score)

    def _decide(self, root: _Advice, trees: np.ndarray, nodes: np.ndarray) -> np.ndarray:
        few, owners = root.shortlist, root.shortlist.owners
        own = nodes[owners]
        is_its = (own["parent"] == tree.ROOT) & (own["move"] == few.codes[:, None])
        # There are no more shortlisted moves than simulations, so each has been visited.
        means = (own["total"] * is_its).sum(axis=1) / (own["visits"] * is_its).sum(axis=1)
        spread = np.maximum(trees["highest"] - trees["lowest"], 1e-9)[owners]
        worth = (means - trees["lowest"][owners]) / spread
        with np.errstate(divide="ignore"):
            merits = np.log(root.chances) + TRUST * math.sqrt(self._params.simulations) * worth
        return codes_at(few, best(merits, few.offsets))


def guided_agent(game: Game, policy: Policy, params: GuidedParams) -> GuidedAgent:
    return GuidedAgent(game, policy, params)
