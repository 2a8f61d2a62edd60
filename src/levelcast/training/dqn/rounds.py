"""Whole attempts at several levels, played ε-greedily in lockstep."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch

from levelcast.core.seeds import Seeds
from levelcast.games.interface import WAIT, Ending, Game, Level
from levelcast.games.positions import positions_of
from levelcast.networks.module import Network
from levelcast.networks.states import States, join, pack
from levelcast.training.dqn.replay import ENDED, Transitions
from levelcast.training.dqn.rewards import Rewards
from levelcast.training.dqn.values import legal_values


class Round(NamedTuple):
    played: Transitions
    attempts: int
    wins: int


def play_round(
    rewards: Rewards,
    network: Network,
    deals: Sequence[tuple[Level, Seeds]],
    epsilon: float,
    random: np.random.Generator,
) -> Round:
    """Each level comes with its attempts' seeds."""
    game = rewards.game
    batches = [game.reset(level, seeds) for level, seeds in deals]
    sizes = [len(seeds) for _, seeds in deals]
    attempts, borders = sum(sizes), np.cumsum(sizes)[:-1]
    seen, chosen, earned = [_states(game, batches)], [], []
    network.check(seen[0])
    while len((states := seen[-1]).codes):
        places = choose(network, states, epsilon, random)
        picks = np.where(places < 0, -1, states.move_offsets[:-1] + places)
        codes = np.split(np.append(states.codes, np.int32(WAIT))[picks], borders)
        luck = np.split(random.integers(2**64, size=attempts, dtype=np.uint64), borders)
        earned += [rewards.step(*each) for each in zip(batches, codes, luck, strict=True)]
        chosen.append(places)
        seen.append(_states(game, batches))

    # An attempt's next state lies one whole step further on.
    states = join(seen)
    is_live = np.diff(states.move_offsets) > 0
    before = np.flatnonzero(is_live)
    played = Transitions(
        states,
        before,
        np.concatenate([*chosen, np.zeros(0, np.int64)])[before],
        np.concatenate([*earned, np.zeros(0)])[before].astype(np.float32),
        np.where(is_live[before + attempts], before + attempts, ENDED),
    )
    wins = sum(int((game.outcome(batch).ending == Ending.WON).sum()) for batch in batches)
    return Round(played, attempts, wins)


def choose(
    network: Network, states: States, epsilon: float, random: np.random.Generator
) -> np.ndarray:
    """The place of a move among each state's legal ones, or -1 where there is none."""
    counts = np.diff(states.move_offsets)
    places = np.where(counts > 0, random.integers(np.maximum(counts, 1)), -1)
    greedy = np.flatnonzero((counts > 0) & (random.random(len(counts)) >= epsilon))
    if len(greedy):
        with torch.no_grad():
            places[greedy] = legal_values(network, states, greedy).argmax(dim=1).numpy()
    return places


def _states(game: Game, batches: Sequence[object]) -> States:
    return join([pack(game, positions_of(game, each, game.legal_moves(each))) for each in batches])
