from dataclasses import dataclass

import numpy as np
import pytest
from countdown import Countdown, Pile

from levelcast.agents.imitation import CarelessAgent, ImitationAgent, OverlookingAgent
from levelcast.core.seeds import streams
from levelcast.players.demands import choices, choose_levels, requirement, requirements
from levelcast.players.params import DemandParams

GAME, PARAMS = Countdown(), DemandParams(steps=3, attempts=100)


@dataclass
class Taking:
    """Each further counter multiplies a move's odds by this much."""

    odds: float

    def logits(self, positions):
        return (positions.moves.codes * np.log(self.odds)).astype(np.float32)


MOST, FEWEST = ImitationAgent(GAME, Taking(2), 0.0), ImitationAgent(GAME, Taking(0.5), 1.0)


@pytest.mark.parametrize(
    ("rates", "area"),
    [([0, 0.2, 0.4], 0.5), ([0, 0, 0.8], 0.75), ([0.9, 0.6, 0.5], 0), ([0.1, 0.1, 0], None)],
)
def test_the_area_above_a_known_curve(rates, area):
    assert requirement(rates) == pytest.approx(area)


@pytest.mark.parametrize(
    ("agent", "shares"),
    [
        (CarelessAgent(MOST, 0.4), [0.2, 0.2, 0.6]),
        (OverlookingAgent(MOST, 0.5), np.array([1, 2, 4]) / 8 + 1 / 24),
        (OverlookingAgent(MOST, 0), [1 / 3] * 3),
        (OverlookingAgent(FEWEST, 1), np.array([4, 2, 1]) / 7),
    ],
)
def test_impaired_agents_move_with_the_chances_worked_out_and_only_by_their_seeds(agent, shares):
    seeds = streams(0, "test", "pile", range(4000))
    batch = GAME.reset(Pile("pile", 9, 5), seeds)
    codes = agent.choose(batch, GAME.legal_moves(batch), seeds)
    assert np.bincount(codes) / len(codes) == pytest.approx(shares, abs=0.025)
    assert (
        agent.choose(batch[-50:], GAME.legal_moves(batch[-50:]), seeds[-50:]) == codes[-50:]
    ).all()


def test_a_level_that_any_moves_win_requires_nothing_and_a_tight_one_much():
    loose, tight = (requirements(Pile("pile", 9, limit), MOST, PARAMS, 0) for limit in (60, 3))
    assert (loose["strategy"], loose["observability"]) == (0, 0)
    assert min(tight["strategy"], tight["observability"]) > 0.4


def test_the_agent_draws_its_moves_only_where_the_greedy_one_never_wins():
    won, drawn, lost = (requirements(Pile("p", size, 2), FEWEST, PARAMS, 0) for size in (2, 3, 9))
    assert (won["temperature"], drawn["temperature"]) == (0, 1)
    assert drawn["strategy"] is not None
    assert (lost["strategy"], lost["observability"]) == (None, None)


def test_agreement_and_confidence_count_only_states_with_a_choice():
    level, alike, opposed = Pile("pile", 9, 2), [Taking(2), Taking(3)], [Taking(2), Taking(0.5)]
    expected = {"states": 20, "agreement": 1, "confidence": 4 / 7}
    assert choices(level, MOST, alike, 10, 0) == pytest.approx(expected)
    assert choices(level, MOST, opposed, 10, 0)["agreement"] == 0
    forced = choices(Pile("pile", 1, 2), MOST, opposed, 10, 0)
    assert forced == {"states": 0, "agreement": None, "confidence": None}


def test_levels_that_were_not_learnt_from_come_first():
    assert choose_levels("abcdefg", "abcde", 2) == list("fg")
    assert choose_levels("abcdefg", "abcde", 5) == list("acefg")
    assert choose_levels("abc", "abc", 5) == list("abc")
