"""The search trees of MCTS, one per attempt: selection and backup, compiled.

A node stands for a sequence of moves, not for a board. Luck differs between simulations, so a
move is not legal in all of them, and UCB counts the times that it was on offer.
"""

import math

import numpy as np

from levelcast.core.compiled import entry_point, helper
from levelcast.games.interface import WAIT

ROOT = 0  # also "no node", since the root is nobody's child or sibling

NODE = np.dtype(
    [
        *[(name, np.int32) for name in ("move", "parent", "child", "sibling", "visits", "offers")],
        ("total", np.float64),
    ],
    align=True,
)
TREE = np.dtype(
    [
        ("size", np.int32),
        ("cursor", np.int32),
        ("at_leaf", np.bool_),
        ("lowest", np.float64),
        ("highest", np.float64),
    ],
    align=True,
)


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
    chance: np.ndarray,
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
        start = int(chance[row] * count)  # ties go to the first move looked at
        for turn in range(start, start + count):
            move = offsets[row] + (turn if turn < count else turn - count)
            index = _child(nodes, row, tree.cursor, codes[move])
            if index == ROOT:
                urgency = 1e6 + priors[move]
            else:
                node = nodes[row, index]
                node.offers += 1
                urgency = (node.total / node.visits - tree.lowest) / spread
                urgency += exploration * math.sqrt(math.log(node.offers) / node.visits)
                urgency += priors[move] / (1 + node.visits)
            if urgency > top:
                top, top_node, chosen[row] = urgency, index, codes[move]
        if top_node == ROOT:
            top_node, parent = tree.size, nodes[row, tree.cursor]
            leaf = nodes[row, top_node]
            leaf.move, leaf.parent, leaf.offers = chosen[row], tree.cursor, 1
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
