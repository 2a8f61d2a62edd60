"""Monte Carlo tree search in lockstep over a batch, plain or guided by a network.

The search is open-loop: a node stands for a sequence of moves, not for a board. Refills differ
between simulations, so a move is not legal in all of them, and UCB counts the times that it was.
"""

import itertools
import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from levelcast.agents.baselines import RandomAgent, best, codes_at, pick
from levelcast.agents.params import GuidedParams
from levelcast.core.compiled import entry_point, helper
from levelcast.core.seeds import Seeds, derive, uniform
from levelcast.games.capabilities import GoalProgress, ScoreAttack, Searchable, require
from levelcast.games.interface import WAIT, Batch, Ending, Game, Moves, positions_of
from levelcast.networks.policy import Policy

PARTIAL_CREDIT = 0.5  # the value of a loss that all but met the goals; a win is worth 1
POINTS_CREDIT = 0.002  # so that points guide the search while no playout gets near a goal
SCORE_HORIZON = 3  # shorter misses what a move sets up, and longer adds more noise than foresight
TRUST = 2.0  # the logits that the whole range of values is worth, times √simulations

ROOT = 0  # also "no node", since the root is nobody's child or sibling

_NODE_INTEGERS = ("move", "parent", "child", "sibling", "visits", "available")
NODE = np.dtype([*((name, "i4") for name in _NODE_INTEGERS), ("total", "f8")], align=True)
TREE = np.dtype(
    [("size", "i4"), ("cursor", "i4"), ("at_leaf", "?"), ("lowest", "f8"), ("highest", "f8")],
    align=True,
)


class MctsAgent:
    """Each simulation replays from a reseeded copy, so the search never sees the real refills.

    Args:
        horizon: The moves after which a simulation stops. By default it plays to the end, except
            in a score attack, where the noise of a long playout would drown a move's value.
        priors: Gives a weight (m,) for each legal move. By default they are equal.
        leaf_values: Gives a value (n,) for each attempt of a batch, which it may change. By
            default a playout does.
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
        """Moves played in simulations so far."""

    def choose(self, batch: Batch, moves: Moves, seeds: Seeds) -> np.ndarray:
        live = np.flatnonzero(moves.counts)
        trees, nodes = new_trees(len(live), self._simulations)
        game_seeds = derive(seeds[live], np.arange(self._simulations)[:, None])
        tie_breaks = uniform(derive(game_seeds, 0))
        for_score = self._attack is not None and self._attack.is_score_attack(batch)
        horizon = self._horizon or (SCORE_HORIZON if for_score and not self._leaf_values else None)
        for simulation in range(self._simulations):
            trial = self._search.copy(batch, live, game_seeds[simulation])
            depths = self._descend(trial, trees, nodes, tie_breaks[simulation], horizon)
            if self._leaf_values:
                values = self._leaf_values(trial)
            else:
                self._play_out(trial, depths, game_seeds[simulation], horizon)
                values = self._game.outcome(trial).score * 1.0 if for_score else self._values(trial)
            back_up(trees, nodes, values)
        codes = np.full(len(seeds), WAIT, np.int32)
        codes[live] = best_first_moves(nodes)
        return codes

    def _descend(
        self,
        trial: Batch,
        trees: np.ndarray,
        nodes: np.ndarray,
        tie_breaks: np.ndarray,
        horizon: int | None,
    ) -> np.ndarray:
        """Walk each tree to a new leaf or to the horizon; returns the moves that each took."""
        depths = np.zeros(len(trees), np.int64)
        for _ in range(horizon or self._simulations):
            if trees["at_leaf"].all():
                break
            moves = self._game.legal_moves(trial)
            priors = self._priors(trial, moves)
            codes = descend(
                trees, nodes, moves.codes, moves.offsets, priors, tie_breaks, self._exploration
            )
            if not self._step(trial, codes):
                break
            depths += codes != WAIT
        return depths

    def _play_out(
        self, trial: Batch, depths: np.ndarray, game_seeds: Seeds, horizon: int | None
    ) -> None:
        if horizon is None:
            self.steps += self._search.playout(trial)
            return
        for depth in range(depths.min(initial=horizon), horizon):
            agent_seeds = derive(derive(game_seeds, 0), depth)
            codes = RandomAgent().choose(trial, self._game.legal_moves(trial), agent_seeds)
            codes[depths > depth] = WAIT
            if not self._step(trial, codes) and depth >= depths.max():
                return

    def _step(self, trial: Batch, codes: np.ndarray) -> int:
        if stepping := int(np.count_nonzero(codes != WAIT)):
            self._game.step(trial, codes)
            self.steps += stepping
        return stepping

    def _values(self, trial: Batch) -> np.ndarray:
        outcome = self._game.outcome(trial)
        done = 1 - self._progress.goals_left(trial) if self._progress else 0.0
        values = np.where(outcome.ending == Ending.WON, 1.0, PARTIAL_CREDIT * done)
        return values + POINTS_CREDIT * np.arcsinh(outcome.score)


@dataclass(frozen=True)
class _Evaluation:
    """The network's view of a batch: all the legal moves, and the few that it likes best."""

    moves: Moves
    logits: np.ndarray
    shortlist: Moves
    priors: np.ndarray  # of the shortlisted moves, which sum to 1 in each attempt


class GuidedAgent:
    """MCTS with few simulations, in which a network shortlists the moves and plays the rollouts.

    So few simulations cannot outvote it by their counts, so the move played is the best by logit
    and value together.
    """

    def __init__(self, game: Game, policy: Policy, params: GuidedParams) -> None:
        self._game, self._search = game, require(game, Searchable, "guided MCTS")
        self._progress = game if isinstance(game, GoalProgress) else None
        self._policy, self._params = policy, params
        self._width = math.ceil(math.sqrt(params.simulations))

    def choose(self, batch: Batch, moves: Moves, seeds: Seeds) -> np.ndarray:
        codes, live = np.full(len(seeds), WAIT, np.int32), np.flatnonzero(moves.counts)
        if not len(live):
            return codes
        trees, nodes = new_trees(len(live), self._params.simulations)
        root = None
        for simulation in range(self._params.simulations):
            # The shortlisted moves are tried in turn, and compare better on the same seeds.
            game_seeds = derive(seeds[live], simulation // self._width)
            trial = self._search.copy(batch, live, game_seeds)
            root = root or self._evaluate(trial)
            assert root is not None  # every copied attempt has a move
            self._simulate(trial, root, trees, nodes, game_seeds)
            back_up(trees, nodes, self._values(trial))
        assert root is not None
        codes[live] = self._decide(root, trees, nodes)
        return codes

    def _evaluate(self, batch: Batch) -> _Evaluation | None:
        moves = self._game.legal_moves(batch)
        if not len(moves.codes):
            return None
        logits, owners = self._policy.logits(positions_of(self._game, batch, moves)), moves.owners
        ranked = np.lexsort((-logits, owners))
        kept = ranked[np.arange(len(ranked)) - moves.offsets[owners] < self._width]
        offsets = np.append(0, np.cumsum(np.minimum(moves.counts, self._width)))
        odds = np.exp(logits[kept] - logits[kept[offsets[owners[kept]]]].astype(float))
        priors = odds / np.bincount(owners[kept], odds)[owners[kept]]
        return _Evaluation(moves, logits, Moves(moves.codes[kept], offsets), priors)

    def _simulate(
        self,
        trial: Batch,
        root: _Evaluation,
        trees: np.ndarray,
        nodes: np.ndarray,
        game_seeds: Seeds,
    ) -> None:
        """Down the tree and on with the network. All stop `depth` moves after the first."""
        depth, temperature = self._params.depth, self._params.temperature
        for ply in itertools.count() if depth is None else range(1 + depth):
            if (evaluation := self._evaluate(trial) if ply else root) is None:
                return
            moves, shortlist = evaluation.moves, evaluation.shortlist
            seeds = derive(game_seeds, ply)
            candidates = shortlist.codes, shortlist.offsets, evaluation.priors
            searched = descend(trees, nodes, *candidates, uniform(seeds), self._params.exploration)
            picks = pick(evaluation.logits, moves, seeds, temperature)
            self._game.step(trial, np.where(searched == WAIT, codes_at(moves, picks), searched))

    def _values(self, trial: Batch) -> np.ndarray:
        outcome = self._game.outcome(trial)
        done = 1 - self._progress.goals_left(trial) if self._progress else 0.0
        verdict = np.where(outcome.ending == Ending.WON, 1, -1) * (outcome.ending != Ending.PLAYING)
        return done + verdict + POINTS_CREDIT * np.arcsinh(outcome.score)

    def _decide(self, root: _Evaluation, trees: np.ndarray, nodes: np.ndarray) -> np.ndarray:
        shortlist, owners = root.shortlist, root.shortlist.owners
        own = nodes[owners]
        is_its = (own["parent"] == ROOT) & (own["move"] == shortlist.codes[:, None])
        # There are no more shortlisted moves than simulations, so each has been visited.
        means = (own["total"] * is_its).sum(axis=1) / (own["visits"] * is_its).sum(axis=1)
        spread = np.maximum(trees["highest"] - trees["lowest"], 1e-9)[owners]
        scaled = (means - trees["lowest"][owners]) / spread
        with np.errstate(divide="ignore"):
            scores = np.log(root.priors) + TRUST * math.sqrt(self._params.simulations) * scaled
        return codes_at(shortlist, best(scores, shortlist.offsets))


def new_trees(count: int, simulations: int) -> tuple[np.ndarray, np.ndarray]:
    """The trees' headers (count,) and their nodes (count, simulations + 1)."""
    trees = np.zeros(count, TREE)
    trees["size"], trees["lowest"], trees["highest"] = 1, np.inf, -np.inf
    return trees, np.zeros((count, simulations + 1), NODE)


@helper
def _child(nodes: np.ndarray, row: int, parent: int, move: int) -> int:
    node = nodes[row, parent].child
    while node != ROOT and nodes[row, node].move != move:
        node = nodes[row, node].sibling
    return node


@entry_point
def descend(
    trees: np.ndarray,
    nodes: np.ndarray,
    codes: np.ndarray,
    offsets: np.ndarray,
    priors: np.ndarray,
    tie_breaks: np.ndarray,
    exploration: float,
) -> np.ndarray:
    """Move each cursor down one level, adding a node for an untried move; returns the moves."""
    chosen = np.full(len(trees), WAIT, np.int32)
    for row in range(len(trees)):
        tree, count = trees[row], offsets[row + 1] - offsets[row]
        if tree.at_leaf or not count:
            continue
        # Values are scaled to the range seen so far, so that one constant suits every level.
        spread = max(tree.highest - tree.lowest, 1e-9)
        top, top_node = -np.inf, ROOT
        start = int(tie_breaks[row] * count)  # ties go to the first move looked at
        for turn in range(start, start + count):
            move = offsets[row] + (turn if turn < count else turn - count)
            index = _child(nodes, row, tree.cursor, codes[move])
            if index == ROOT:
                ucb = 1e6 + priors[move]
            else:
                node = nodes[row, index]
                node.available += 1
                ucb = (node.total / node.visits - tree.lowest) / spread
                ucb += exploration * math.sqrt(math.log(node.available) / node.visits)
                ucb += priors[move] / (1 + node.visits)
            if ucb > top:
                top, top_node, chosen[row] = ucb, index, codes[move]
        if top_node == ROOT:
            top_node, parent = tree.size, nodes[row, tree.cursor]
            leaf = nodes[row, top_node]
            leaf.move, leaf.parent, leaf.available = chosen[row], tree.cursor, 1
            leaf.sibling, parent.child = parent.child, top_node
            tree.size += 1
            tree.at_leaf = True
        tree.cursor = top_node
    return chosen


@entry_point
def back_up(trees: np.ndarray, nodes: np.ndarray, values: np.ndarray) -> None:
    """Credit each value to the path just walked, and return the cursor to the root."""
    for row in range(len(trees)):
        tree, value = trees[row], values[row]
        tree.lowest, tree.highest = min(tree.lowest, value), max(tree.highest, value)
        while tree.cursor != ROOT:
            node = nodes[row, tree.cursor]
            node.visits += 1
            node.total += value
            tree.cursor = node.parent
        tree.at_leaf = False


@entry_point
def best_first_moves(nodes: np.ndarray) -> np.ndarray:
    """The most visited move at each root, with ties going to the higher value."""
    chosen = np.full(len(nodes), WAIT, np.int32)
    for row in range(len(nodes)):
        top, index = (0, -np.inf), nodes[row, ROOT].child
        while index != ROOT:
            node = nodes[row, index]
            if (node.visits, node.total) > top:
                top, chosen[row] = (node.visits, node.total), node.move
            index = node.sibling
    return chosen
