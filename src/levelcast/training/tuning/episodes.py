"""Attempts that a policy samples, and how much better than usual each of its moves turned out."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from levelcast.agents.imitation import ImitationAgent
from levelcast.core.seeds import Seeds
from levelcast.games.interface import Ending, Game, Level
from levelcast.games.positions import positions_of
from levelcast.networks.policy import Policy
from levelcast.networks.states import States, join, pack
from levelcast.simulation.playthrough import Playthrough

WIN_REWARD = 0.5  # on top of the progress, which comes to 1 over a whole level


@dataclass(frozen=True)
class Episodes:
    """Each array has an entry for each of `states`, in some of which the attempt is over.

    chosen: the played move's place among the legal ones. log_chances: of that move, when played.
    """

    states: States
    chosen: np.ndarray
    log_chances: np.ndarray
    advantages: np.ndarray
    won: np.ndarray  # by attempt, as is `progress`
    progress: np.ndarray

    @property
    def live(self) -> np.ndarray:
        return np.flatnonzero(np.diff(self.states.move_offsets))


def play_episodes(
    game: Game, level: Level, policy: Policy, luck: Seeds, whim: Seeds, discount: float
) -> Episodes | None:
    """None where no attempt has a move to make."""
    agent = ImitationAgent(game, policy, temperature=1)
    play = Playthrough(game, level, agent, luck, whim)
    states, turns, worth = [], [], [_worth(game, play)]
    while (moves := play.offer()) is not None:
        positions = positions_of(game, play.batch, moves)
        logits, live = policy.logits(positions), moves.counts > 0
        codes = play.choose(moves, agent.told(positions, logits))
        played, starts = (
            np.flatnonzero(moves.codes == codes[moves.owners]),
            moves.offsets[:-1][live],
        )
        chosen, log_chances = np.zeros(len(live), np.int64), np.zeros(len(live), np.float32)
        chosen[live] = played - starts
        log_chances[live] = logits[played] - np.logaddexp.reduceat(logits, starts)
        states.append(pack(game, positions))
        turns.append((live, chosen, log_chances))
        play.step(codes)
        worth.append(_worth(game, play))
    if not turns:
        return None
    live, chosen, log_chances = map(np.array, zip(*turns, strict=True))
    return Episodes(
        join(states),
        chosen.ravel(),
        log_chances.ravel(),
        advantages(np.diff(worth, axis=0), live, discount).ravel().astype(np.float32),
        game.outcome(play.batch).ending == Ending.WON,
        1 - play.goals_left(),
    )


def advantages(rewards: np.ndarray, live: np.ndarray, discount: float) -> np.ndarray:
    """Each move's return, less the mean of the attempts at the same turn, in units of their spread.

    All are (turns, attempts). The units make a level count alike however slowly its goals are met.
    """
    returns = rewards.astype(float)
    for turn in reversed(range(len(returns) - 1)):
        returns[turn] += discount * returns[turn + 1]
    usual = (returns * live).sum(axis=1, keepdims=True) / live.sum(axis=1, keepdims=True)
    excess = (returns - usual) * live
    return excess / (excess[live].std() + 1e-6)


def join_episodes(parts: Sequence[Episodes]) -> Episodes:
    names = ("chosen", "log_chances", "advantages", "won", "progress")
    arrays = (np.concatenate([getattr(part, name) for part in parts]) for name in names)
    return Episodes(join([part.states for part in parts]), *arrays)


def _worth(game: Game, play: Playthrough) -> np.ndarray:
    """Progress is rewarded too, so that a level that is never won still teaches something."""
    return WIN_REWARD * (game.outcome(play.batch).ending == Ending.WON) - play.goals_left()
