import numpy as np
import pandas as pd
import pytest

from levelcast.forecast.params import CalibrationParams
from levelcast.forecast.ranking import Ranking, ease_of, rank_levels, strongest_team
from levelcast.forecast.selection import Evidence

LIMITS = dict.fromkeys("abcd", 10)


def attempts(**levels):
    """A whole number is a win at that move, and a share is a loss that left it of the goals."""
    rows = [
        (
            level,
            attempt,
            isinstance(end, int),
            *((0.0, end) if isinstance(end, int) else (end, None)),
        )
        for level, ends in levels.items()
        for attempt, end in enumerate(ends)
    ]
    columns = ["level", "attempt", "won", "goals_left", "goals_met_at"]
    return pd.DataFrame(rows, columns=columns).astype({"goals_met_at": "Int64"})


def test_a_worked_example():
    one, other = attempts(a=[8, 0.4], b=[10, 10]), attempts(b=[0.5], a=[5])
    assert ease_of([one], LIMITS).to_dict() == pytest.approx({"a": (1.2 - 0.4) / 2, "b": 1})
    assert ease_of([one, other], LIMITS).to_dict() == pytest.approx({"a": 0.95, "b": 0.25})


def test_goals_met_past_the_limit_are_still_a_loss():
    late = attempts(a=[0.2]).assign(goals_met_at=12)
    assert ease_of([late], LIMITS)["a"] == pytest.approx(-0.2)


def test_levels_that_are_always_won_or_never_still_differ():
    table = attempts(a=[9, 9], b=[0.1, 0.1], c=[2, 3], d=[0.8, 0.9])
    ranked = rank_levels(Evidence({"bot": table}, {}, 0), {"bot": 2}, LIMITS)
    assert list(ranked.index) == ["d", "b", "a", "c"]
    assert list(ranked["rank"]) == [1, 2, 3, 4]
    assert list(ranked["difficulty"]) == [7 / 8, 5 / 8, 3 / 8, 1 / 8]


def test_only_the_teams_attempts_at_todays_levels_count():
    table = attempts(a=[10, 0.9], b=[0.1, 1], retired=[0.5, 0.5])
    ranked = rank_levels(Evidence({"bot": table}, {}, 0), {"bot": 1}, {"a": 10, "b": 10})
    assert list(ranked.index) == ["b", "a"]


def test_difficulty_counts_the_easier_levels():
    eases = np.random.default_rng(0).integers(0, 5, 40).tolist()
    for ease in (-1, 0, 2, 2.5, 9):
        easier = sum(each > ease for each in eases) + eases.count(ease) / 2
        assert Ranking(eases=eases).difficulty(ease) == pytest.approx(easier / 40)


def test_the_team_is_the_candidates_that_win_most():
    ends = {"weak": [0.5, 0.5], "fair": [5, 0.5], "strong": [5, 5]}
    evidence = Evidence({agent: attempts(a=each) for agent, each in ends.items()}, {}, 0)
    assert list(strongest_team(evidence, CalibrationParams())) == ["strong", "fair"]
    offered = CalibrationParams(candidates=("weak", "skipped", "fair"), most_agents=1)
    assert strongest_team(evidence, offered) == {"fair": 2}
