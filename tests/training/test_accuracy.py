import itertools

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from levelcast.training.imitation import hits


@given(st.lists(st.lists(st.integers(0, 2), min_size=1, max_size=5), min_size=1, max_size=4))
def test_ties_count_as_the_mean_over_every_order(states):
    counts = np.array([len(state) for state in states])
    owners = np.repeat(np.arange(len(states)), counts)
    found = hits(np.concatenate(states), owners, np.cumsum(counts) - counts)
    for logits, (top1, top3, random) in zip(states, found.T, strict=True):
        orders = itertools.permutations(range(len(logits)))
        ranks = np.array([sorted(o, key=logits.__getitem__)[::-1].index(0) for o in orders])
        expected = [(ranks < 1).mean(), (ranks < 3).mean(), 1 / len(logits)]
        np.testing.assert_allclose([top1, top3, random], expected)
