"""Value iteration for one part. Sums run in index order, so that a port can match every bit."""

import numpy as np

from levelcast.core.compiled import entry_point, helper

TOLERANCE, MOST_SWEEPS = 1e-6, 100


@entry_point
def iterate_values(
    rewards: np.ndarray, transitions: np.ndarray, values: np.ndarray, discount: float, choices: int
) -> np.ndarray:
    """Improve `values` in place, and return the worth of each choice in each state.

    `rewards` is by state and choice, and `transitions` holds counts by state, choice and next
    state. Only the first `choices` are open.
    """
    states = len(values)
    worths = np.empty((states, choices))
    for _ in range(MOST_SWEEPS):
        for state in range(states):
            for choice in range(choices):
                ahead = _expected_value(transitions, values, state, choice)
                worths[state, choice] = rewards[state, choice] + discount * ahead
        change = 0.0
        for state in range(states):
            best = worths[state, 0]
            for choice in range(1, choices):
                best = max(best, worths[state, choice])
            change = max(change, abs(best - values[state]))
            values[state] = best
        if change < TOLERANCE:
            break
    return worths


@helper
def _expected_value(transitions: np.ndarray, values: np.ndarray, state: int, choice: int) -> float:
    """A choice that has never been tried in a state is taken to leave the player there."""
    total, tries = 0.0, 0
    for after in range(len(values)):
        total += transitions[state, choice, after] * values[after]
        tries += transitions[state, choice, after]
    return total / tries if tries else values[state]
