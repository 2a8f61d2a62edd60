"""The decision process of one part of a wave. Choices are indices here."""

import numpy as np

from levelcast.adapt.director.design import Learning, Part
from levelcast.adapt.director.solving import iterate_values
from levelcast.adapt.stream import Stream


class PartLearner:
    """`rewards` is by state and choice, and `transitions` counts the states that followed each."""

    def __init__(self, states: int, part: Part, learning: Learning) -> None:
        self._graded, self._learning = part.graded, learning
        self.rewards = np.zeros((states, len(part.choices)))
        self.transitions = np.zeros((states, len(part.choices), states), np.int64)
        self.values = np.zeros(states)
        self.ceiling = 0 if part.graded else len(part.choices) - 1  # the last choice that is open
        self.calm = 0  # waves since a death, or since the ceiling was last due to rise

    def choose(self, state: int, stream: Stream) -> int:
        """The best open choice, by lot among equals. Every other gains the bonus."""
        learning = self._learning
        worths = iterate_values(
            self.rewards, self.transitions, self.values, learning.discount, self.ceiling + 1
        )
        best = np.flatnonzero(worths[state] == self.values[state])
        choice = int(best[stream.below(len(best))])
        self.rewards[:, :choice] += learning.bonus
        self.rewards[:, choice + 1 :] += learning.bonus
        return choice

    def learn(self, state: int, choice: int, reward: float, next_state: int) -> None:
        kept = np.full(len(self.values), self._learning.alpha2)
        kept[state] = self._learning.alpha1
        self.rewards[:, choice] = self.rewards[:, choice] * kept + reward * (1 - kept)
        self.transitions[state, choice, next_state] += 1

    def move_ceiling(self, choice: int, *, died: bool) -> None:
        """Not in the paper, whose director is as apt to leave a deadly choice for a harder one."""
        if not self._graded:
            return
        self.calm += 1
        if died:
            self.ceiling, self.calm = min(self.ceiling, max(choice - 1, 0)), 0
        elif self.calm >= self._learning.patience:
            self.ceiling, self.calm = min(self.ceiling + 1, self.rewards.shape[1] - 1), 0
