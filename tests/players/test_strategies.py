import numpy as np
import pandas as pd
import pytest

from levelcast.players.strategies import (
    candidate_grid,
    choose_strategies,
    describe_candidate,
    standardised,
)

PLAYERS = pd.DataFrame({"success": [-1, 0, 4], "boosters": 0.1, "levels": [10, 30, 30]})


def along_a_line(*places):
    return np.abs(np.subtract.outer(places, places)) / 100


def test_each_cluster_gives_the_candidate_that_joins_it_last():
    choice = choose_strategies(along_a_line(0, 1, 5, 20, 22), 2)
    # Complete linkage: 5 joins {0, 1} at its distance from 0, and the clusters join at 22 - 0.
    assert choice.linkage[:, 2] == pytest.approx([0.01, 0.02, 0.05, 0.22])
    assert choice.clusters.tolist() == [0, 0, 0, 1, 1]
    # 20 and 22 join at one height, and 22 is further from the rest.
    assert choice.chosen == [2, 4]


def test_equal_distances_are_parted_and_equal_candidates_are_not():
    assert len(choose_strategies(1 - np.eye(4), 3).chosen) == 3
    assert choose_strategies(along_a_line(0, 9, 0, 9), 4).clusters.tolist() == [0, 1, 0, 1]


def test_a_constant_trait_adds_no_candidate_no_input_and_no_word():
    grid = candidate_grid(PLAYERS, (0, 50, 100))
    assert grid.to_numpy().tolist() == [[s, 0.1, n] for s in (-1, 0, 4) for n in (10, 30)]
    assert standardised(grid, PLAYERS)[-1] == pytest.approx([3 / (14 / 3) ** 0.5, 0, 0.5**0.5])
    words = [describe_candidate(grid.iloc[index], PLAYERS) for index in (0, 3, 5)]
    assert words == ["less skilled, plays few levels", "typical", "skilled"]
